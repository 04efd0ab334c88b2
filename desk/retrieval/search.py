"""Runs a QUERY's tree: each prefetch, then the search above it."""

import json
import random
from dataclasses import replace
from itertools import islice

from desk.errors import DeskError
from desk.qql import ast
from desk.retrieval.candidates import Candidates
from desk.retrieval.dense import search_dense
from desk.retrieval.execution import Execution
from desk.retrieval.formula import scored_by
from desk.retrieval.fusion import by_score, summed, votes
from desk.retrieval.hybrid import search_hybrid
from desk.retrieval.ordering import ordered_by
from desk.retrieval.ranking import Hit, best
from desk.retrieval.refusals import SPARSE_NAMES
from desk.retrieval.values import items_at

PREFETCH_POOL = 100
"""How many hits a prefetch without a LIMIT brings, at least."""


def resolved(query: ast.Query) -> ast.Search:
    """Plain text with no USING is a hybrid search."""
    match query.search:
        case ast.Nearest(ast.Text() as text) if query.using is None:
            return ast.Hybrid(text)
    return query.search


def is_keyword_search(query: ast.Query) -> bool:
    return query.using is not None and query.using.name in SPARSE_NAMES


def search(execution: Execution, query: ast.Query, outer: Candidates, wanted: int) -> list[Hit]:
    """The first `wanted` hits among the outer candidates, before the query's OFFSET and LIMIT."""
    candidates = outer.narrowed(query.filter)
    prefetched = [_prefetched(execution, inner, candidates, wanted) for inner in query.prefetch]
    hits = _ranked(execution, query, candidates, prefetched, wanted)
    if query.threshold is not None:
        hits = [hit for hit in hits if (hit.score or 0) >= query.threshold]
    return hits[:wanted]


def _prefetched(
    execution: Execution, query: ast.Query, outer: Candidates, outer_wanted: int
) -> list[Hit]:
    limit = query.limit or max(PREFETCH_POOL, outer_wanted)
    end = query.offset + limit
    hits = search(execution, query, outer, end + 1)
    if len(hits) > end:
        execution.cut_limits.add(limit)
    return hits[query.offset : end]


def _ranked(
    execution: Execution,
    query: ast.Query,
    candidates: Candidates,
    prefetched: list[list[Hit]],
    wanted: int,
) -> list[Hit]:
    offered = list(dict.fromkeys(hit.record for hits in prefetched for hit in hits))
    if query.prefetch:
        candidates = replace(candidates, listed=frozenset(offered))
    match kind := resolved(query):
        case ast.Fusion(method):
            return summed(votes(prefetched, method, query.params))
        case ast.Formula():
            records = offered if query.prefetch else candidates.store.in_order(candidates.all())
            return scored_by(kind, records, prefetched, execution.snapshot)
        case ast.CrossRerank():
            return _reranked(execution, kind, offered)
        case ast.Hybrid():
            return search_hybrid(execution, query, kind, candidates, wanted)
        case ast.Nearest(ast.Text(text)) if is_keyword_search(query):
            return best(execution.indexes.keywords(candidates).ranker(text), candidates, wanted)
        case ast.Nearest() | ast.Mmr() | ast.Recommend() | ast.Discover() | ast.Feedback():
            return search_dense(execution, query, kind, candidates, wanted)
    return [Hit(record, None) for record in _unscored(kind, candidates, wanted)]


def _unscored(kind: ast.Search, candidates: Candidates, wanted: int) -> list[int]:
    store = candidates.store
    match kind:
        case ast.OrderBy():
            return list(islice(ordered_by(kind, candidates), wanted))
        case ast.Points(ids):
            place = {str(name): index for index, name in enumerate(dict.fromkeys(ids))}
            found = store.each(store.in_order(candidates.narrowed(ast.HasId(ids)).all()))
            return [record.number for record in sorted(found, key=lambda r: place[str(r.id)])]
    # Seeded, so that a run can be replayed and OFFSET goes on with the same draw.
    records = list(store.in_order(candidates.all()))
    random.Random(0).shuffle(records)
    return records[:wanted]


def _reranked(execution: Execution, kind: ast.CrossRerank, offered: list[int]) -> list[Hit]:
    reranker = execution.models.reranker(kind.model)
    if reranker is None:
        raise DeskError(
            "no_model",
            "CROSS RERANK needs a reranking model. desk models list names them, and desk models "
            "pull NAME installs one.",
        )
    texts = {}
    for record in execution.snapshot.store.each(offered):
        if values := list(items_at(record.payload, kind.field)):
            texts[record.number] = " ".join(
                v if isinstance(v, str) else json.dumps(v) for v in values
            )
    if len(texts) < len(offered):
        execution.note(f"Records without {kind.field} were left out of the reranking.")
    scores = reranker.score(kind.text, list(texts.values())) if texts else []
    return by_score(zip(texts, scores, strict=True))
