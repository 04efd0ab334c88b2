"""The tests that SQL cannot make by itself: on words, paths, deny-lists and whole payloads."""

import operator
import re
import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from desk.qql.ast import GeoBox, GeoPolygon, GeoRadius, ValuesCount
from desk.retrieval.analyzer import words
from desk.retrieval.values import is_inside, places_at, values_at
from desk.text import UNSPACED, fold

_COMPARISONS = {
    "=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def has_words(value: object, text: str, as_phrase: bool) -> bool:
    """MATCH: every word of `text` is a whole word of the value, whatever its case and accents.

    >>> has_words("L'Île mystérieuse", "mysterieuse ile", False), has_words("isle", "is", False)
    (True, False)
    """
    if not isinstance(value, str):
        return False
    wanted, runs = _wanted(text, as_phrase)
    folded = fold(value)
    if not wanted or not all(word in folded for word in wanted):
        return False
    spaced = f" {' '.join(words(folded))} "
    return all(run in spaced for run in runs)


@lru_cache(64)
def _wanted(text: str, as_phrase: bool) -> tuple[list[str], list[str]]:
    """The words, and the runs of them that must be found unbroken."""
    runs = [text] if as_phrase else re.findall(f"[{UNSPACED}]+|[^\\W_{UNSPACED}]+", fold(text))
    return words(text), [f" {' '.join(words(run))} " for run in runs]


def deny_key(value: object) -> str:
    """Two values that give the same key are one to a deny-list.

    >>> deny_key(" Top_SECRET ") == deny_key("top_secret"), deny_key(3.0) == deny_key("3")
    (True, True)
    """
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return unicodedata.normalize("NFKC", str(value)).upper().casefold().strip()


def is_within(path: str, pattern: str) -> bool:
    """Whether `pattern` names the path or a folder above it, literally or as a glob.

    >>> [is_within("/a/b/c.md", p) for p in ("/a", "/a/b/c", "/a/*.md", "/a/**/*.md", "/a/?")]
    [True, False, False, True, True]
    """
    parts, wanted = PurePath(path).parts, PurePath(pattern).parts
    return bool(wanted) and (parts[: len(wanted)] == wanted or _globs(parts, wanted))


def _globs(parts: Sequence[str], wanted: Sequence[str]) -> bool:
    reached = {0}
    for step in wanted:
        if step == "**" and reached:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            steps = [(n, parts[n]) for n in reached if n < len(parts)]
            reached = {n + 1 for n, part in steps if part == step or fnmatchcase(part, step)}
    return bool(reached)


def payload_matches(
    payload: dict[str, Any], condition: ValuesCount | GeoBox | GeoRadius | GeoPolygon
) -> bool:
    if not isinstance(condition, ValuesCount):
        return any(is_inside(place, condition) for place in places_at(payload, condition.field))
    counts = [
        len(value) if isinstance(value, list) else int(value is not None)
        for value in values_at(payload, condition.field)
    ]
    return any(_COMPARISONS[condition.op](count, condition.count) for count in counts or [0])
