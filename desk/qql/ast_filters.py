"""The base of the syntax tree, and its filters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Scalar: TypeAlias = str | int | float | bool
PointId: TypeAlias = int | str
Options: TypeAlias = dict[str, Any]
"""JSON values by lower-case key."""


class Node:
    """The base of every node; `desk.qql.walk` and `desk.qql.transform` visit them."""


# Filters. `!=`, NOT IN, IS NOT NULL and IS NOT EMPTY are a Not around the positive node.


@dataclass(frozen=True)
class And(Node):
    operands: tuple[Filter, ...]


@dataclass(frozen=True)
class Or(Node):
    operands: tuple[Filter, ...]


@dataclass(frozen=True)
class Not(Node):
    operand: Filter


@dataclass(frozen=True)
class Compare(Node):
    field: str
    op: Literal["=", "<", "<=", ">", ">="]
    value: Scalar


@dataclass(frozen=True)
class Between(Node):
    field: str
    low: Scalar
    high: Scalar


@dataclass(frozen=True)
class In(Node):
    """IN and MATCH ANY."""

    field: str
    values: tuple[Scalar, ...]


@dataclass(frozen=True)
class HasId(Node):
    """`id = ...` and `id IN (...)`."""

    ids: tuple[PointId, ...]


@dataclass(frozen=True)
class IsNull(Node):
    field: str


@dataclass(frozen=True)
class IsEmpty(Node):
    field: str


@dataclass(frozen=True)
class MatchText(Node):
    field: str
    text: str
    phrase: bool = False


@dataclass(frozen=True)
class ValuesCount(Node):
    field: str
    op: Literal["=", "<", "<=", ">", ">="]
    count: int


@dataclass(frozen=True)
class Nested(Node):
    """One object of the list at `field` satisfies `filter`, whose fields are relative to it."""

    field: str
    filter: Filter


@dataclass(frozen=True)
class HasVector(Node):
    name: str


@dataclass(frozen=True)
class GeoPoint(Node):
    lat: float
    lon: float


@dataclass(frozen=True)
class GeoBox(Node):
    field: str
    top_left: GeoPoint
    bottom_right: GeoPoint


@dataclass(frozen=True)
class GeoRadius(Node):
    field: str
    center: GeoPoint
    radius: float


@dataclass(frozen=True)
class GeoPolygon(Node):
    field: str
    exterior: tuple[GeoPoint, ...]
    interiors: tuple[tuple[GeoPoint, ...], ...] = ()


@dataclass(frozen=True)
class Injected(Node):
    """What a policy added. Like Excludes and Within, no text parses to it."""

    filter: Filter


@dataclass(frozen=True)
class Excludes(Node):
    """A deny-list: the field exists, and none of its values matches in any letter case."""

    field: str
    values: tuple[Scalar, ...]


@dataclass(frozen=True)
class Within(Node):
    """The record's source is one of these absolute paths, folders or globs."""

    patterns: tuple[str, ...]


Filter: TypeAlias = (
    And | Or | Not | Compare | Between | In | HasId | IsNull | IsEmpty | MatchText | ValuesCount
    | Nested | HasVector | GeoBox | GeoRadius | GeoPolygon | Injected | Excludes | Within
)  # fmt: skip
