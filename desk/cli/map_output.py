"""The rows of `desk map`, as CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from desk.agent.results import MappedRow

_OPENS_A_FORMULA = tuple("=+-@＝＋－＠")


def as_json_lines(rows: Sequence[MappedRow]) -> str:
    return "".join(json.dumps(vars(row)) + "\n" for row in rows)


def as_csv(rows: Sequence[MappedRow]) -> str:
    """An object's properties get a column each, as `value.NAME`."""
    values = [_value_cells(row.value) for row in rows]
    value_columns = list(dict.fromkeys(name for cells in values for name in cells)) or ["value"]
    columns = ["id", "source", "place", "text", *value_columns, "status", "error"]
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(columns)
    for row, cells in zip(rows, values, strict=True):
        named = vars(row) | {"value": None} | cells
        writer.writerow(_cell(named.get(column)) for column in columns)
    return table.getvalue()


def _value_cells(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return {f"value.{name}": part for name, part in value.items()}
    return {} if value is None else {"value": value}


def _cell(value: Any) -> Any:
    """A leading apostrophe makes a spreadsheet take a cell as text.

    >>> [_cell(value) for value in ("=SUM(A1:A9)", -5, True)]
    ["'=SUM(A1:A9)", -5, 'true']
    """
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    is_formula = isinstance(value, str) and value.lstrip().startswith(_OPENS_A_FORMULA)
    return f"'{value}" if is_formula else value
