"""The ChatModel that runs on llama.cpp."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import llama_cpp

from desk.errors import DeskError
from desk.inference.batching import Batch, Options
from desk.inference.cache import Cache
from desk.inference.chat import Decoding, Message, ModelCard, Reply, Weighing
from desk.inference.native import Context
from desk.inference.preambles import Preambles
from desk.inference.store import Installed
from desk.inference.template import Prompt, Template, Turn
from desk.inference.writing import Writer, too_long

Result = TypeVar("Result")
Conversations = Sequence[Sequence[Message]]


class LlamaChat:
    def __init__(self, model: Installed, context: Context, preamble_folder: Path) -> None:
        weights = context.weights
        self.card = ModelCard(model.entry.name, model.sha256, context.window, model.entry.guided)
        self.context = context
        self._entry = model.entry
        self._vocabulary = weights.vocabulary
        self._template = Template(weights.text("tokenizer.chat_template"), weights.vocabulary)
        build = llama_cpp.__version__, llama_cpp.llama_print_system_info()
        evaluator = repr((model.sha256, build, weights.gpu_layers, context.threads))
        self._cache = Cache(context, Preambles(preamble_folder, evaluator))
        self._transcript: Sequence[Turn] = ()
        self._identity: str | None = None

    def begin(self, identity: str) -> None:
        if identity != self._identity:
            self._cache.forget()
            self._template.forget()
            self._transcript = ()
        self._identity = identity
        self._cache.start_run()

    def count_tokens(self, messages: Sequence[Message]) -> int:
        return len(self._template.prompt(messages, earlier=self._transcript).tokens)

    def reply(
        self,
        messages: Sequence[Message],
        decoding: Decoding,
        on_text: Callable[[str], None] | None = None,
    ) -> Reply:
        prompt = self._prompt(messages, decoding.reasoning_tokens > 0)
        writer = self._writer(prompt, decoding, on_text)
        cache, deadline = self._cache, decoding.deadline
        before, evaluated = self.context.evaluated, 0
        with suppress(TimeoutError):
            # The last token is always evaluated, for the logits that follow it.
            cache.seek(writer.tokens[:-1], prompt.preamble, transcript=True, deadline=deadline)
            evaluated = self.context.evaluated - before + len(writer.tokens) - len(cache.tokens)
            while not writer.done:
                writer.step(cache.extend(writer.tokens[len(cache.tokens) :], deadline))
        reply = writer.reply(evaluated)
        self._transcript = prompt.turns
        if writer.done and not writer.wrote_marker:
            written = writer.tokens[sum(len(turn.tokens) for turn in prompt.turns) :]
            self._transcript = [*prompt.turns, Turn(Message("assistant", reply.text), written)]
        return reply

    def reply_each(
        self, conversations: Conversations, decoding: Decoding
    ) -> Iterator[Reply | DeskError]:
        opening = self._vocabulary.plain(decoding.opening)

        def replies(prompts: list[Prompt]) -> Iterator[Reply]:
            starts = [prompt.tokens for prompt in prompts]
            batch = Batch(self.context, self._cache, starts, _preamble(prompts), decoding.deadline)
            return batch.replies(lambda index: self._writer(prompts[index], decoding))

        reason = decoding.reasoning_tokens > 0
        return self._each(conversations, reason, len(opening) + 1, replies)

    def weigh_each(
        self, conversations: Conversations, options: Sequence[str], opening: str = ""
    ) -> Iterator[Weighing | DeskError]:
        # An opening's last space belongs to the token that follows it, so they are spelled as one.
        choices = Options([self._vocabulary.plain(opening + option) for option in options])

        def weighings(prompts: list[Prompt]) -> Iterator[Weighing]:
            starts = [prompt.tokens + choices.stem for prompt in prompts]
            batch = Batch(self.context, self._cache, starts, _preamble(prompts))
            return map(Weighing, batch.weighings(choices), map(len, starts))

        reach = len(choices.stem) + choices.reach
        return self._each(conversations, False, reach, weighings)

    def close(self) -> None:
        self.context.close()
        self.context.weights.close()

    def _prompt(self, messages: Sequence[Message], reason: bool) -> Prompt:
        return self._template.prompt(messages, reason=reason, earlier=self._transcript)

    def _writer(
        self, prompt: Prompt, decoding: Decoding, on_text: Callable[[str], None] | None = None
    ) -> Writer:
        return Writer(prompt, decoding, self._vocabulary, self._entry, self.card.window, on_text)

    def _each(
        self,
        conversations: Conversations,
        reason: bool,
        room: int,
        answer: Callable[[list[Prompt]], Iterator[Result]],
    ) -> Iterator[Result | DeskError]:
        """Answers the conversations that leave `room` in the window, and refuses the others."""
        prompts = [self._prompt(messages, reason) for messages in conversations]
        room += max((len(prompt.closing) for prompt in prompts), default=0)
        limit = self.card.window - room
        fitting = [prompt for prompt in prompts if len(prompt.tokens) <= limit]
        results = answer(fitting) if fitting else iter(())
        for prompt in prompts:
            size = len(prompt.tokens)
            yield next(results) if size <= limit else too_long(size + room, self.card.window)


def _preamble(prompts: Sequence[Prompt]) -> int:
    return min(prompt.preamble for prompt in prompts)
