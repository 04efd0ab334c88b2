"""The records that `desk map` works on: all of a selection, or a refusal."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from desk.agent.passages import Passage
from desk.agent.run import Run
from desk.errors import DeskError
from desk.qql import ast, parse, to_qql

_PAGE = 1_000


def selected_rows(run: Run, select: str | None, key: str) -> list[Passage]:
    """The selected records, each with the value of its field `key` as its text."""
    everything = [ast.Scroll(name) for name in run.access.collections()]
    rows = [row for each in (parse(select) if select else everything) for row in _rows(run, each)]
    values = [row["payload"].get(key) for row in rows]
    if rows and all(value is None for value in values):
        known = ", ".join(rows[0]["payload"])
        raise DeskError("bad_field", f"No selected record has a field {key!r}. Use: {known}.")
    return [
        replace(Passage.of_row(row), text="" if value is None else str(value))
        for row, value in zip(rows, values, strict=True)
    ]


def _rows(run: Run, statement: ast.Statement) -> Iterator[dict[str, Any]]:
    wanted = (statement.limit or 1 << 62) if isinstance(statement, ast.Scroll) else 0
    while isinstance(statement, ast.Scroll):
        page = run.call("qql", text=to_qql(replace(statement, limit=min(wanted, _PAGE))))
        yield from page["rows"]
        wanted -= len(page["rows"])
        if not (wanted and page.get("more")):
            return
        statement = replace(statement, after=page["rows"][-1]["id"], offset=0)
    result = run.call("qql", text=to_qql(statement))
    if "rows" not in result:
        raise DeskError("bad_selection", "Select records with QUERY or SCROLL.")
    if result["truncated"]:
        message = (
            "The selection was cut short. Give it a LIMIT that the policy allows, or use SCROLL."
        )
        raise DeskError("truncated", message)
    yield from result["rows"]
