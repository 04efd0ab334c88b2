"""Finds the table in a grid of cells: past titles and empty rows, and short of totals."""

import re
import statistics
from collections.abc import Iterable, Sequence
from itertools import count, zip_longest
from typing import Any, NamedTuple

from desk.library import limits
from desk.library.content import Table, Unreadable
from desk.library.dates import read_date
from desk.library.numerals import read_numeral
from desk.library.prose import within

_MOST_TITLES = 12
_SAMPLED_ROWS = 200
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totale?s?|totaal|sum|summe|gesamt|gesamtsumme|合計|合计) ?:?",
    re.IGNORECASE,
)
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
    notes += _drop_footers(body, len(header))
    if not has_header:
        notes.append("no header row was found, so the columns are numbered")
    names = _names(header, body)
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
    if len(kept) > limits.COLUMNS:
        raise Unreadable(f"row {number} is over the limit of {limits.COLUMNS:,} columns")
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
        return (top - 1, True) if top and could_head(sample[top - 1]) else (top, False)
    return 0, not _is_data(sample[0], sample[1:])


def _stands_apart(row: _Row, below: list[_Row]) -> bool:
    """A title as wide as the table: a gap follows it, and then a row that is plainly a header."""
    if len(below) < 2 or below[0].number == row.number + 1:
        return False
    labels = not any(map(_kind, below[0].filled)) and len(below[0].cells) >= len(row.cells)
    return labels and any(map(_kind, below[1].filled))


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
        return not counts_up and any(_kind(cell) == _kind(under) for cell, under in values)
    return row.cells[0] is not None and sum(cells[0] == row.cells[0] for cells in others) > 2


def _kind(cell: Any) -> str:
    if isinstance(cell, str):
        return "number" if read_numeral(cell) else "date" if read_date(cell) else ""
    return "" if cell is None else "number"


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
    width = max(len(header), max((len(row.cells) for row in body), default=0))
    labels = header + [None] * (width - len(header))
    unnamed = [index for index, label in enumerate(labels) if label is None]
    used = {i for row in body for i in unnamed if i < len(row.cells) and row.cells[i] is not None}
    given = [None if label is None else " ".join(str(label).split()) for label in labels]
    names: list[str | None] = []
    for index, name in enumerate(given):
        if index in used or (name and name in names):
            stem, first = (name, 2) if name else ("column", index + 1)
            free = (f"{stem}_{number}" for number in count(first))
            name = next(one for one in free if one not in names and one not in given)
        names.append(name)
    return names


def _named(cells: list[Any], names: list[str | None], named: int) -> dict[str, Any]:
    """Cells past the header belong to their own row only."""
    width = max(named, len(cells)) if named else len(names)
    return {name: cell for name, cell in zip_longest(names[:width], cells) if name}
