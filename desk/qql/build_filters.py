"""Builds filters."""

from typing import Any

from lark import Token, v_args

from desk.qql import ast
from desk.qql.build_values import ValueBuilder, is_number, members
from desk.qql.errors import Invalid
from desk.qql.tree import all_of, transform

_SIGNS = {"≠": "!=", "≤": "<=", "≥": ">="}
_DIALECT_SIGNS = {"==": "=", "<>": "!="}


def geo_point(value: object) -> ast.GeoPoint:
    lat, lon = members(value, "lat", "lon")
    if not (is_number(lat) and is_number(lon) and abs(lat) <= 90 and abs(lon) <= 180):
        raise Invalid("expected a latitude from -90 to 90 and a longitude from -180 to 180")
    return ast.GeoPoint(float(lat), float(lon))


def _ring(value: object) -> tuple[ast.GeoPoint, ...]:
    if not isinstance(value, list) or len(value) < 3:
        raise Invalid("expected a ring of three points or more", topic="GEO_POLYGON")
    return tuple(map(geo_point, value))


def _negated_if(negative: object, filter: ast.Filter) -> ast.Filter:
    return ast.Not(filter) if negative else filter


def _check_ordered(*values: object) -> None:
    if any(value is None or isinstance(value, bool) for value in values):
        raise Invalid("expected a number or a quoted date to compare with")


@v_args(inline=True)
class FilterBuilder(ValueBuilder):
    def lone_filter(self, filter: ast.Filter) -> ast.Filter:
        return filter

    def condition(self, *operands: ast.Filter) -> ast.Or:
        groups = (each.operands if isinstance(each, ast.Or) else (each,) for each in operands)
        return ast.Or(tuple(operand for group in groups for operand in group))

    def conjunction(self, *operands: ast.Filter) -> ast.Filter | None:
        return all_of(*operands)

    def negated(self, operand: ast.Filter) -> ast.Not:
        return ast.Not(operand)

    def comparison(self, token: Token) -> str:
        sign = str(token)
        if sign in _DIALECT_SIGNS:
            self.dialect(sign)
        return (_SIGNS | _DIALECT_SIGNS).get(sign, sign)

    def id_compared(self, op: str, id: ast.PointId) -> ast.Filter:
        if op not in ("=", "!="):
            raise Invalid("expected =, != or IN after id; a table's column of that name is row_id")
        return _negated_if(op == "!=", ast.HasId((id,)))

    def id_among(self, negative: str | None, ids: tuple[ast.PointId, ...]) -> ast.Filter:
        return _negated_if(negative, ast.HasId(ids))

    def compared(self, field: str, op: Any, value: Any) -> ast.Filter:
        if op in ("=", "!="):
            equal = ast.IsNull(field) if value is None else ast.Compare(field, "=", value)
            return _negated_if(op == "!=", equal)
        _check_ordered(value)
        return ast.Compare(field, op, value)

    def between(self, field: str, negative: str | None, low: Any, high: Any) -> ast.Filter:
        if negative:
            self.dialect("NOT BETWEEN")
        _check_ordered(low, high)
        return _negated_if(negative, ast.Between(field, low, high))

    def among(self, field: str, negative: str | None, values: tuple[Any, ...]) -> ast.Filter:
        return _negated_if(negative, self.match_any(field, values))

    def match_any(self, field: str, values: tuple[Any, ...]) -> ast.In:
        if not values or not all(isinstance(value, str | int | float) for value in values):
            problem = "expected strings, numbers or booleans in the list; for null, use IS NULL"
            raise Invalid(problem, topic="IN")
        return ast.In(field, values)

    def absent(self, field: str, negative: str | None, absence: str) -> ast.Filter:
        return _negated_if(negative, ast.IsNull(field) if absence == "null" else ast.IsEmpty(field))

    def match_words(self, field: str, text: str) -> ast.MatchText:
        return ast.MatchText(field, text)

    def match_phrase(self, field: str, text: str) -> ast.MatchText:
        return ast.MatchText(field, text, phrase=True)

    def values_count(self, field: str, op: Any, count: int) -> ast.Filter:
        return _negated_if(op == "!=", ast.ValuesCount(field, op.removeprefix("!"), count))

    def geo_box(self, field: str, box: dict[str, Any]) -> ast.GeoBox:
        top_left, bottom_right = members(box, "top_left", "bottom_right")
        return ast.GeoBox(field, geo_point(top_left), geo_point(bottom_right))

    def geo_radius(self, field: str, circle: dict[str, Any]) -> ast.GeoRadius:
        center, radius = members(circle, "center", "radius")
        if not (is_number(radius) and radius > 0):
            raise Invalid("expected a radius in metres, above 0", topic="GEO_RADIUS")
        return ast.GeoRadius(field, geo_point(center), float(radius))

    def geo_polygon(self, field: str, polygon: dict[str, Any]) -> ast.GeoPolygon:
        exterior, interiors = members(polygon, "exterior", optional="interiors")
        if not isinstance(interiors, list | None):
            raise Invalid("expected a list of rings as the interiors", topic="GEO_POLYGON")
        return ast.GeoPolygon(field, _ring(exterior), tuple(map(_ring, interiors or ())))

    def nested(self, field: str, filter: ast.Filter) -> ast.Nested:
        # A nested object is not a record, so its `id` is a field like any other.
        def id_as_field(node: ast.Node) -> ast.Node:
            return ast.In("id", node.ids) if isinstance(node, ast.HasId) else node

        return ast.Nested(field, transform(filter, id_as_field))

    def has_vector(self, name: str) -> ast.HasVector:
        return ast.HasVector(name)
