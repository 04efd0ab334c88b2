"""Searches by meaning: turns a search's inputs into vectors, and ranks records by them."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

from desk.errors import DeskError
from desk.qql import ast, walk
from desk.retrieval.candidates import Candidates
from desk.retrieval.execution import NO_EMBEDDER, Execution
from desk.retrieval.indexes import VectorIndex
from desk.retrieval.ranking import Hit, Ranker, Scored, best
from desk.retrieval.vectors import Engine, Vector, VectorQuery

if TYPE_CHECKING:
    from desk.inference import Embedder

DenseSearch = ast.Nearest | ast.Mmr | ast.Recommend | ast.Discover | ast.Feedback
MOST_MMR_CANDIDATES = 2_000


def vector_index(execution: Execution, candidates: Candidates) -> VectorIndex | None:
    """The scope's vectors, if it has any. Notes how much of the scope they leave out."""
    if (embedder := execution.embedder) is None:
        execution.note(f"{NO_EMBEDDER}, so only keywords were searched.")
        return None
    index = execution.indexes.vectors(candidates, embedder.identity, embedder.dimensions)
    covered, total = len(index.covered), len(candidates.scope())
    if covered < total:
        execution.note(
            f"Embeddings cover {covered:,} of {total:,} records ({100 * covered // total}%); "
            "only keywords find the rest until desk sync embeds them."
        )
    return index if covered else None


def search_dense(
    execution: Execution, query: ast.Query, search: DenseSearch, candidates: Candidates, wanted: int
) -> list[Hit]:
    origin = query.lookup.collection if query.lookup else query.collection
    nodes = list(walk(search))
    points = {n.id: execution.named(origin, n.id) for n in nodes if isinstance(n, ast.Point)}
    for node in nodes:
        if isinstance(node, ast.DenseVector):
            execution.check_dimensions(len(node.values))
    index = vector_index(execution, candidates)
    if index is None or execution.embedder is None:
        return []
    texts = [node.text for node in nodes if isinstance(node, ast.Text)]
    engine, embedded = _engine_and_embeddings(index, execution.embedder, texts, candidates)
    inputs = _Inputs(execution, execution.embedder.identity, embedded, points)
    vector_query = replace(inputs.query(search), exact=bool(query.params.get("exact")))

    def rank(depth: int, only: frozenset[int] | None) -> list[Scored]:
        if only is not None and index.covered is not candidates.scope():
            only &= index.covered
        ranked = engine.search(vector_query, depth, only)
        if not all(math.isfinite(score) for _, score in ranked):
            raise DeskError("bad_query", "The FEEDBACK scores overflow. Use smaller numbers.")
        return ranked

    depth = min(search.candidates, MOST_MMR_CANDIDATES) if isinstance(search, ast.Mmr) else wanted
    # As in Qdrant, a record given as an example is not a result.
    hits = best(Ranker(rank, engine.ids_per_hit(vector_query)), candidates, depth + len(points))
    hits = [hit for hit in hits if hit.record not in points.values()][:depth]
    if isinstance(search, ast.Mmr):
        records = [hit.record for hit in hits]
        vectors = candidates.store.vectors_by_record(execution.embedder.identity, records)
        return _diverse(hits, [vectors[record] for record in records], search.diversity, wanted)
    return hits


def _engine_and_embeddings(
    index: VectorIndex, embedder: "Embedder", texts: list[str], candidates: Candidates
) -> tuple[Engine, dict[str, Vector]]:
    def embed() -> dict[str, Vector]:
        return {text: embedder.embed_query(text).tolist() for text in dict.fromkeys(texts)}

    if index.is_open:
        return index.engine(candidates.store), embed()
    import numpy  # noqa: F401  # Both threads need it, and two that import it at once can clash.

    # The model loads in C, so it can do so while the engine opens.
    with ThreadPoolExecutor(1) as pool:
        embedding = pool.submit(embed)
        engine = index.engine(candidates.store)
        if not candidates.are_filtered:
            engine.open()
        return engine, embedding.result()


class _Inputs:
    def __init__(
        self,
        execution: Execution,
        embedder: str,
        texts: dict[str, Vector],
        points: dict[ast.PointId, int],
    ) -> None:
        self._texts = texts
        self._points = points
        self._stored = execution.snapshot.store.vectors_by_record(embedder, points.values())

    def query(self, search: DenseSearch) -> VectorQuery:
        match search:
            case ast.Recommend():
                positive = tuple(map(self._vector, search.positive))
                negative = tuple(map(self._vector, search.negative))
                if search.strategy == "average_vector":
                    return VectorQuery("nearest", _away_from(_mean(positive), negative))
                return VectorQuery(search.strategy, None, positive, negative)
            case ast.Discover(target, pairs):
                return VectorQuery(
                    "discover" if target else "context",
                    self._vector(target) if target else None,
                    tuple(self._vector(pair.positive) for pair in pairs),
                    tuple(self._vector(pair.negative) for pair in pairs),
                )
            case ast.Feedback():
                return VectorQuery(
                    "feedback",
                    self._vector(search.target),
                    feedback=tuple((self._vector(one), score) for one, score in search.examples),
                    coefficients=(search.a, search.b, search.c),
                )
        return VectorQuery("nearest", self._vector(search.input))

    def _vector(self, given: ast.Input) -> Vector:
        match given:
            case ast.Text(text):
                return self._texts[text]
            case ast.DenseVector(values):
                return _unit(list(values))
            case ast.Point(name) if self._points[name] in self._stored:
                return self._stored[self._points[name]]
        name = getattr(given, "id", "")
        raise DeskError(
            "no_vector", f"Record {name!r} has no vector yet. Run desk sync to embed it."
        )


def _unit(vector: Vector) -> Vector:
    length = math.hypot(*vector)
    if not 0 < length < math.inf:
        raise DeskError("bad_vector", "The search's vector is all zeros. Use other examples.")
    return [value / length for value in vector]


def _mean(vectors: tuple[Vector, ...]) -> Vector:
    return [sum(column) / len(vectors) for column in zip(*vectors, strict=True)]


def _away_from(liked: Vector, disliked: tuple[Vector, ...]) -> Vector:
    """Qdrant's average_vector: one step further from the negatives than the positives are."""
    if disliked:
        liked = [2 * good - bad for good, bad in zip(liked, _mean(disliked), strict=True)]
    return _unit(liked)


def _diverse(hits: list[Hit], vectors: list[Vector], diversity: float, wanted: int) -> list[Hit]:
    """MMR: after the best hit, each next one is relevant, and unlike those already chosen."""
    import numpy as np

    if not hits:
        return []
    matrix = np.array(vectors)
    worth = (1 - diversity) * np.array([hit.score for hit in hits])
    likeness = np.full(len(hits), -1.0)
    chosen = [0]
    while len(chosen) < min(wanted, len(hits)):
        worth[chosen[-1]] = -np.inf
        likeness = np.maximum(likeness, matrix @ matrix[chosen[-1]])
        chosen.append(int(np.argmax(np.round(worth - diversity * likeness, 9))))
    return [hits[index] for index in chosen]
