"""Builds values and gathers clauses. Each method is named after its rule in qql.lark."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from lark import Token, Transformer, v_args

from desk.qql import ast
from desk.qql.errors import Invalid
from desk.qql.limits import MAX_INTEGER
from desk.qql.literals import unquote

_LARGEST_FLOAT32 = 3.4028235e38


class Clause(NamedTuple):
    name: str
    value: Any
    offset: int


_KEYWORDS = {
    "collection": "FROM",
    "filter": "WHERE",
    "threshold": "SCORE THRESHOLD",
    "group": "GROUP BY",
    "payload": "WITH PAYLOAD",
    "vectors": "WITH VECTOR",
    "lookup": "LOOKUP FROM",
    "exact": "WITH (exact = ...)",
    "embeddings": "USING",
    "field": "ON FIELD",
}


def keyword(clause: str) -> str:
    return _KEYWORDS.get(clause, clause.upper())


def by_name(clauses: Iterable[Clause]) -> dict[str, Any]:
    """The value of each clause, none of which may be repeated."""
    values = {}
    for name, value, offset in clauses:
        if name in values:
            raise Invalid(f"expected one {keyword(name)}, found a second", offset=offset)
        values[name] = value
    return values


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def is_natural(value: object) -> bool:
    return type(value) is int and value >= 0


def members(value: object, *required: str, optional: str = "") -> list[Any]:
    """The values of an object that has just these keys, in any order and letter case."""
    found = {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
    if set(found) - {optional} != set(required):
        raise Invalid("expected {" + ", ".join(f"{key}: ..." for key in required) + "}")
    return [found[key] for key in required] + ([found.get(optional)] if optional else [])


def to_vector(value: object) -> ast.Vector:
    if isinstance(value, dict):
        indices, values = members(value, "indices", "values")
        numbers = _components(values)
        matched = isinstance(indices, list) and len(indices) == len(numbers)
        if not (matched and all(map(is_natural, indices))):
            raise Invalid("expected one index, a whole number from 0, for each value of the vector")
        return ast.SparseVector(tuple(indices), numbers)
    if isinstance(value, list) and value and isinstance(value[0], list):
        return ast.MultiVector(tuple(map(_components, value)))
    return ast.DenseVector(_components(value))


def _components(value: object) -> tuple[float, ...]:
    if not (isinstance(value, list) and value and all(map(is_number, value))):
        raise Invalid("expected a vector: a list of numbers", topic="VECTOR")
    if max(map(abs, value)) > _LARGEST_FLOAT32:
        raise Invalid("expected numbers that fit 32-bit floats in the vector", topic="VECTOR")
    return tuple(map(float, value))


def _to_number(digits: str) -> int | float:
    number = float(digits)
    if any(mark in digits for mark in ".eE"):
        if math.isfinite(number):
            return number
    elif len(digits) < 100 and abs(int(digits)) <= MAX_INTEGER:
        return int(digits)
    raise Invalid(f"expected a number that fits 64 bits, found {digits.strip()[:40]}")


@v_args(inline=True)
class ValueBuilder(Transformer[Token, Any]):
    def __init__(self, strict: bool) -> None:
        super().__init__()
        self.strict = strict

    def dialect(self, feature: str, offset: int | None = None) -> None:
        """Marks what only the default, wider dialect has."""
        if self.strict:
            raise Invalid(f"expected QQL v1, which does not have {feature}", offset=offset)

    def gather(self, clauses: Sequence[Clause], order: Sequence[str]) -> dict[str, Any]:
        """The clauses by name; `order` is those of QQL v1, as it wants them."""
        values = by_name(clauses)
        remaining = iter(order)
        for name, _, offset in clauses if self.strict else ():
            if name not in remaining:
                allowed = ", ".join(map(keyword, order))
                self.dialect(f"{keyword(name)} here (its order is {allowed})", offset)
        return values

    def __default__(self, data: str, children: list[Any], meta: Any) -> Clause:
        if not children and data == "payload":
            self.dialect("WITH PAYLOAD on its own", meta.start_pos)
        return Clause(str(data), children[0] if children else True, meta.start_pos)

    def NAME(self, token: Token) -> str:
        if not token.isascii():
            self.dialect("unquoted names outside ASCII")
        return str(token)

    def STRING(self, token: Token) -> str:
        return unquote(str(token))

    def NUMBER(self, token: Token) -> int | float:
        return _to_number(token)

    def NUMBERS(self, token: Token) -> list[int | float]:
        return [_to_number(digits) for digits in token[1:-1].split(",")]

    def many(self, *items: Any) -> tuple[Any, ...]:
        return items

    def word(self, token: Token) -> str:
        return token.lower()

    def kind(self, token: Token) -> str:
        return token.lower().removesuffix("vector")

    def boolean(self, token: Token) -> bool:
        return token.lower() == "true"

    def null(self) -> None:
        return None

    def number(self, number: float) -> float:
        return number

    def negative_number(self, number: float) -> float:
        return -number

    def natural(self, number: float) -> float:
        if not is_natural(number):
            raise Invalid(f"expected a whole number from 0, found {number}")
        return number

    def positive(self, number: float) -> float:
        if not (is_natural(number) and number):
            raise Invalid(f"expected a whole number from 1, found {number}")
        return number

    def array(self, items: Sequence[Any] | None) -> list[Any]:
        return list(items or ())

    def member(self, key: str, value: Any) -> tuple[str, Any]:
        return key, value

    def assignments(self, pairs: Sequence[tuple[str, Any]] | None) -> dict[str, Any]:
        seen = set()
        for key, _ in pairs or ():
            if key.lower() in seen:
                raise Invalid(f"expected each key once, found {key[:40]!r} twice")
            seen.add(key.lower())
        return dict(pairs or ())

    def object(self, pairs: Sequence[tuple[str, Any]] | None) -> dict[str, Any]:
        return self.assignments(pairs)

    def options(self, assigned: dict[str, Any]) -> ast.Options:
        return {key.lower(): value for key, value in assigned.items()}

    def vector(self, value: Any) -> ast.Vector:
        return to_vector(value)
