"""Writes a computed value as a person would."""

from decimal import Decimal
from typing import Any


def in_words(value: Any) -> str:
    """
    >>> in_words([0.1 + 0.2, 42.0, "Nemo"])
    '0.3, 42, Nemo'
    >>> in_words([["ERROR", 13], ["WARN", 2]])
    'ERROR: 13, WARN: 2'
    """
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return _without_noise(value)
        case [] | {} if not value:
            return "none"
        case dict():
            return _pairs(list(value.items()))
        case list() if all(_is_labelled(item) for item in value):
            return _pairs(value)
        case list():
            return _separator(value).join(map(in_words, value))
    return str(value)


def _without_noise(number: float) -> str:
    # A long sum blurs the last three or four of a float's digits. A large one needs them for cents.
    digits = 12 if abs(number) < 1e9 else 15
    if number.is_integer() and abs(number) <= 2**53:
        return str(int(number))
    rounded = Decimal(f"{number:.{digits}g}")
    return f"{rounded:f}" if 1e-9 < abs(number) < 1e21 else f"{rounded:g}"


def _is_labelled(item: Any) -> bool:
    """Whether `item` is like one of `Counter.most_common()`."""
    return isinstance(item, list) and len(item) == 2 and not isinstance(item[1], str)


def _pairs(pairs: list[Any]) -> str:
    separator = _separator([value for _, value in pairs])
    return separator.join(f"{in_words(label)}: {in_words(value)}" for label, value in pairs)


def _separator(items: list[Any]) -> str:
    return "; " if any(isinstance(item, list | dict) for item in items) else ", "
