"""Describes a table's columns from the rows given, so that no other row has a say."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

_COMMONEST = 12
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d.*)?")
_TYPE_NAMES = {bool: "boolean", int: "integer", float: "number", list: "list", dict: "object"}


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    """integer, number, boolean, date, text, list, object, mixed, or empty if it has no value."""
    distinct: int
    commonest: list[tuple[Any, int]]
    """Values and their counts, commonest first; a list or an object is given as JSON."""
    missing: int


def describe(rows: list[dict[str, Any]]) -> list[Column]:
    """
    >>> describe([{"day": "2026-06-20"}, {"day": None}])
    [Column(name='day', type='date', distinct=1, commonest=[('2026-06-20', 1)], missing=1)]
    """
    cells = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            cells[name].append(value)
    return [_column(name, values, len(rows)) for name, values in cells.items()]


def _column(name: str, cells: list[Any], rows: int) -> Column:
    values = [cell for cell in cells if cell is not None]
    counts = Counter(
        json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
        for value in values
    )
    types = {_TYPE_NAMES.get(kind, "text") for kind in set(map(type, values))}
    if types == {"integer", "number"}:
        types = {"number"}
    elif types == {"text"} and all(map(_DATE.fullmatch, counts)):
        types = {"date"}
    kind = "mixed" if len(types) > 1 else next(iter(types), "empty")
    return Column(name, kind, len(counts), counts.most_common(_COMMONEST), rows - len(values))
