"""Cuts running text into chunks that end where a reader would pause."""

import re
from collections.abc import Iterator

SHORTEST, USUAL, LONGEST = 300, 600, 900

_CLOSERS = "\"'”’»)\\]_*"
_TITLES = ("M", "MM", "Mr", "Mrs", "Ms", "Dr", "St", "Prof", "Mme", "No", "Fig", "vs", "e.g", "i.e")
_NO_TITLE = "".join(rf"(?<!\b{re.escape(title)}\.)" for title in _TITLES) + r"(?<!\b[A-Z]\.)"
_STOP = rf"[.!?…।؟]{_NO_TITLE}(?:[{_CLOSERS}]|\s»){{0,3}}"
_PARAGRAPH = re.compile(r"\n(?:[ \t]*\n)+")
_SENTENCE = re.compile(rf"{_STOP}(?:[ \t]*\n|[ \t]+(?=[^\sa-zà-ÿ»]))|[。！？][」』”）]?\n?")
_LINE = re.compile(r"\n")
_CLAUSE = re.compile(r"[;:,]\s|[，、；]")
_WORD = re.compile(r"\s|[,;>}\]]")

PROSE_BREAKS = (_PARAGRAPH, _SENTENCE, _LINE, _CLAUSE, _WORD)
CODE_BREAKS = (_PARAGRAPH, _LINE, _SENTENCE, _CLAUSE, _WORD)


def chunks(text: str, breaks: tuple[re.Pattern[str], ...] = PROSE_BREAKS) -> Iterator[str]:
    """Pieces that join to exactly `text`, each ending on the best kind of break within reach."""
    start = 0
    while len(text) - start > LONGEST:
        end = _best_end(text, start, breaks)
        yield text[start:end]
        start = end
    if start < len(text):
        yield text[start:]


def _best_end(text: str, start: int, breaks: tuple[re.Pattern[str], ...]) -> int:
    for rank, pattern in enumerate(breaks):
        # A short chunk is a better price than a sentence cut in two.
        earliest = start + (SHORTEST // 4 if rank == 1 else SHORTEST)
        if ends := [found.end() for found in pattern.finditer(text, earliest, start + LONGEST)]:
            return min(ends, key=lambda end: abs(end - start - USUAL))
    return start + LONGEST
