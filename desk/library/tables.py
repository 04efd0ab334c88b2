"""Makes a typed record of each row of a table."""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from desk.library import limits
from desk.library.columns import Conversion, conversions
from desk.library.content import Document, Passage, Table
from desk.library.languages import language_of
from desk.library.payloads import decides, payload_keys, to_json

_SAMPLED_ROWS = 60


def from_table(table: Table, partition_fields: Collection[str]) -> Document:
    """Every guess is made among rows that agree on `partition_fields`.

    A policy shows such rows together or not at all, so hidden rows cannot sway what is shown.
    """
    keys = payload_keys(dict.fromkeys(name for row in table.rows for name in row))
    limits.check(len(keys), limits.COLUMNS, "columns")
    deciding = [name for name, key in keys.items() if decides(key, partition_fields)]
    passages: dict[int, Passage] = {}
    notes: dict[str, str] = {}
    for members in _partitions(table.rows, deciding):
        rows = [table.rows[index] for index in members]
        typed = conversions(rows, table.numerals)
        typed |= {name: _exact(typed[name]) for name in deciding if name in typed}
        notes |= {name: conversion.note for name, conversion in typed.items() if conversion.note}
        language = language_of(_words(rows))
        for index, row in zip(members, rows, strict=True):
            fields = {
                keys[name]: typed[name].values.get(cell, cell) if isinstance(cell, str) else cell
                for name, cell in row.items()
            }
            passages[index] = Passage(row_text(row), table.places[index], language, fields)
    return Document(
        "table",
        [passages[index] for index in range(len(passages))],
        columns={key: name for name, key in keys.items()},
        sheet=table.sheet,
        untyped=zlib.compress(to_json(vars(table)).encode(), 1),
        notes=table.notes + [f"column {name!r} {note}" for name, note in notes.items()],
    )


def unpack(untyped: bytes) -> Table:
    """The table that `Document.untyped` was made from."""
    return Table(**json.loads(zlib.decompress(untyped)))


def row_text(row: Mapping[str, Any]) -> str:
    """A row as one line, in the file's own spelling. A column named `text` needs no label.

    >>> row_text({"city": "Oslo", "rain": None, "days": [1, 2], "text": "Cold."})
    'city: Oslo | days: [1,2] | Cold.'
    """
    return " | ".join(
        ("" if name == "text" else f"{name}: ")
        + (str(cell) if type(cell) in (str, int, float) else to_json(cell))
        for name, cell in row.items()
        if cell is not None and cell != ""
    )


def _exact(conversion: Conversion) -> Conversion:
    """Only what keeps two spellings apart: the tenants 1.1 and 1.10 must not become one number."""
    values = conversion.values.items()
    return Conversion({cell: v for cell, v in values if isinstance(v, int) and to_json(v) == cell})


def _partitions(rows: Sequence[Mapping[str, Any]], names: list[str]) -> Iterable[Sequence[int]]:
    if not names:
        return [range(len(rows))]
    members: dict[str, list[int]] = {}
    for index, row in enumerate(rows):
        members.setdefault(repr([row.get(name) for name in names]), []).append(index)
    return members.values()


def _words(rows: Sequence[Mapping[str, Any]]) -> str:
    """The cells that read like language, from rows spread over the table."""
    sample = rows[:: len(rows) // _SAMPLED_ROWS + 1]
    cells = (cell for row in sample for cell in row.values() if isinstance(cell, str))
    return " ".join(dict.fromkeys(cell for cell in cells if " " in cell or not cell.isascii()))
