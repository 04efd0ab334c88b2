"""GROUP BY: the best hits for each value of a field, found by searching deeper until they fill."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from desk.qql import ast
from desk.retrieval.execution import Execution
from desk.retrieval.ordering import facet
from desk.retrieval.ranking import Hit
from desk.retrieval.search import search
from desk.retrieval.values import items_at

DEFAULT_SIZE = 3
_DEEP_ENOUGH = 1_000
_DEEPEST = 20_000


@dataclass
class Group:
    value: Any
    hits: list[Hit] = field(default_factory=list)


def grouped(execution: Execution, query: ast.Query, by: ast.GroupBy, wanted: int) -> list[Group]:
    """The first `wanted` groups, in the order of their best hits."""
    size = by.size or DEFAULT_SIZE
    depth = max(100, 2 * wanted * size)
    candidates = execution.candidates(query.collection, query.filter)
    most_hits = cache(lambda: sum(min(size, count) for _, count in facet(by.field, candidates)))
    while True:
        hits = search(execution, query, candidates, depth)
        groups = _gathered(execution, hits, by.field, size)[:wanted]
        are_full = all(len(group.hits) == size for group in groups)
        if len(hits) < depth or (len(groups) == wanted and (are_full or depth >= _DEEP_ENOUGH)):
            return groups
        if sum(len(group.hits) for group in groups) >= most_hits():
            return groups
        if depth >= _DEEPEST:
            execution.note(f"Only the best {depth:,} hits were grouped; FACET counts every value.")
            execution.is_partial = True
            return groups
        depth *= 4


def _gathered(execution: Execution, hits: list[Hit], name: str, size: int) -> list[Group]:
    groups: dict[str, Group] = {}
    records = execution.snapshot.store.each(hit.record for hit in hits)
    for hit, record in zip(hits, records, strict=True):
        values = items_at({"id": record.id, **record.payload}, name)
        for key, value in {repr(v): v for v in values if not isinstance(v, dict | list)}.items():
            group = groups.setdefault(key, Group(value))
            if len(group.hits) < size:
                group.hits.append(hit)
    return list(groups.values())
