"""Makes records of running text, each with the place where a reader will find it."""

import re
from collections.abc import Iterator

from desk.library.chunking import CODE_BREAKS, PROSE_BREAKS, chunks
from desk.library.content import Document, Passage, Prose
from desk.library.languages import language_of

_HEADING_OR_FENCE = re.compile(r"^ {0,3}(?:(```|~~~)|#{1,6}[ \t]+(\S.*))", re.MULTILINE)
LONGEST_HEADING = 80


def from_lines(text: str, *, markdown: bool = False, code: bool = False) -> Document:
    """A text file, placed by line, and by heading too if it is Markdown."""
    language = language_of(text)
    passages = []
    line = 1
    for heading, section in under_headings(text) if markdown else [("", text)]:
        for chunk in chunks(section, CODE_BREAKS if code else PROSE_BREAKS):
            first = line + chunk.count("\n", 0, len(chunk) - len(chunk.lstrip()))
            last = line + chunk.rstrip().count("\n")
            place = f"lines {first}-{last}" if last > first else f"line {first}"
            passages.append(Passage(chunk, within(heading, place), language, {}))
            line += chunk.count("\n")
    return Document("prose", passages)


def from_sections(prose: Prose) -> Document:
    """Pages, slides or messages. No chunk spans two; text with no place is placed by paragraph."""
    sections = [(place, text.strip() + "\n\n") for place, text in prose.sections if text.strip()]
    language = language_of("".join(text for _, text in sections))
    passages = []
    for place, text in sections:
        paragraph = 1
        for chunk in chunks(text):
            passages.append(Passage(chunk, place or f"paragraph {paragraph}", language, {}))
            paragraph += chunk.count("\n\n")
    return Document("prose", passages, notes=prose.notes)


def under_headings(markdown: str) -> Iterator[tuple[str, str]]:
    r"""(heading, section) pairs whose sections join to the whole. A bare heading joins the next.

    >>> list(under_headings("# Guide\n## Keys\nAt the desk.\n## Doors\nShut."))
    [('Keys', '# Guide\n## Keys\nAt the desk.\n'), ('Doors', '## Doors\nShut.')]
    """
    heading, start, body, fence = "", 0, 0, None
    for found in _HEADING_OR_FENCE.finditer(markdown):
        if found[1]:
            fence = None if fence == found[1] else fence or found[1]
        elif not fence:
            if markdown[body : found.start()].strip():
                yield heading, markdown[start : found.start()]
                start = found.start()
            heading, body = found[2].strip(" \t#*_")[:LONGEST_HEADING], found.end()
    yield heading, markdown[start:]


def within(*places: str) -> str:
    """A place from its parts, the widest first."""
    return ", ".join(filter(None, places))
