"""Reads a question as weighted words and phrases. No character in it is syntax."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from desk.retrieval.analyzer import words
from desk.retrieval.stop_words import stop_words
from desk.text import UNSPACED

ADJACENT_WEIGHT = 0.1
_LONGEST_GAP = 3
_MOST_PAIRS = 64
_SEPARATORS = re.compile(r"[\s'’]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_CODE = re.compile(r"[\d_]|\w[.:/@]\w")


@dataclass(frozen=True)
class Clause:
    """Words to find at these distances from one another; a single word is a plain term."""

    words: tuple[tuple[int, str], ...]
    weight: float = 1.0


def clauses(text: str, languages: Sequence[str]) -> list[Clause]:
    """What to look for in a library whose `languages` are these, the commonest first.

    >>> [[word for _, word in clause.words] for clause in clauses("Where is h52.1?", ["en"])]
    [['h52'], ['1'], ['h52', '1'], ['h52', '1']]
    """
    tokens = [(token, words(token)) for token in _SEPARATORS.split(text)]
    sequence = [word for _, parts in tokens for word in parts]
    ignored = stop_words(sequence, languages) - _acronyms(text)
    if ignored.issuperset(sequence):
        ignored = set()
    kept = [(place, word) for place, word in enumerate(sequence) if word not in ignored]
    found = [Clause(((0, word),)) for _, word in kept]
    found += [
        Clause(tuple(enumerate(parts)))
        for token, parts in tokens
        if len(parts) > 1 and _CODE.search(token)
    ]
    found += _neighbours(kept[: _MOST_PAIRS + 1])
    return [Clause(clause.words, clause.weight * times) for clause, times in Counter(found).items()]


def _acronyms(text: str) -> set[str]:
    """WHO, IT and US are subjects, unless the whole question is in capitals."""
    return set() if text.isupper() else set(map(str.lower, re.findall(r"\b[A-Z]{2,}\b", text)))


def _neighbours(kept: list[tuple[int, str]]) -> Iterator[Clause]:
    for (place, first), (next_place, second) in pairwise(kept):
        if next_place - place <= _LONGEST_GAP:
            is_word = _UNSPACED.match(first) and _UNSPACED.match(second)
            yield Clause(
                ((0, first), (next_place - place, second)), 1 if is_word else ADJACENT_WEIGHT
            )
