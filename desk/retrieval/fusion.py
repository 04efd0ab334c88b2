"""Merges rankings. Equal scores keep the order in which the rankings first name them."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence

from desk.qql.ast import Options
from desk.retrieval.ranking import Hit

RRF_K = 60


def votes(rankings: Sequence[list[Hit]], method: str, params: Options) -> list[dict[int, float]]:
    """What each ranking adds to the score of its records."""
    if method == "dbsf":
        return [_normalized_scores(hits) for hits in rankings]
    weights = params.get("rrf_weights") or [1.0] * len(rankings)
    k = params.get("rrf_k", RRF_K)
    return [_reciprocal_ranks(h, k, weight) for h, weight in zip(rankings, weights, strict=True)]


def _reciprocal_ranks(hits: Sequence[Hit], k: int, weight: float) -> dict[int, float]:
    """RRF's votes. As in Qdrant, a weight of 2 makes a hit count as if it ranked twice as high."""
    if weight <= 0:
        return {}
    return {hit.record: 1 / (k + rank / weight) for rank, hit in enumerate(hits, 1)}


def _normalized_scores(hits: Sequence[Hit]) -> dict[int, float]:
    """DBSF's votes: 0 and 1 lie three standard deviations either side of the mean score."""
    scores = [hit.score or 0.0 for hit in hits]
    spread = 6 * statistics.stdev(scores) if len(scores) > 1 else 0
    mean = statistics.fmean(scores) if scores else 0
    return {
        hit.record: 0.5 + ((score - mean) / spread if spread else 0)
        for hit, score in zip(hits, scores, strict=True)
    }


def summed(ballots: Iterable[dict[int, float]]) -> list[Hit]:
    totals: defaultdict[int, float] = defaultdict(float)
    for ballot in ballots:
        for record, vote in ballot.items():
            totals[record] += vote
    return by_score(totals.items())


def by_score(scores: Iterable[tuple[int, float]]) -> list[Hit]:
    return [Hit(*pair) for pair in sorted(scores, key=lambda pair: -pair[1])]
