"""What a reader makes of a file, before it is stored."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

NEEDS_OCR = "install desk-rlm[ocr] and add it again"


class Unreadable(Exception):
    """A file that must be skipped. The message is the reason, for the user."""


class Locked(Unreadable):
    """A file that needs a password, or another one."""

    def __str__(self) -> str:
        return "protected by a password: set DESK_PASSWORD, or add it from a terminal to be asked"


class Passage(NamedTuple):
    """A record to be."""

    text: str
    place: str
    language: str
    fields: dict[str, Any]


@dataclass
class Document:
    """A source to be."""

    kind: str
    passages: list[Passage]
    columns: dict[str, str] = field(default_factory=dict)
    sheet: str = ""
    untyped: bytes | None = None
    notes: list[str] = field(default_factory=list)


@dataclass
class Table:
    """Rows as their file spells them, each with its place."""

    rows: list[dict[str, Any]]
    places: list[str]
    numerals: str = "point"
    """How to take text like 1.234 when no cell settles it: `point`, `unsure`, or `text` always."""
    sheet: str = ""
    """Its name, if its workbook has several."""
    notes: list[str] = field(default_factory=list)


@dataclass
class Prose:
    """Running text, as (place, text) sections."""

    sections: list[tuple[str, str]]
    notes: list[str] = field(default_factory=list)


Content = Document | Table | Prose


def well_formed(text: str) -> str:
    """Replaces the halves of surrogate pairs, which no database or terminal accepts."""
    return text.encode(errors="replace").decode()
