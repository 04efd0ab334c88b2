"""Builds a QUERY into a plain tree: CTEs written out, and the dialect's forms as QQL v1's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from lark import v_args

from desk.qql import ast
from desk.qql.build_searches import HybridOptions, SearchBuilder
from desk.qql.build_values import Clause
from desk.qql.errors import Invalid, one_of
from desk.qql.rules import check_query
from desk.qql.tree import all_of

_ORDER = (
    *("collection", "using", "prefetch", "filter", "shard", "params", "threshold", "group"),
    *("payload", "vectors", "limit", "offset"),
)
_POINTS_ORDER = ("collection", "shard", "payload", "vectors")
_SOURCE_ORDER = ("filter", "threshold", "lookup")
# With BOOST, these clauses find the candidates, and the others shape the boosted result.
_CANDIDATE_CLAUSES = ("using", "prefetch", "filter", "shard", "params")
_NO_TEXT = ast.Nearest(ast.Text(""))


class _Subquery(NamedTuple):
    search: ast.Search
    clauses: Sequence[Clause]


def _with_hybrid(search: ast.Search, clauses: dict[str, Any]) -> ast.Search:
    """Moves USING HYBRID from the clauses into the search."""
    if not isinstance(clauses.get("using"), HybridOptions):
        return search
    if not (isinstance(search, ast.Nearest) and isinstance(search.input, ast.Text)):
        raise Invalid("expected plain text to search for with USING HYBRID", topic="HYBRID")
    return ast.Hybrid(search.input, *clauses.pop("using"))


def _with_fusion(search: ast.Search, clauses: dict[str, Any]) -> ast.Search:
    """Moves a FUSION clause into the search. A text that comes with it is one more ranking."""
    method = clauses.pop("fusion", None)
    if method is None:
        return search
    if "prefetch" in clauses and not isinstance(search, ast.Fusion):
        if search != _NO_TEXT:
            own = ast.Query(search, clauses.get("collection", ""), clauses.pop("using", None))
            clauses["prefetch"] += (check_query(own),)
        return ast.Fusion(method)
    match search:
        case ast.Hybrid():
            return replace(search, fusion=method)
        case ast.Nearest(ast.Text() as text) if text.text and "using" not in clauses:
            return ast.Hybrid(text, fusion=method)
    raise Invalid("expected one FUSION, and a PREFETCH for it to work on", topic="FUSION")


def _with_boost(search: ast.Search, clauses: dict[str, Any]) -> ast.Search:
    """Makes BOOST the search, over the candidates that `search` finds."""
    formula: ast.Formula | None = clauses.pop("boost", None)
    if formula is None:
        return search
    if search != _NO_TEXT:
        finding = {name: clauses.pop(name) for name in _CANDIDATE_CLAUSES if name in clauses}
        candidates = ast.Query(search, clauses.get("collection", ""), name="candidates", **finding)
        clauses["prefetch"] = (check_query(candidates),)
    return formula


def _inheriting(query: ast.Query, collection: str) -> ast.Query:
    sources = tuple(_inheriting(source, collection) for source in query.prefetch)
    return replace(query, collection=query.collection or collection, prefetch=sources)


@v_args(inline=True)
class QueryBuilder(SearchBuilder):
    def __init__(self, strict: bool) -> None:
        super().__init__(strict)
        self._ctes: dict[str, ast.Query] = {}

    def subquery(self, search: ast.Search, *clauses: Clause) -> _Subquery:
        return _Subquery(search, clauses)

    def cte(self, name: str, subquery: _Subquery) -> None:
        if name.lower() in self._ctes:
            raise Invalid(
                f"expected a new name for this CTE, found {name[:40]!r} again", topic="AS"
            )
        self._ctes[name.lower()] = replace(self._assemble(subquery), name=name)

    def query(self, _: object, subquery: _Subquery) -> ast.Query:
        query = self._assemble(subquery)
        self._ctes.clear()
        if not query.collection:
            raise Invalid("expected FROM and a collection in this query", topic="QUERY")
        if query.lookup:
            raise Invalid("expected LOOKUP FROM only in a PREFETCH or GROUP BY", topic="GROUP")
        return _inheriting(query, query.collection)

    def named_source(self, name: str, *clauses: Clause) -> ast.Query:
        if name.lower() not in self._ctes:
            choices = one_of([*(cte.name[:40] for cte in self._ctes.values()), "a QUERY"])
            raise Invalid(f"expected {choices}, found {name[:40]!r}, which no WITH above defines")
        return self._narrowed(self._ctes[name.lower()], clauses)

    def inline_source(self, subquery: _Subquery) -> ast.Query:
        # The clauses that may follow a CTE's name may follow a whole query too.
        own = list(subquery.clauses)
        trailing = [own.pop() for name in reversed(_SOURCE_ORDER) if own and own[-1].name == name]
        return self._narrowed(self._assemble(_Subquery(subquery.search, own)), trailing[::-1])

    def _narrowed(self, source: ast.Query, clauses: Sequence[Clause]) -> ast.Query:
        changes = self.gather(clauses, _SOURCE_ORDER)
        changes["filter"] = all_of(source.filter, changes.get("filter"))
        return replace(source, **changes)

    def _assemble(self, subquery: _Subquery) -> ast.Query:
        search = subquery.search
        order = _POINTS_ORDER if isinstance(search, ast.Points) else _ORDER
        clauses = self.gather(subquery.clauses, order)
        if clauses.get("collection") == "":
            raise Invalid("expected a collection's name after FROM, found an empty one")
        for rewrite in (_with_hybrid, _with_fusion, _with_boost):
            search = rewrite(search, clauses)
        return check_query(ast.Query(search, clauses.pop("collection", ""), **clauses))
