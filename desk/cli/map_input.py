"""Reads the labels, schema and examples that `desk map` is given."""

import csv
import json
from pathlib import Path
from typing import Any

from desk.errors import DeskError
from desk.library.content import Table, Unreadable
from desk.library.decoding import decode
from desk.library.delimited import read_delimited
from desk.library.json_files import read_json, read_json_lines

_VALUE_COLUMNS = ("label", "value")


def split_labels(text: str) -> list[str]:
    """
    >>> split_labels('spam, "fine, but late",')
    ['spam', 'fine, but late']
    """
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    labels = list(dict.fromkeys(cell.strip() for row in rows for cell in row if cell.strip()))
    if len(labels) < 2:
        raise DeskError("bad_labels", "Give two labels or more, with commas: --labels spam,ham")
    return labels


def read_schema(file_or_json: str) -> dict[str, Any]:
    is_json = file_or_json.lstrip().startswith("{")
    try:
        schema = json.loads(file_or_json if is_json else Path(file_or_json).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        message = f"Cannot read the schema: {error}. Give a JSON schema, or a file that holds one."
        raise DeskError("bad_schema", message) from error
    if not isinstance(schema, dict):
        raise DeskError("bad_schema", 'A schema is a JSON object, such as {"type": "integer"}.')
    return schema


def read_examples(
    path: Path, labels: list[str] | None, schema: dict[str, Any] | None
) -> list[tuple[str, Any]]:
    """Each example's text and value."""
    try:
        text = decode(path.read_bytes()).strip()
        is_csv = not text.startswith(("{", "["))
        table = (read_delimited if is_csv else read_json if text[0] == "[" else read_json_lines)(
            text
        )
        if not isinstance(table, Table) or not table.rows:
            raise Unreadable("it holds no rows")
        # In JSON a note is a broken line; in CSV it is only a title above the header.
        if table.notes and not is_csv:
            raise Unreadable(table.notes[0])
        cells_are_json = is_csv and schema is not None and schema.get("type") != "string"
        return [
            _example(row, place, labels, cells_are_json)
            for row, place in zip(table.rows, table.places, strict=True)
        ]
    except Unreadable as error:
        raise DeskError("bad_examples", f"Cannot use the examples in {path}: {error}.") from error


def _example(
    row: dict[str, Any], place: str, labels: list[str] | None, value_is_json: bool
) -> tuple[str, Any]:
    cells = {name.strip().lower(): cell for name, cell in row.items()}
    text = cells.get("text")
    value = next((cells[name] for name in _VALUE_COLUMNS if name in cells), None)
    if text is None or value is None:
        raise Unreadable(f"{place} needs a `text`, and a `label` or `value`")
    if labels:
        alike = [label for label in labels if label.casefold() == str(value).strip().casefold()]
        if not alike:
            raise Unreadable(f"{place} has {value!r}, which is not one of --labels")
        value = value if value in alike else alike[0]
    elif value_is_json:
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"the value in {place} is not JSON, as the schema needs") from error
    return str(text), value
