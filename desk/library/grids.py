"""Finds the table in a grid of cells: past titles and empty rows, and short of totals."""

import re
import statistics
from collections.abc import Iterable, Sequence
from itertools import count, zip_longest
from typing import Any, NamedTuple

from desk.library import limits
from desk.library.content import Table
from desk.library.dates import read_date
from desk.library.numerals import read_numeral
from desk.library.prose import within

_MOST_TITLES = 12
_SAMPLED_ROWS = 200
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totale?s?|totaal|sum|summe|gesamt|gesamtsumme|合計|合计) ?:?",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[(\[].*[)\]]|\S{1,5}")
_YEAR = re.compile(r"(19|20)\d\d")


class _Row(NamedTuple):
    number: int
    cells: list[Any]
    """Empty cells are None, and the last is not."""

    @property
    def filled(self) -> list[Any]:
        return [cell for cell in self.cells if cell is not None]


def table_in(grid: Iterable[tuple[int, Sequence[Any]]], numerals: str, sheet: str = "") -> Table:
    """`grid` gives each row's number, as a spreadsheet shows it, and its cells."""
    rows = [row for number, cells in grid if (row := _trimmed(number, cells)).cells]
    if not rows:
        return Table([], [], numerals, sheet)
    top, has_header = _find_header(rows)
    header = rows[top].cells if has_header else []
    body = [row for row in rows[top + has_header :] if row.cells != header]
    notes = [_left_out(row, "a title") for row in rows[:top]]
    if len(header) > 1 and len(body) > 1 and _is_units(body[0], body[1]):
        notes.append(_left_out(body.pop(0), "the columns' units"))
    notes += _drop_footers(body, len(header))
    if not has_header:
        notes.append("no header row was found, so the columns are numbered")
    if not body:
        notes.append(_left_out(rows[top], "a header with no rows"))
    names = _names(header, body)
    limits.check(len(names) * len(body), limits.CELLS, "cells")
    where = f"sheet {sheet}" if sheet else ""
    return Table(
        [_named(row.cells, names, len(header)) for row in body],
        [within(where, f"row {row.number}") for row in body],
        numerals,
        sheet,
        notes,
    )


def _trimmed(number: int, cells: Sequence[Any]) -> _Row:
    kept = [(cell.strip() or None) if isinstance(cell, str) else cell for cell in cells]
    while kept and kept[-1] is None:
        kept.pop()
    limits.check(len(kept), limits.COLUMNS, "columns")
    return _Row(number, kept)


def _find_header(rows: list[_Row]) -> tuple[int, bool]:
    """Where the table starts, and whether that row names the columns."""
    sample = rows[:_SAMPLED_ROWS]
    body = sample[len(sample) // 2 :]
    width = statistics.median_high(len(row.cells) for row in body)
    filled = statistics.median_high(len(row.filled) for row in body)

    def could_head(row: _Row) -> bool:
        is_caption = str(row.filled[0]).endswith(":") and not str(row.cells[-1]).endswith(":")
        return len(row.filled) > filled / 2 and not is_caption

    for top, row in enumerate(sample[: _MOST_TITLES + 1]):
        if len(row.cells) < width or not could_head(row) or _stands_apart(row, sample[top + 1 :]):
            continue
        if not _is_data(row, sample[top + 1 :]):
            return top, True
        # Rows may be longer than their header.
        labelled = [n for n in range(top) if could_head(sample[n]) and _is_labels(sample[n])]
        return (labelled[-1], True) if labelled else (top, False)
    return 0, not _is_data(sample[0], sample[1:])


def _stands_apart(row: _Row, below: list[_Row]) -> bool:
    """A title in several cells: a gap follows it, and then a row that is plainly a header."""
    if len(below) < 2 or below[0].number == row.number + 1:
        return False
    header, first = below[:2]
    if not _is_labels(header) or len(header.filled) < len(row.filled):
        return False
    is_dated = _YEAR.search(str(row.cells)) and not _YEAR.search(str(header.cells))
    is_likelier = is_dated or len(header.cells) > len(row.cells) or not _is_labels(first)
    return bool(is_likelier) and first.number == header.number + 1


def _is_labels(row: _Row) -> bool:
    return not any(map(_kind, row.filled))


def _is_data(row: _Row, below: list[_Row]) -> bool:
    others = [other.cells for other in below if other.cells != row.cells]
    if not others:
        return False
    values = [
        (cell, under)
        for cell, under in zip_longest(row.cells, others[0])
        if _kind(cell) and not _YEAR.fullmatch(str(cell))
    ]
    if values:
        # Labels can be numbers (sizes, ages), but then they count upwards.
        labels = [int(cell) for cell, _ in values if str(cell).isdecimal()]
        counts_up = len(labels) > 2 and labels == list(range(labels[0], labels[0] + len(values)))
        return not (counts_up and not _kind(row.cells[0])) and any(
            _kind(cell) == _kind(under) for cell, under in values
        )
    return row.cells[0] is not None and sum(cells[0] == row.cells[0] for cells in others) > 2


def _kind(cell: Any) -> str:
    if isinstance(cell, str):
        return "number" if read_numeral(cell) else "date" if read_date(cell) else ""
    return "" if cell is None else "number"


def _is_units(row: _Row, below: _Row) -> bool:
    """Labels like (kg) or EUR, each of them over a number or a date."""
    is_set_off = row.cells[0] is None or str(row.cells[0]).startswith(("(", "["))
    return is_set_off and all(
        _UNIT.fullmatch(str(cell)) and _kind(under) and not _kind(cell)
        for cell, under in zip_longest(row.cells, below.cells)
        if cell is not None
    )


def _drop_footers(body: list[_Row], width: int) -> list[str]:
    """Takes the remarks and totals off the end of `body`, since they would be counted as rows."""
    end = len(body)
    while end > 1 and len(body) - end < _MOST_TITLES and width > 1 and _is_remark(body[end - 1]):
        end -= 1
    # Without a gap or a total above it, a short row is just a short row.
    if end < len(body) and body[end].number == body[end - 1].number + 1:
        end = end if _is_total(body[end - 1]) else len(body)
    while end > 1 and _is_total(body[end - 1]):
        end -= 1
    notes = [_left_out(row, "a total" if _is_total(row) else "a remark") for row in body[end:]]
    del body[end:]
    return notes


def _is_remark(row: _Row) -> bool:
    return len(row.cells) == 1 and " " in str(row.cells[0]) and not _kind(row.cells[0])


def _is_total(row: _Row) -> bool:
    label, *sums = row.filled
    return bool(_TOTAL.fullmatch(str(label)) and {*map(_kind, sums)} == {"number"})


def _left_out(row: _Row, why: str) -> str:
    return f"row {row.number} is left out as {why}: {', '.join(map(str, row.filled))[:200]!r}"


def _names(header: list[Any], body: list[_Row]) -> list[str | None]:
    """A distinct name for each column; None for one with neither a name nor a value."""
    used = {index for row in body for index, cell in enumerate(row.cells) if cell is not None}
    labels = ["" if label is None else " ".join(str(label).split()) for label in header]
    labels += [""] * (max(used, default=0) + 1 - len(labels))
    taken = set(labels)
    names: list[str | None] = []
    for index, name in enumerate(labels):
        if name in names or (not name and index in used):
            stem, first = (name, 2) if name else ("column", index + 1)
            name = next(one for n in count(first) if (one := f"{stem}_{n}") not in taken)
            taken.add(name)
        names.append(name or None)
    return names


def _named(cells: list[Any], names: list[str | None], named: int) -> dict[str, Any]:
    """Cells past the header belong to their own row only."""
    width = max(named, len(cells)) if named else len(names)
    return {name: cell for name, cell in zip_longest(names[:width], cells) if name}
