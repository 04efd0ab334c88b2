"""EXPLAIN and SHOW COLLECTION. Every figure in them is counted within the caller's scope."""

from collections.abc import Iterator
from typing import Any

from desk.database import LISTED
from desk.qql import ast, to_qql
from desk.retrieval.candidates import Candidates
from desk.retrieval.dense import vector_index
from desk.retrieval.execution import Execution
from desk.retrieval.fusion import RRF_K
from desk.retrieval.result import DEFAULT_LIMIT, QueryResult, Row
from desk.retrieval.search import PREFETCH_POOL, is_keyword_search, resolved
from desk.retrieval.store import listed

_ENGINES = {"local": "Qdrant local mode", "edge": "Qdrant Edge"}
_KEYWORDS = "BM25 on Tantivy"
_STEPS: dict[type, str] = {
    ast.Formula: "score by the formula",
    ast.CrossRerank: "rerank with a cross-encoder",
    ast.Points: "read by id",
    ast.OrderBy: "walk the field's index",
    ast.Sample: "draw a seeded sample",
    ast.Count: "count",
    ast.Facet: "count by value",
    ast.Scroll: "read in document order",
    ast.Select: "read by id",
}


def explain(execution: Execution, statement: ast.Statement) -> QueryResult:
    """One row: the statement as the gateway rewrote it, and its steps. Nothing is written."""
    rewritten = to_qql(statement)
    if isinstance(statement, ast.Query):
        plan = list(_query_plan(execution, statement, execution.candidates(statement.collection)))
    elif hasattr(statement, "filter"):
        selecting: Any = statement
        candidates = execution.candidates(selecting.collection, selecting.filter)
        plan = [_selection(candidates), _STEPS.get(type(statement), "write the records selected")]
    else:
        plan = ["read or write the library directly"]
    payload = {"text": "\n".join([rewritten, *plan]), "statement": rewritten, "plan": plan}
    return QueryResult([Row("plan", None, payload)], notes=execution.notes)


def _query_plan(
    execution: Execution, query: ast.Query, outer: Candidates, default: int = DEFAULT_LIMIT
) -> Iterator[str]:
    candidates = outer.narrowed(query.filter)
    for position, inner in enumerate(query.prefetch, 1):
        yield f"prefetch {inner.name or position}:"
        yield from (
            f"  {line}" for line in _query_plan(execution, inner, candidates, PREFETCH_POOL)
        )
    if not query.prefetch:
        yield _selection(candidates)
    yield _ranking(execution, query, candidates)
    if query.threshold is not None:
        yield f"keep scores of {query.threshold} or more"
    if query.group:
        yield f"group by {query.group.field}"
    if not isinstance(query.search, ast.Points):
        skipping = f", after skipping {query.offset}" if query.offset else ""
        yield f"return at most {query.limit or default}{skipping}"


def _selection(candidates: Candidates) -> str:
    scope = f"{len(candidates.scope()):,} visible records in {candidates.collection}"
    return f"filter in SQL: {len(candidates.all()):,} of {scope}" if candidates.where else scope


def _ranking(execution: Execution, query: ast.Query, candidates: Candidates) -> str:
    kind = resolved(query)
    if type(kind) in _STEPS:
        return _STEPS[type(kind)]
    if isinstance(kind, ast.Fusion):
        return _fusion(kind.method, query)
    if is_keyword_search(query):
        return _KEYWORDS
    index = vector_index(execution, candidates)
    vectors = f"vectors on {_ENGINES[index.engine_name]}" if index else "no vectors to search"
    if isinstance(kind, ast.Hybrid):
        return f"{_KEYWORDS} and {vectors}; {_fusion(kind.fusion, query)}"
    return f"{type(kind).__name__.lower()}: {vectors}"


def _fusion(method: str, query: ast.Query) -> str:
    return (
        "fuse by DBSF"
        if method == "dbsf"
        else f"fuse by RRF (k = {query.params.get('rrf_k', RRF_K)})"
    )


def describe(execution: Execution, collection: str) -> QueryResult:
    store, embedder = execution.snapshot.store, execution.embedder
    records = execution.candidates(collection).all()
    keys = store.connection.execute(
        f"SELECT DISTINCT key FROM fields WHERE record IN {LISTED} ORDER BY 1", [listed(records)]
    )
    payload = {
        "name": collection,
        "records": len(records),
        "embedded": len(store.embedded(embedder.identity, records)) if embedder else 0,
        "dimensions": embedder.dimensions if embedder else None,
        "fields": ["text", "source", "place", *(key for (key,) in keys)],
    }
    return QueryResult([Row(collection, None, payload)])
