"""Decides what a context has already evaluated, so that only the rest of a prompt is.

llama.cpp's arithmetic depends a little on how tokens are batched. So that a run's answer never
depends on what came before it, a preamble is always evaluated by itself from an empty cache, and
what an earlier run left is used only by a conversation that continues all of it.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile

from desk.inference.native import Context, Floats, Run, State
from desk.inference.preambles import Preambles

TRUNK = 0
"""The sequence that holds the transcript, or the prefix that side calls share."""


@dataclass
class _Held:
    tokens: list[int] = field(default_factory=list)
    is_transcript: bool = False
    from_earlier_run: bool = False
    state: State | None = None
    """Set while the tokens are parked outside the context."""


def shared_length(*sequences: Sequence[int]) -> int:
    """
    >>> shared_length([1, 2, 3], [1, 2, 4], [1, 2])
    2
    """
    alike = (len(set(column)) == 1 for column in zip(*sequences, strict=False))
    return sum(takewhile(bool, alike))


class Cache:
    def __init__(self, context: Context, preambles: Preambles) -> None:
        self._context = context
        self._preambles = preambles
        self._live = _Held()
        self._parked = _Held()

    @property
    def tokens(self) -> list[int]:
        """What the trunk holds."""
        return self._live.tokens

    @contextmanager
    def dropped_on_failure(self) -> Iterator[None]:
        """A graph that was stopped midway leaves the context in an unknown state."""
        try:
            yield
        except BaseException:
            self._clear()
            raise

    def forget(self) -> None:
        self._clear()
        self._parked = _Held()

    def start_run(self) -> None:
        if not self._live.is_transcript:
            self._clear()
        self._live.from_earlier_run = self._parked.from_earlier_run = True

    def seek(
        self, tokens: Sequence[int], preamble: int, *, transcript: bool, deadline: float | None
    ) -> None:
        """Makes the trunk the longest start of `tokens` at hand, and at least their preamble."""
        if self._live.is_transcript and not transcript:
            self._parked = _Held(
                self.tokens, True, self._live.from_earlier_run, self._context.save(TRUNK)
            )
        best = max(self._live, self._parked, key=lambda held: self._usable(held, tokens))
        length = self._usable(best, tokens)
        preamble = min(preamble, len(tokens))
        if length < max(preamble, 1) or not self._resume(best, length):
            self._start(tokens[:preamble], deadline)
        self._live.is_transcript = transcript
        if transcript:
            self._parked = _Held()

    def extend(self, tokens: Sequence[int], deadline: float | None = None) -> Floats:
        """Evaluates `tokens` after the trunk, and returns the logits that follow."""
        with self.dropped_on_failure():
            self._context.reserve(len(self.tokens) + len(tokens))
            [logits] = self._context.evaluate([Run(TRUNK, len(self.tokens), tokens)], deadline)
        self._live.tokens += tokens
        return logits

    def _usable(self, held: _Held, tokens: Sequence[int]) -> int:
        length = shared_length(held.tokens, tokens)
        may_cut = self._context.weights.can_rewind and not held.from_earlier_run
        return length if may_cut or length == len(held.tokens) else 0

    def _resume(self, held: _Held, length: int) -> bool:
        if held.state is not None:
            self._clear()
            self._context.reserve(len(held.tokens))
            if not self._context.restore(TRUNK, held.state):
                return False
        if length < len(held.tokens):
            self._context.cut(TRUNK, length)
        self._live = _Held(held.tokens[:length])
        return True

    def _start(self, preamble: Sequence[int], deadline: float | None) -> None:
        state = self._preambles.get(preamble) if preamble else None
        if state is not None and self._resume(_Held(list(preamble), state=state), len(preamble)):
            return
        self._clear()
        if preamble:
            self.extend(preamble, deadline)
            self._preambles.put(preamble, self._context.save(TRUNK))

    def _clear(self) -> None:
        self._context.clear()
        self._live = _Held()
