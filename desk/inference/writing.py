"""One reply being written: reasoning within its budget, then the opening, then the text."""

import codecs
from collections.abc import Callable

from desk.errors import DeskError
from desk.inference.catalog import Entry
from desk.inference.chat import Decoding, Reply
from desk.inference.native import Floats
from desk.inference.sampling import Grammar, Sampler, log_softmax
from desk.inference.template import Prompt
from desk.inference.vocabulary import Vocabulary


def too_long(tokens: int, window: int) -> DeskError:
    message = f"The prompt has {tokens:,} tokens, and the model's window holds {window:,}."
    return DeskError("prompt_too_long", f"{message} Send less text at a time.")


class Writer:
    """Evaluate `tokens`, pass the logits to `step`, and repeat until `done`."""

    def __init__(
        self,
        prompt: Prompt,
        decoding: Decoding,
        vocabulary: Vocabulary,
        entry: Entry,
        window: int,
        on_text: Callable[[str], None] | None = None,
    ) -> None:
        self._decoding = decoding
        self._vocabulary = vocabulary
        self._on_text = on_text or (lambda text: None)
        self._sampler = Sampler(entry, decoding.seed)
        self._grammar = Grammar(decoding.grammar, vocabulary) if decoding.grammar else None
        self._characters = codecs.getincrementaldecoder("utf-8")("replace")
        self._opening = vocabulary.plain(decoding.opening)
        self._closing = prompt.closing
        self._window = window
        self._reasoning = bool(prompt.closing)
        self._thoughts: list[int] = []
        self._body = ""
        self._chances: list[tuple[int, float]] = []
        self._refusal_level = entry.refusal_level
        self._refusal_margin: float | None = None
        self._finished = False

        room = window - len(prompt.tokens) - len(self._opening) - len(self._closing)
        if room < 1:
            raise too_long(window - room, window)
        # In a tight window, the text keeps at least half of the room.
        spare = max(room - decoding.max_tokens, room // 2)
        self._thought_limit = min(decoding.reasoning_tokens, spare)
        self.tokens = prompt.tokens + ([] if prompt.closing else self._opening)
        self.tokens_read = len(prompt.tokens) + len(self._opening)
        self.longest = window - room + self._thought_limit + decoding.max_tokens
        """How many `tokens` there may come to be, if the window allows."""
        self.done = decoding.max_tokens < 1
        self.wrote_marker = False
        """Whether the text holds a control token, which later prompts must spell out."""

    def step(self, logits: Floats) -> None:
        if self._reasoning:
            self._think(logits)
        else:
            self._write(logits)

    def reply(self, tokens_evaluated: int) -> Reply:
        return Reply(
            text=self._decoding.opening + self._body,
            tokens_read=self.tokens_read,
            tokens_written=len(self._thoughts) + len(self._chances),
            reasoning=self._vocabulary.text(self._thoughts).strip(),
            cut_short=not self._finished,
            tokens_evaluated=tokens_evaluated,
            chances=tuple(self._chances),
            refusal_margin=self._refusal_margin,
        )

    def _think(self, logits: Floats) -> None:
        token = self._sampler.pick(logits)
        assert token is not None
        closed = self._vocabulary.is_marker(token) or self._vocabulary.ends_reply(token)
        if not closed and len(self._thoughts) < self._thought_limit:
            self._thoughts.append(token)
            self.tokens.append(token)
            return
        on_new_line = self._vocabulary.piece(self.tokens[-1]).endswith(b"\n") and self._thoughts
        self.tokens += self._closing[1:] if on_new_line else self._closing
        self.tokens += self._opening
        self._reasoning = False

    def _begin_text(self, logits: Floats) -> None:
        if self._decoding.opening:
            self._on_text(self._decoding.opening)
        if self._decoding.refusal and self._refusal_level is not None:
            token = self._vocabulary.plain(self._decoding.refusal)[0]
            self._refusal_margin = self._refusal_level - float(log_softmax(logits)[token])

    def _write(self, logits: Floats) -> None:
        if not self._chances:
            self._begin_text(logits)
        token = self._sampler.pick(logits, self._grammar)
        if token is None or self._vocabulary.ends_reply(token):
            self.done, self._finished = True, token is not None
            return
        if self._grammar:
            self._grammar.accept(token)
        self.wrote_marker |= self._vocabulary.is_marker(token)
        piece = self._characters.decode(self._vocabulary.piece(token))
        kept = self._up_to_stop(piece)
        self.tokens += [token] if kept == piece else self._vocabulary.plain(kept)
        self._body += kept
        end = len(self._decoding.opening) + len(self._body)
        self._chances.append((end, float(log_softmax(logits)[token])))
        if kept:
            self._on_text(kept)
        spent = len(self._chances) >= self._decoding.max_tokens
        self.done = self._finished or spent or len(self.tokens) >= self._window

    def _up_to_stop(self, piece: str) -> str:
        """The part of `piece` that the reply keeps; notes whether a stop ends there."""
        ends = []
        for stop in filter(None, self._decoding.stop):
            tail = self._body[-len(stop) :]
            if (start := (tail + piece).find(stop)) >= 0:
                ends.append(start + len(stop) - len(tail))
        self._finished = bool(ends)
        return piece[: min(ends, default=len(piece))]
