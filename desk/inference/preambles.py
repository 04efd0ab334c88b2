"""Evaluated preambles, kept in memory and on disk. They hold no library text, so all may share."""

import hashlib
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from desk.inference.native import State
from desk.inference.store import replacing

_FORMAT = 1
_IN_MEMORY = 4
_DISK_BYTES = 2 * 2**30


class Preambles:
    """`evaluator` names all that a state depends on beside its tokens: weights, build, device."""

    def __init__(self, folder: Path, evaluator: str) -> None:
        self._folder = folder
        self._evaluator = evaluator
        self._recent: dict[str, State] = {}

    def get(self, tokens: Sequence[int]) -> State | None:
        key = self._key(tokens)
        state = self._recent.pop(key) if key in self._recent else self._read(key)
        if state is not None:
            self._remember(key, state)
        return state

    def put(self, tokens: Sequence[int], state: State) -> None:
        key = self._key(tokens)
        self._remember(key, state)
        with suppress(OSError):  # A full or read-only disk costs only time.
            with replacing(self._folder / f"{key}.{_checksum(state)}") as draft:
                state.tofile(draft)
            self._prune()

    def _key(self, tokens: Sequence[int]) -> str:
        return hashlib.sha256(f"{_FORMAT} {self._evaluator} {list(tokens)}".encode()).hexdigest()

    def _remember(self, key: str, state: State) -> None:
        self._recent[key] = state
        if len(self._recent) > _IN_MEMORY:
            del self._recent[next(iter(self._recent))]

    def _read(self, key: str) -> State | None:
        for file in self._folder.glob(f"{key}.????????"):
            with suppress(OSError):
                state = np.fromfile(file, np.uint8)
                if file.suffix == f".{_checksum(state)}":
                    with suppress(OSError):
                        file.touch()
                    return state
        return None

    def _prune(self) -> None:
        """Keeps the most recently used files that fit the allowance."""
        used = 0
        for file in sorted(self._folder.iterdir(), key=lambda file: -file.stat().st_mtime):
            used += file.stat().st_size
            if used > _DISK_BYTES:
                file.unlink()


def _checksum(state: State) -> str:
    return f"{zlib.crc32(state.data):08x}"
