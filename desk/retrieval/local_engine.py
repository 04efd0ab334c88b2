"""Qdrant's local mode, in memory. It is never given a filter, which it would run in Python."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from desk.retrieval.ranking import Scored
from desk.retrieval.vectors import DECIMALS, VectorQuery, VectorSource


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Importing and filling make many objects and no garbage; looking for it takes a third."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


with _collector_paused():
    from qdrant_client import QdrantClient, models

_SCOPE, _SUBSET = "scope", "subset"


class LocalEngine:
    def __init__(self, dimensions: int, vectors: VectorSource) -> None:
        self._client = QdrantClient(":memory:")
        self._config = models.VectorParams(size=dimensions, distance=models.Distance.DOT)
        self._vectors = vectors
        self._records: frozenset[int] = frozenset()
        self._filled: dict[str, frozenset[int]] = {}

    def hold(self, records: frozenset[int], change: int) -> None:
        self._records = records

    def ids_per_hit(self, query: VectorQuery) -> float:
        return 2.5 if query.kind == "nearest" else 0.2

    def open(self) -> None:
        self._fill(_SCOPE, self._records)

    def search(self, query: VectorQuery, depth: int, only: frozenset[int] | None) -> list[Scored]:
        if only is not None and query.kind == "nearest":
            return self._scored(query, depth, only)
        name, records = (_SCOPE, self._records) if only is None else (_SUBSET, only)
        self._fill(name, records)
        found = self._client.query_points(name, _translated(query), limit=depth, with_payload=False)
        if query.kind == "nearest":
            # In single precision, a score's last digit depends on where its vector is held.
            return self._scored(query, depth, frozenset(int(point.id) for point in found.points))
        return [(int(point.id), round(point.score, DECIMALS)) for point in found.points]

    def close(self) -> None:
        self._client.close()

    def _scored(self, query: VectorQuery, depth: int, records: frozenset[int]) -> list[Scored]:
        """A few records cost far less to score than to upload into a collection of their own."""
        target = np.array(query.target, np.float64)
        scored = [
            (record, round(score, DECIMALS))
            for ids, vectors in self._vectors(records)
            for record, score in zip(ids, (vectors @ target).tolist(), strict=True)
        ]
        return sorted(scored, key=lambda hit: -hit[1])[:depth]

    def _fill(self, name: str, records: frozenset[int]) -> None:
        held = self._filled.pop(name, None)
        if held is None or (name == _SUBSET and held != records):
            self._client.delete_collection(name)
            self._client.create_collection(name, self._config)
            held = frozenset()
        if held is not records:
            if removed := held - records:
                self._client.delete(name, models.PointIdsList(points=list(removed)))
            with _collector_paused():
                for ids, vectors in self._vectors(records - held):
                    self._client.upload_collection(name, vectors, ids=ids)
        self._filled[name] = records


def _translated(query: VectorQuery) -> Any:
    positive: list[Any] = list(query.positive)
    negative: list[Any] = list(query.negative)
    target: Any = query.target
    match query.kind:
        case "nearest":
            # Validation would make it float64, and NumPy would then copy the whole collection.
            single: Any = np.array(target, np.float32)
            return models.NearestQuery.model_construct(nearest=single)
        case "best_score" | "sum_scores":
            strategy = models.RecommendStrategy(query.kind)
            examples = models.RecommendInput(
                positive=positive, negative=negative, strategy=strategy
            )
            return models.RecommendQuery(recommend=examples)
        case "feedback":
            a, b, c = query.coefficients
            naive = models.NaiveFeedbackStrategyParams(a=a, b=b, c=c)
            feedback = models.RelevanceFeedbackInput(
                target=target,
                feedback=[models.FeedbackItem(example=v, score=s) for v, s in query.feedback],
                strategy=models.NaiveFeedbackStrategy(naive=naive),
            )
            return models.RelevanceFeedbackQuery(relevance_feedback=feedback)
    pairs = [
        models.ContextPair(positive=good, negative=bad)
        for good, bad in zip(positive, negative, strict=True)
    ]
    if query.kind == "context":
        return models.ContextQuery(context=pairs)
    return models.DiscoverQuery(discover=models.DiscoverInput(target=target, context=pairs))
