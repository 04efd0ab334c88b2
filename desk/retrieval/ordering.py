"""ORDER BY and FACET, which both read a field's values in the order of its index."""

import json
from collections.abc import Iterator
from typing import Any

from desk.database import LISTED
from desk.library.payloads import from_stored
from desk.qql import ast
from desk.retrieval.candidates import Candidates
from desk.retrieval.filters import FEW, Records
from desk.retrieval.lowering import NOT_NULL, Sql, values_of
from desk.retrieval.store import listed


def ordered_by(order: ast.OrderBy, candidates: Candidates) -> Iterator[int]:
    """The candidates that have the field; equal values come in document order."""
    seen: set[int] = set()
    for _, records in _by_value(order.field, candidates, "DESC" if order.descending else "ASC"):
        fresh = records - seen
        seen |= fresh
        yield from candidates.store.in_order(fresh) if len(fresh) > 1 else fresh


def facet(field: str, candidates: Candidates) -> list[tuple[Any, int]]:
    """Each value with the number of candidates that hold it: the commonest first, then in order."""
    counts = [(value, len(records)) for value, records in _by_value(field, candidates, "ASC")]
    return sorted(counts, key=lambda pair: -pair[1])


def _by_value(field: str, candidates: Candidates, direction: str) -> Iterator[tuple[Any, Records]]:
    among = candidates.all()
    values = values_of(field).where(NOT_NULL)
    if len(among) <= FEW:
        values = values.where(Sql(f"record IN {LISTED}", (listed(among),)))
    rows = candidates.store.connection.execute(
        f"SELECT value, json_group_array(record) FROM ({values.text}) "
        f"GROUP BY value ORDER BY value {direction}",
        values.parameters,
    )
    for stored, holders in rows:
        if records := among.intersection(json.loads(holders)):
            # 1 and 1.0 are one group, which a hidden record could be the first to spell.
            is_whole = isinstance(stored, float) and stored.is_integer() and abs(stored) < 2**63
            yield int(stored) if is_whole else from_stored(stored), records
