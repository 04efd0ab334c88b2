"""The statements that read: each finds its records, and returns one page of them as rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import dropwhile, islice
from typing import Any, TypeVar

from desk.qql import ast
from desk.retrieval.execution import Execution
from desk.retrieval.grouping import Group, grouped
from desk.retrieval.hints import hints
from desk.retrieval.ordering import facet
from desk.retrieval.projection import projected
from desk.retrieval.ranking import Hit
from desk.retrieval.result import DEFAULT_LIMIT, QueryResult, Row
from desk.retrieval.search import search

Read = ast.Query | ast.Scroll | ast.Select | ast.Count | ast.Facet
_Item = TypeVar("_Item")
_MOST = 2**31  # More than any library holds, and small enough for every engine's integers.


def read(execution: Execution, statement: Read) -> QueryResult:
    result = _result(execution, statement)
    if not (result.rows or result.count):
        for hint in hints(execution.candidates(statement.collection), statement):
            execution.note(hint)
    return replace(result, notes=execution.notes)


def _result(execution: Execution, statement: Read) -> QueryResult:
    candidates = execution.candidates(statement.collection, statement.filter)
    match statement:
        case ast.Count():
            return QueryResult(count=len(candidates.all()))
        case ast.Facet(field):
            values, more = _page(statement, lambda _: facet(field, candidates))
            rows = [Row(value, None, {"value": value, "count": count}) for value, count in values]
        case ast.Query(group=ast.GroupBy() as by):
            groups, more = _page(statement, lambda n: grouped(execution, statement, by, n))
            rows = [row for group in groups for row in _group_rows(execution, statement, by, group)]
        case ast.Query():
            hits, more = _page(statement, lambda n: search(execution, statement, candidates, n))
            rows = _rows(execution, hits, statement.payload, statement.vectors)
        case _:
            scroll = statement if isinstance(statement, ast.Scroll) else _as_scroll(statement)
            hits, more = _page(scroll, lambda _: _scrolled(execution, scroll))
            rows = _rows(execution, hits, scroll.payload, scroll.vectors)
    cut = execution.cut_limits | ({statement.limit or DEFAULT_LIMIT} if more else set())
    truncated = execution.is_partial or (more and statement.limit is None)
    return QueryResult(rows, truncated, more=more, cut_limits=frozenset(cut))


def _as_scroll(select: ast.Select) -> ast.Scroll:
    return ast.Scroll(select.collection, select.filter, limit=select.limit or _MOST)


def _page(
    statement: ast.Query | ast.Scroll | ast.Facet, first: Callable[[int], Iterable[_Item]]
) -> tuple[list[_Item], bool]:
    """The items between OFFSET and LIMIT, and whether more follow."""
    names_its_rows = isinstance(statement, ast.Query) and isinstance(statement.search, ast.Points)
    limit = min(statement.limit or (_MOST if names_its_rows else DEFAULT_LIMIT), _MOST)
    offset = min(getattr(statement, "offset", 0), _MOST)
    items = list(islice(first(offset + limit + 1), offset, offset + limit + 1))
    return items[:limit], len(items) > limit


def _scrolled(execution: Execution, scroll: ast.Scroll) -> Iterable[Hit]:
    store = execution.snapshot.store
    matches = execution.candidates(scroll.collection, scroll.filter).all()
    if scroll.after is None:
        ordered: Iterable[int] = store.in_order(matches)
    else:
        last = execution.named(scroll.collection, scroll.after)
        ordered = islice(dropwhile(last.__ne__, store.in_order(matches | {last})), 1, None)
    return (Hit(record, None) for record in ordered)


def _rows(
    execution: Execution,
    hits: Sequence[Hit],
    fields: bool | ast.PayloadFields,
    with_vectors: bool | tuple[str, ...],
) -> list[Row]:
    store, numbers = execution.snapshot.store, [hit.record for hit in hits]
    embedder = execution.embedder if with_vectors else None
    vectors = store.vectors_by_record(embedder.identity, numbers) if embedder else {}
    return [
        Row(record.id, hit.score, projected(record.payload, fields), vectors.get(hit.record))
        for hit, record in zip(hits, store.each(numbers), strict=True)
    ]


def _group_rows(execution: Execution, query: ast.Query, by: ast.GroupBy, group: Group) -> list[Row]:
    joined: dict[str, Any] = {}
    if by.lookup:
        record = execution.by_id(by.lookup.collection, str(group.value))
        found = execution.snapshot.store.each([] if record is None else [record])
        joined["lookup"] = next((one.payload for one in found), None)
    rows = _rows(execution, group.hits, query.payload, query.vectors)
    return [replace(row, payload=row.payload | joined, group=group.value) for row in rows]
