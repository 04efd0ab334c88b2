"""Searches the visible documents for a pattern, and places each match in `context`."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from desk.errors import DeskError
from desk.gateway.view import Source, View

CONTEXT_SEPARATOR = "\n\n"
MAX_MATCHES = 10_000
MAX_SECONDS = 20
_SURROUNDING_CHARACTERS = 100
_MAX_MATCH_CHARACTERS = 2_000


@dataclass(frozen=True)
class Match:
    source: str
    place: str
    offset: int
    """Where the match starts in `context`."""
    match: str
    text: str
    """The match and what surrounds it, on one line."""
    id: str | int
    collection: str


@dataclass(frozen=True)
class GrepResult:
    matches: list[Match]
    total: int
    truncated: bool


def grep(view: View, pattern: str, limit: int, ignore_case: bool, only: str | None) -> GrepResult:
    """The first `limit` matches in the order of `context`, and how many there are in all."""
    from desk.gateway.pattern import Pattern

    if not 0 <= limit <= MAX_MATCHES:
        message = f"grep lists 0 to {MAX_MATCHES:,} matches; its total counts them all."
        raise DeskError("bad_limit", message)
    compiled = Pattern(pattern, ignore_case)
    deadline = time.monotonic() + MAX_SECONDS
    matches: list[Match] = []
    total = 0
    for source, base in _placed(view, only):
        folded = view.folded(source.source)
        listed = []
        for start, end in compiled.spans(folded.data):
            # Each search is linear, but a pattern can make every one of them read to the end.
            if time.monotonic() > deadline:
                message = f"grep gave up after {MAX_SECONDS} s. Use a more specific pattern."
                raise DeskError("grep_too_slow", message)
            if start < end:
                total += 1
                if total <= limit:
                    listed.append((start, end))
        matches += (_match(view, source, base, folded.text, *span) for span in folded.spans(listed))
    return GrepResult(matches, total, truncated=total > len(matches))


def _placed(view: View, only: str | None) -> Iterator[tuple[Source, int]]:
    """Each source to search, and where its document starts in `context`."""
    wanted = None if only is None else view.full_name(only)
    base = 0
    for source in view.sources:
        if wanted in (None, source.source):
            yield source, base
        base += source.characters + len(CONTEXT_SEPARATOR)


def _match(view: View, source: Source, base: int, document: str, start: int, end: int) -> Match:
    record = view.record_at(source.source, start)
    matched = document[start : min(end, start + _MAX_MATCH_CHARACTERS)]
    if len(matched) < end - start:
        matched += f"[... {end - start - len(matched):,} more characters]"
    before = document[max(0, start - _SURROUNDING_CHARACTERS) : start]
    after = document[end : end + _SURROUNDING_CHARACTERS]
    if source.kind != "prose":
        before, after = before.rpartition("\n")[2], after.partition("\n")[0]
    text = " ".join(f"{before}{matched}{after}".split())
    place = record.payload["place"]
    return Match(source.source, place, base + start, matched, text, record.id, source.collection)
