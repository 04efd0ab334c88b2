"""A block's standard output. Lines leave at once, so they outlive a block that is stopped."""

import io
from collections.abc import Callable

from .values import encodable

FLOOD_WRITES = 1_000_000
_WRITES_BETWEEN_COUNTS = 1_000


class OutputFlood(BaseException):
    __module__ = "builtins"  # Tracebacks then give the bare name.


class Output(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, emit: Callable[[str, int], None]) -> None:
        self._emit = emit
        self.begin(0)

    def begin(self, room: int) -> None:
        self._room = room
        self._pending = ""
        self._cut = self._writes_cut = 0

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        kept = text[: self._room]
        self._room -= len(kept)
        self._pending += kept
        if len(kept) < len(text):
            self._drop(len(text) - len(kept))
        elif "\n" in kept:
            self.flush()
        return len(text)

    def flush(self) -> None:
        pending, self._pending = self._pending, ""
        self._emit(encodable(pending), self._cut)

    def close(self) -> None:
        """Stays open: the next block prints here too."""

    def _drop(self, characters: int) -> None:
        self._cut += characters
        if self._writes_cut % _WRITES_BETWEEN_COUNTS == 0:
            self.flush()
        self._writes_cut += 1
        if self._writes_cut > FLOOD_WRITES:
            raise OutputFlood("the block kept printing long after its output was full. Print less.")
