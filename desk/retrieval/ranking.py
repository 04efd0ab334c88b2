"""Gets an exact page from a ranker that knows nothing of filters or ties."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from desk.retrieval.candidates import Candidates

_TIE_MARGIN = 12
_WIDENING = 4
_SCANNED_PER_LOOK_UP = 12


class Hit(NamedTuple):
    record: int
    score: float | None


Scored = tuple[int, float]


class Ranker(NamedTuple):
    rank: Callable[[int, frozenset[int] | None], list[Scored]]
    """The best so many records of the scope, or of those listed, best first."""
    ids_per_hit: float
    """How many records can be listed for what one more hit costs."""


def best(ranker: Ranker, candidates: Candidates, wanted: int) -> list[Hit]:
    """The `wanted` best candidates; equal scores come in document order.

    A broad filter checks the ranker's hits, and widens until the page is full. A narrow one
    gives the ranker its records.
    """
    depth = page = wanted + _TIE_MARGIN
    listed, size = None, math.inf
    if candidates.are_filtered:
        share, size = candidates.estimate()
        depth = math.ceil(1.3 * page / max(share, 1e-9))
    while True:
        if listed is None and size <= ranker.ids_per_hit * depth:
            # Listing is the cost here, so ask once for enough to get past most ties.
            depth, listed = 2 * page, candidates.all()
            if not listed:
                return []
        ranked = kept = ranker.rank(depth, listed)
        if candidates.are_filtered and listed is None:
            kept = _passing(ranked, candidates, size)
        # Records beyond this depth may tie with the last one ranked, but with no better one.
        if len(ranked) < depth or (len(kept) >= wanted and kept[wanted - 1][1] > ranked[-1][1]):
            return _page(kept, candidates, wanted)
        depth *= _WIDENING


def _passing(ranked: list[Scored], candidates: Candidates, size: float) -> list[Scored]:
    if size <= _SCANNED_PER_LOOK_UP * len(ranked):
        passing = candidates.all()
    else:
        passing = candidates.among(frozenset(record for record, _ in ranked))
    return [hit for hit in ranked if hit[0] in passing]


def _page(ranked: list[Scored], candidates: Candidates, wanted: int) -> list[Hit]:
    if len(ranked) > wanted:
        ranked = [hit for hit in ranked if hit[1] >= ranked[wanted - 1][1]]
    counts = Counter(score for _, score in ranked)
    tied = frozenset(record for record, score in ranked if counts[score] > 1)
    order = {record: place for place, record in enumerate(candidates.store.in_order(tied))}
    ranked = sorted(ranked, key=lambda hit: (-hit[1], order.get(hit[0], 0)))
    return [Hit(*hit) for hit in ranked[:wanted]]
