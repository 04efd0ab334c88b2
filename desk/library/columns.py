"""Decides what a column holds, from all of its cells. What is ambiguous stays text, with a note."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeVar

from desk.library.dates import ORDERS, read_date
from desk.library.numerals import Numeral, is_code, read_numeral

_MISSING = {"", "-", "--", "–", "—", "?", "n/a", "n.a.", "na", "nan", "null", "none"}
_MISSING |= {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
_BOOLEANS = {"true": True, "false": False}
_STRAY_SHARE = 0.25
_DATE_NAME = re.compile(r"date|datum|fecha|day\b", re.IGNORECASE)
_MAY_BE_DAYS = "holds numbers: if they are a spreadsheet's days, save it as dates"
_SERIAL_DAY = re.compile(r"[345]\d{4}(\.\d+)?")

Parsed = TypeVar("Parsed")


@dataclass
class Conversion:
    values: Mapping[str, Any] = field(default_factory=dict)
    """The typed value of each spelling; any other stays text."""
    note: str = ""


def conversions(rows: Sequence[Mapping[str, Any]], numerals: str) -> dict[str, Conversion]:
    """How to type the text cells of each column. `numerals` is as in `Table`."""
    columns = {name: _Column(cells) for name, cells in _by_column(rows).items()}
    found = {name: column.numerals() for name, column in columns.items() if numerals != "text"}
    numeric = {name: cells for name, cells in found.items() if cells is not None}
    # One column that proves the decimal mark settles it for its neighbours.
    proven = {mark for cells in numeric.values() for mark in _proven_marks(cells.values())}
    assumed = proven or ({"."} if numerals == "point" else set())
    typed = {}
    for name, column in columns.items():
        if name in numeric:
            typed[name] = column.as_numbers(numeric[name], assumed)
            if _DATE_NAME.search(name) and column.may_be_serial_days():
                typed[name].note = _MAY_BE_DAYS
        else:
            typed[name] = column.as_others(booleans=numerals != "text")
    return typed


def settle(readings: Collection[Mapping[str, Any]], choices: Collection[str]) -> str | None:
    """The choice that fits every cell, unless another does too and gives other values."""
    fitting = [choice for choice in choices if all(choice in cell for cell in readings)]
    if len(fitting) == 2 and any(cell[fitting[0]] != cell[fitting[1]] for cell in readings):
        return None
    return fitting[0] if fitting else None


def _by_column(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    cells: dict[str, list[Any]] = {}
    for row in rows:
        for name, cell in row.items():
            if cell is not None:
                cells.setdefault(name, []).append(cell)
    return cells


def _proven_marks(numerals: Collection[Numeral]) -> set[str]:
    return {mark for numeral in numerals if len(numeral.readings) == 1 for mark in numeral.readings}


class _Column:
    def __init__(self, cells: list[Any]) -> None:
        counts = Counter(cell for cell in cells if isinstance(cell, str))
        self._native = [cell for cell in cells if not isinstance(cell, str)]
        self._missing = dict.fromkeys(text for text in counts if text.lower() in _MISSING)
        self._counts = {text: n for text, n in counts.items() if text not in self._missing}
        self._present = sum(self._counts.values()) + len(self._native)

    def numerals(self) -> dict[str, Numeral] | None:
        """The text cells that are numbers, if this is a column of numbers."""
        found = self._read_most(read_numeral)
        is_numeric = self._present and found is not None and not any(map(is_code, self._counts))
        return found if is_numeric else None

    def may_be_serial_days(self) -> bool:
        return all(_SERIAL_DAY.fullmatch(str(cell)) for cell in chain(self._counts, self._native))

    def as_numbers(self, numerals: dict[str, Numeral], assumed: set[str]) -> Conversion:
        units = sorted({numeral.unit for numeral in numerals.values()} - {""})
        if len(units) > 1:
            return Conversion(note=f"mixes {' and '.join(units)}, so it stays text")
        readings = {text: numeral.readings for text, numeral in numerals.items()}
        mark = settle(readings.values(), ".,") or settle(readings.values(), assumed)
        if not mark:
            return _unsettled(readings, "the decimal mark", "Write numbers like 1234.5")
        return self._converted({text: cell[mark] for text, cell in readings.items()}, "a number")

    def as_others(self, *, booleans: bool) -> Conversion:
        if booleans and self._counts and all(text.lower() in _BOOLEANS for text in self._counts):
            return self._converted({text: _BOOLEANS[text.lower()] for text in self._counts}, "")
        if not (readings := self._read_most(read_date)):
            return Conversion()
        if not (order := settle(readings.values(), ORDERS)):
            return _unsettled(readings, "the order of day and month", "Write dates like 2024-01-31")
        return self._converted({text: cell[order] for text, cell in readings.items()}, "a date")

    def _read_most(self, read: Callable[[str], Parsed | None]) -> dict[str, Parsed] | None:
        """The cells that `read` accepts; None if it refuses too many."""
        found = {}
        allowance = self._present * _STRAY_SHARE
        for text, count in self._counts.items():
            if parsed := read(text):
                found[text] = parsed
            elif (allowance := allowance - count) < 0:
                return None
        return found

    def _converted(self, values: dict[str, Any], noun: str) -> Conversion:
        strays = [text for text in self._counts if text not in values]
        note = f"keeps as text what is not {noun}, such as {strays[0][:40]!r}" if strays else ""
        return Conversion(values | self._missing, note)


def _unsettled(readings: Mapping[str, Mapping[str, Any]], what: str, advice: str) -> Conversion:
    telling = (
        text for text, cell in readings.items() if len({*cell.values()}) > 1 or len(cell) < 2
    )
    return Conversion(
        note=f"stays text: {what} is ambiguous in values like {next(telling)!r}. {advice}"
    )
