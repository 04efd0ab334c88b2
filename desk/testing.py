"""A model that says what it is told to, for tests of programs that use desk."""

from collections.abc import Callable, Iterator, Sequence

from desk.errors import DeskError
from desk.inference.chat import Decoding, Message, ModelCard, Reply, Weighing
from desk.journal.runs import digest_of

_CHARACTERS_A_TOKEN = 4
_TOKENS_A_MESSAGE = 4


class ScriptedModel:
    """Gives its replies in order, to turns and sub-calls alike, and then repeats the last.

    `prompts` holds each conversation that it was given.
    """

    def __init__(self, replies: Sequence[str], *, window: int = 40_960, guided: bool = False):
        self.card = ModelCard("scripted", digest_of(list(replies)), window, guided)
        self.prompts: list[list[Message]] = []
        self._replies = list(replies) or [""]

    def begin(self, identity: str) -> None:
        """It caches nothing."""

    def close(self) -> None:
        """It holds nothing."""

    def count_tokens(self, messages: Sequence[Message]) -> int:
        return sum(len(m.content) // _CHARACTERS_A_TOKEN + _TOKENS_A_MESSAGE for m in messages)

    def reply(
        self,
        messages: Sequence[Message],
        decoding: Decoding,
        on_text: Callable[[str], None] | None = None,
    ) -> Reply:
        read = self.count_tokens(messages)
        if read >= self.card.window:
            raise DeskError("prompt_too_long", f"The prompt is over {self.card.window:,} tokens.")
        text = self._replies[min(len(self.prompts), len(self._replies) - 1)]
        self.prompts.append(list(messages))
        if on_text:
            on_text(text)
        return Reply(text, read, len(text) // _CHARACTERS_A_TOKEN, tokens_evaluated=read)

    def reply_each(
        self, conversations: Sequence[Sequence[Message]], decoding: Decoding
    ) -> Iterator[Reply | DeskError]:
        for messages in conversations:
            try:
                yield self.reply(messages, decoding)
            except DeskError as error:
                yield error

    def weigh_each(
        self, conversations: Sequence[Sequence[Message]], options: Sequence[str], opening: str = ""
    ) -> Iterator[Weighing | DeskError]:
        """All the odds go to the option that the next reply names."""
        for reply in self.reply_each(conversations, Decoding(1)):
            if isinstance(reply, DeskError):
                yield reply
                continue
            odds = tuple(float(option.strip() == reply.text.strip()) for option in options)
            unnamed = DeskError("bad_script", f"{reply.text!r} is not one of {list(options)}.")
            yield Weighing(odds, reply.tokens_read) if any(odds) else unnamed
