"""Pieces of the library, and how they are shown and cut into sentences."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from desk.text import one_line

_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Mr|Dr|St|No|MM))(?<!\bMrs)[.!?…]+[\"”’»')]*\s+(?![a-zà-ÿ»])|[。！？]|\n\s*\n"
)
_LONGEST_SENTENCE = 500


@dataclass(frozen=True)
class Passage:
    """Characters of one record, exactly as the library holds them."""

    text: str
    source: str
    place: str
    id: str | int = ""
    collection: str = ""

    @classmethod
    def of_row(cls, row: Mapping[str, Any], collection: str = "") -> "Passage":
        """From a row of QQL or of `search`, or a match of `grep`."""
        fields = row.get("payload", row)
        text, source, place = (str(fields.get(name) or "") for name in ("text", "source", "place"))
        return cls(text, source, place, row.get("id", ""), row.get("collection", collection))


Excerpt = Sequence[Passage]
"""Passages that follow one another in a document, shown as one."""


def excerpt_text(excerpt: Excerpt) -> str:
    return one_line(" ".join(passage.text for passage in excerpt))


def numbered(excerpts: Sequence[Excerpt], with_sources: bool, first: int = 1) -> str:
    def line(number: int, excerpt: Excerpt) -> str:
        origin = one_line(f"({PurePath(excerpt[0].source).name}, {excerpt[0].place}) ")
        return f"[{number}] {origin + ' ' if with_sources else ''}{excerpt_text(excerpt)}"

    return "\n".join(line(number, excerpt) for number, excerpt in enumerate(excerpts, first))


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Spans that tile `text`. One too long to be a sentence is cut at its lines."""
    start = 0
    for end in [*(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]:
        while end - start > _LONGEST_SENTENCE:
            limit = start + _LONGEST_SENTENCE
            cut = (text.rfind("\n", start, limit) + 1) or (text.rfind(" ", start, limit) + 1)
            yield start, cut or limit
            start = cut or limit
        if end > start:
            yield start, end
        start = end
