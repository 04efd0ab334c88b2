"""Which clauses go with which search, beyond what the grammar can say."""

from desk.qql import ast
from desk.qql.errors import Invalid, too_large
from desk.qql.limits import MAX_INTEGER, MAX_PREFETCHES
from desk.qql.tree import walk

_KEYWORDS = {
    ast.Hybrid: "HYBRID",
    ast.Points: "POINTS",
    ast.OrderBy: "ORDER BY",
    ast.Sample: "SAMPLE",
    ast.Fusion: "FUSION",
    ast.Formula: "FORMULA",
    ast.Rerank: "RERANK",
    ast.CrossRerank: "CROSS RERANK",
}
_NEED_PREFETCH = (ast.Fusion, ast.Rerank, ast.CrossRerank)
_TAKE_NO_PREFETCH = (ast.Hybrid, ast.Points, ast.OrderBy, ast.Sample)


def check_query(query: ast.Query) -> ast.Query:
    """The same query, if it makes sense. Its prefetches have been checked already."""
    if _prefetches(query) > MAX_PREFETCHES:
        raise too_large(f"the query has more than {MAX_PREFETCHES} prefetches; use fewer")
    if (query.limit or 0) + query.offset > MAX_INTEGER:
        raise Invalid("expected LIMIT and OFFSET whose sum fits 64 bits", topic="LIMIT")
    _check_pipeline(query)
    _check_vector_kinds(query)
    _check_rrf(query)
    for source in query.prefetch:
        if source.group or isinstance(source.search, ast.Points | ast.CrossRerank):
            problem = "expected no GROUP BY, POINTS or CROSS RERANK under PREFETCH or BOOST"
            raise Invalid(problem, topic="PREFETCH")
    return query


def _prefetches(query: ast.Query) -> int:
    return sum(1 + _prefetches(source) for source in query.prefetch)


def _check_pipeline(query: ast.Query) -> None:
    search = query.search
    keyword = _KEYWORDS.get(type(search))
    if keyword is None:
        return
    topic = "RERANK" if "RERANK" in keyword else keyword.split()[0]
    if isinstance(search, _NEED_PREFETCH) and not query.prefetch:
        raise Invalid(f"expected a PREFETCH for {keyword} to work on", topic=topic)
    if isinstance(search, _TAKE_NO_PREFETCH) and query.prefetch:
        raise Invalid(f"expected no PREFETCH with {keyword}", topic=topic)
    if isinstance(search, ast.Rerank) != bool(query.using):
        raise Invalid(f"expected {'no' if query.using else 'a'} USING with {keyword}", topic=topic)
    if isinstance(search, ast.Points) and (query.threshold is not None or query.group):
        raise Invalid("expected no SCORE THRESHOLD or GROUP BY with POINTS", topic=topic)


def _check_vector_kinds(query: ast.Query) -> None:
    inputs = (node for node in walk(query.search) if isinstance(node, ast.Vector))
    sparse = {isinstance(vector, ast.SparseVector) for vector in inputs}
    if query.using and query.using.kind:
        sparse.add(query.using.kind == "sparse")
    if isinstance(query.search, ast.Rerank):
        sparse.add(False)
    if len(sparse) > 1:
        raise Invalid("expected dense or sparse vectors, found both kinds", topic="VECTOR")


def _check_rrf(query: ast.Query) -> None:
    if not query.params.keys() & {"rrf_k", "rrf_weights"}:
        return
    match query.search:
        case ast.Fusion("rrf"):
            rankings = len(query.prefetch)
        case ast.Hybrid(fusion="rrf"):
            rankings = 2
        case ast.Nearest(ast.Text()) if query.using is None:
            rankings = 2
        case _:
            raise Invalid("expected rrf_k and rrf_weights only with RRF fusion", topic="PARAMS")
    if "rrf_weights" in query.params and len(query.params["rrf_weights"]) != rankings:
        raise Invalid(f"expected {rankings} rrf_weights, one for each ranking", topic="PARAMS")
