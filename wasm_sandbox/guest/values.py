"""Turns what code computed into data that JSON can carry to the host."""

import dataclasses
import datetime
import enum
import json
import math
import re
from collections.abc import ItemsView, Iterable, KeysView, Mapping, Sequence, ValuesView
from decimal import Decimal
from fractions import Fraction
from typing import Any

DEEPEST = 30
_CONTAINERS = (dict, Sequence, KeysView, ValuesView, ItemsView)
_LARGEST_INTEGER_BITS = 14_000  # Python refuses to write more than 4,300 digits.


def plain(value: object, limit: int, subject: str, *, data_only: bool = False) -> Any:
    """`value` as lists, dicts and scalars, or a ValueError if that takes over `limit` characters.

    With `data_only`, whatever reading might use up or fetch, such as an iterator, is refused too.
    """
    return _Converter(limit, subject, data_only).convert(value, 0)


def to_json(data: object) -> str:
    return encodable(json.dumps(data, ensure_ascii=False))


def encodable(text: str) -> str:
    """Replaces lone surrogates, which cannot cross to the host."""
    return text if text.isascii() else text.encode(errors="replace").decode()


class _Converter:
    def __init__(self, limit: int, subject: str, data_only: bool) -> None:
        self._limit = self._left = limit
        self._subject = subject
        self._data_only = data_only

    def convert(self, value: Any, depth: int) -> Any:
        value = _simpler(value)
        self._left -= len(value) + 1 if isinstance(value, str) else 4
        if self._left < 0:
            raise ValueError(f"{self._subject} is over the limit of {self._limit:,} characters.")
        if depth > DEEPEST:
            raise ValueError(f"{self._subject} is nested more than {DEEPEST} deep.")
        if isinstance(value, int) and value.bit_length() > _LARGEST_INTEGER_BITS:
            raise ValueError(f"{self._subject} holds a number with too many digits.")
        if value is None or isinstance(value, str | int | float):
            return value
        if self._data_only and not isinstance(value, _CONTAINERS):
            raise ValueError(f"{self._subject} is not data.")
        if isinstance(value, Mapping):
            return {self._key(key, depth): self.convert(value[key], depth + 1) for key in value}
        if isinstance(value, Iterable):
            return [self.convert(item, depth + 1) for item in value]
        return self.convert(str(value), depth)

    def _key(self, key: object, depth: int) -> str:
        converted = self.convert(key, depth + 1)
        return ", ".join(map(str, converted)) if isinstance(converted, list) else str(converted)


def _simpler(value: Any) -> Any:
    match value:
        case enum.Enum():
            return value.name
        case float() if not math.isfinite(value):
            return str(value)
        case Decimal() | Fraction():
            return _number(value)
        case datetime.date() | datetime.time() | datetime.timedelta():
            return str(value)
        case bytes() | bytearray():
            return value.decode(errors="replace")
        case re.Match():
            return value[0]
        case re.Pattern():
            return value.pattern
        case set() | frozenset():
            return _in_order(value)
        case _ if dataclasses.is_dataclass(type(value)):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value


def _number(value: Decimal | Fraction) -> int | float | str:
    """A Decimal that a float would change keeps its digits, as text."""
    if isinstance(value, Fraction):
        return int(value) if value.denominator == 1 else float(value)
    exact = value.is_finite() and Decimal(repr(float(value))) == value
    return float(value) if exact else str(value)


def _in_order(items: Iterable[Any]) -> list[Any]:
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=repr)
