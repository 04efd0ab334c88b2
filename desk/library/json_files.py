"""Reads JSON and JSON Lines: objects in a list or on lines are a table, the rest is text."""

import json
import math
import re
from typing import Any

from desk.library import limits
from desk.library.content import Content, Table, Unreadable, well_formed
from desk.library.prose import from_lines

_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPED_LETTERS = re.compile(r"\\\\|((?:\\u(?!00[0-7])[0-9a-fA-F]{4})+)")
_LIST_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
_LONGEST_ROW = 4_000
_LISTED_LINES = 5


def read_json(text: str) -> Content:
    try:
        value = _parse(text)
    except ValueError as error:
        if starts_with_object(text):
            return _table_of_lines(text)
        document = from_lines(text, code=True)
        document.notes.append(f"not valid JSON, so it is read as text ({error})")
        return document
    if table := _table_in(value, len(text)):
        return table
    # Escapes such as \u00e9 would hide their words from search.
    plain = _ESCAPED_LETTERS.sub(lambda run: json.loads(f'"{run[1]}"') if run[1] else run[0], text)
    return from_lines(well_formed(plain), code=True)


def read_json_lines(text: str) -> Content:
    is_one_list = _LIST_OF_OBJECTS.match(text) and not re.search(r"\]\n+\[", text)
    return read_json(text) if is_one_list else _table_of_lines(text)


def _table_of_lines(text: str) -> Table:
    limits.check_lines(text)
    table = Table([], [], "text")
    broken = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            value = _parse(line)
        except ValueError:
            broken.append(number)
            continue
        table.rows.append(value if isinstance(value, dict) else {"value": value})
        table.places.append(f"line {number}")
    if broken:
        listed = ", ".join(map(str, broken[:_LISTED_LINES]))
        if not table.rows:
            raise Unreadable(f"not JSON Lines: line {broken[0]} is not a whole JSON value")
        table.notes.append(f"not valid JSON, and left out: line {listed} ({len(broken):,} in all)")
    return table


def starts_with_object(text: str) -> bool:
    try:
        return text.startswith("{") and isinstance(_parse(text.partition("\n")[0]), dict)
    except ValueError:
        return False


def _table_in(value: Any, characters: int) -> Table | None:
    """A list of objects, bare or as the only thing in an object."""
    rows = next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value
    if not isinstance(rows, list) or characters > _LONGEST_ROW * len(rows):
        return None
    limits.check(len(rows), limits.ROWS, "items")
    places = [f"item {number}" for number in range(1, len(rows) + 1)]
    return Table(rows, places, "text") if all(isinstance(row, dict) for row in rows) else None


def _finite(numeral: str) -> float | None:
    number = float(numeral)
    return number if math.isfinite(number) else None


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, strict=False).decode


def _parse(text: str) -> Any:
    try:
        value = _decode(text)
        too_deep = text.count("{") + text.count("[") > limits.NESTING and _is_too_deep(value)
    except RecursionError:
        too_deep = True
    if too_deep:
        raise Unreadable(f"JSON nested over the limit of {limits.NESTING} levels")
    if _ESCAPED_SURROGATE.search(text):
        return _decode(well_formed(json.dumps(value, ensure_ascii=False)))
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.NESTING + 1):
        holders = [one for one in level if isinstance(one, dict | list)]
        level = [
            item for one in holders for item in (one.values() if isinstance(one, dict) else one)
        ]
    return bool(holders)
