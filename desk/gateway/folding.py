"""Text without the differences that a reader ignores, and the way back to its own offsets."""

import re
from bisect import bisect_right
from functools import cached_property, lru_cache

from desk.text import fold

# Letters that Unicode does not decompose, and typography that nobody types in a search.
_PLAIN = {
    "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i",
    "‘": "'", "ʼ": "'", "“": '"', "”": '"', "‐": "-", "\xad": "",
}  # fmt: skip
_ASCII = bytes(range(128))


@lru_cache(maxsize=8192)
def plain(character: str) -> str:
    """A character without its accent or flourish, in the same case.

    >>> [plain(character) for character in "É’œ"]
    ['E', "'", 'oe']
    """
    folded = "".join(_PLAIN.get(part, part) for part in fold(character))
    return folded.upper() if character.isupper() else folded


class Folded:
    """`data` is `text` in plain characters, as UTF-8. RE2's ASCII-only `\\b` is right on it."""

    def __init__(self, text: str) -> None:
        self.text = text
        beyond_ascii = set(text.encode().translate(None, _ASCII).decode())
        self._changes = {old: plain(old) for old in beyond_ascii if plain(old) != old}
        # A few passes of replace are many times quicker than one of str.translate.
        for old, new in sorted(self._changes.items()):
            text = text.replace(old, new)
        self.data = text.encode()

    def spans(self, byte_spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Where ascending spans of `data` lie in `text`.

        >>> Folded("« Cœur éteint »").spans([(9, 15)])
        [(7, 13)]
        """
        found = []
        byte = character = 0
        for start, end in byte_spans:
            first = character + len(self.data[byte:start].decode())
            byte, character = end, first + len(self.data[start:end].decode())
            found.append((self._offset(first), self._offset(character - 1) + 1))
        return found

    def _offset(self, folded: int) -> int:
        starts, resumes = self._uneven
        offset, width = resumes[index := bisect_right(starts, folded) - 1]
        return offset + max(0, folded - starts[index] - width + 1)

    @cached_property
    def _uneven(self) -> tuple[list[int], list[tuple[int, int]]]:
        """Where each character that does not fold to one lies once folded; its offset and width."""
        starts, resumes = [0], [(0, 1)]
        if uneven := "".join(old for old, new in self._changes.items() if len(new) != 1):
            shift = 0
            for found in re.finditer(f"[{uneven}]", self.text):
                width = len(self._changes[found[0]])
                starts.append(found.start() + shift)
                resumes.append((found.start(), width))
                shift += width - 1
        return starts, resumes
