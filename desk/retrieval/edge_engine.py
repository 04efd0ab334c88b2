"""Qdrant Edge, on disk: it scans two-bit copies of the vectors, and rescores the best exactly.

There is no HNSW graph. One takes minutes to build at this size, and is built at random, so the
same records would not always give the same hits.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import qdrant_edge as edge

from desk.progress import Progress
from desk.retrieval.folders import IndexFolder
from desk.retrieval.lease import Lease
from desk.retrieval.ranking import Scored
from desk.retrieval.vectors import DECIMALS, VectorQuery, VectorSource

_RESCORED_BEYOND_DEPTH = 150
_WORTH_A_PROGRESS_BAR = 10_000


class EdgeEngine:
    def __init__(
        self, folder: IndexFolder, dimensions: int, vectors: VectorSource, progress: Progress
    ) -> None:
        self._folder = folder
        self._dimensions = dimensions
        self._vectors = vectors
        self._progress = progress
        self._lease = Lease(folder.lock, self._close_shard)
        self._shard: edge.EdgeShard | None = None
        self._sealed_at: int | None = None
        self._records: frozenset[int] = frozenset()
        self._change = 0

    def hold(self, records: frozenset[int], change: int) -> None:
        self._records, self._change = records, change

    def ids_per_hit(self, query: VectorQuery) -> float:
        return 8

    def open(self) -> None:
        with self._using_shard():
            pass

    def search(self, query: VectorQuery, depth: int, only: frozenset[int] | None) -> list[Scored]:
        depth = min(depth, len(self._records) + 1)
        # Only a plain search keeps its order well enough under quantization.
        exact = query.exact or query.kind != "nearest"
        rescoring = edge.QuantizationSearchParams(
            ignore=exact, rescore=True, oversampling=1 + _RESCORED_BEYOND_DEPTH / depth
        )
        request = edge.SearchRequest(
            _translated(query),
            depth,
            filter=None if only is None else edge.Filter(must=[edge.HasIdCondition(set(only))]),
            params=edge.SearchParams(quantization=rescoring),
        )
        with self._using_shard() as shard:
            found = shard.search(request)
        return [(int(point.id), round(point.score, DECIMALS)) for point in found]

    def close(self) -> None:
        self._lease.release()

    @contextmanager
    def _using_shard(self) -> Iterator[edge.EdgeShard]:
        with self._folder.explaining_failure(), self._lease.use():
            try:
                yield self._current_shard()
            except BaseException:
                self._close_shard()
                raise

    def _current_shard(self) -> edge.EdgeShard:
        if self._shard is not None and self._sealed_at != self._change:
            self._close_shard()  # Opening it again checks that its files are still whole.
        if self._shard is None:
            self._sealed_at = self._folder.prepare()
            path = str(self._folder.data)
            if self._sealed_at is None:
                self._shard = edge.EdgeShard.create(path, self._config())
            else:
                self._shard = edge.EdgeShard.load(path)
            if self._sealed_at == self._change:
                self._folder.seal(self._change)  # Loading rewrites some files.
            else:
                self._catch_up(self._shard)
        return self._shard

    def _catch_up(self, shard: edge.EdgeShard) -> None:
        held = self._folder.members()
        if removed := held - self._records:
            shard.update(edge.UpdateOperation.delete_points(list(removed)))
        added, done = self._records - held, 0
        for ids, vectors in self._vectors(added):
            points = list(map(edge.Point, ids, vectors.tolist()))
            shard.update(edge.UpdateOperation.upsert_points(points))
            done += len(ids)
            if len(added) > _WORTH_A_PROGRESS_BAR:
                self._progress("Indexing vectors", done, len(added))
        shard.optimize()
        shard.flush()
        self._folder.seal(self._change, self._records)
        self._sealed_at = self._change

    def _close_shard(self) -> None:
        shard, self._shard = self._shard, None
        if shard is None:
            return
        # Whatever goes wrong here leaves a broken seal, and so a rebuild.
        with suppress(Exception):
            sealed_at = self._folder.sealed_at()
            shard.close()
            if sealed_at is not None:
                self._folder.seal(sealed_at)

    def _config(self) -> edge.EdgeConfig:
        bits = edge.TurboQuantBitSize.Bits2
        return edge.EdgeConfig(
            vectors=edge.EdgeVectorParams(self._dimensions, edge.Distance.Dot, on_disk=False),
            quantization_config=edge.TurboQuantQuantizationConfig(always_ram=True, bits=bits),
            optimizers=edge.EdgeOptimizersConfig(indexing_threshold=0),
            max_search_threads=1,
            wal_enabled=False,
        )


def _translated(query: VectorQuery) -> Any:
    positive: list[Any] = list(query.positive)
    negative: list[Any] = list(query.negative)
    target: Any = query.target
    match query.kind:
        case "nearest":
            return edge.Query.Nearest(target)
        case "best_score":
            return edge.Query.RecommendBestScore(edge.RecommendQuery(positive, negative))
        case "sum_scores":
            return edge.Query.RecommendSumScores(edge.RecommendQuery(positive, negative))
        case "feedback":
            items = [edge.FeedbackItem(vector, score) for vector, score in query.feedback]
            strategy = edge.NaiveFeedbackStrategy(*query.coefficients)
            return edge.Query.FeedbackNaive(edge.FeedbackNaiveQuery(target, items, strategy))
    pairs = list(map(edge.ContextPair, positive, negative))
    if query.kind == "context":
        return edge.Query.Context(edge.ContextQuery(pairs))
    return edge.Query.Discover(edge.DiscoverQuery(target, pairs))
