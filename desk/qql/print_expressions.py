"""Writes filters and formulas as QQL, with only the brackets that they need."""

from collections.abc import Iterable
from dataclasses import asdict

from desk.qql import ast
from desk.qql.literals import quote, spell_name, spell_value

_OR, _AND, _NOT = range(3)
_SUM, _PRODUCT, _ATOM = range(3)


def listed(items: Iterable[str]) -> str:
    return f"({', '.join(items)})"


def _field(name: str) -> str:
    return spell_name(name, "id")


def _values(values: Iterable[object]) -> str:
    return listed(map(spell_value, values))


def print_filter(filter: ast.Filter, inside: int = _OR) -> str:
    match filter:
        case ast.Injected(inner):
            return print_filter(inner, inside)
        case ast.Excludes(field, values):
            absent, denied = ast.IsEmpty(field), ast.In(field, values)
            return print_filter(ast.And((ast.Not(absent), ast.Not(denied))), inside)
        case ast.Or(operands):
            text = " OR ".join(print_filter(operand, _OR) for operand in operands)
            return f"({text})" if inside > _OR else text
        case ast.And(operands):
            text = " AND ".join(print_filter(operand, _AND) for operand in operands)
            return f"({text})" if inside > _AND else text
        case ast.Not(operand):
            return _predicate(operand, negated=True) or f"NOT {print_filter(operand, _NOT)}"
    return _predicate(filter, negated=False) or _other_predicate(filter)


def _predicate(filter: ast.Filter, negated: bool) -> str | None:
    """The predicates that have a negative spelling of their own."""
    equals, not_ = ("!=", "NOT ") if negated else ("=", "")
    match filter:
        case ast.Compare(field, "=", value):
            return f"{_field(field)} {equals} {spell_value(value)}"
        case ast.In(field, values):
            return f"{_field(field)} {not_}IN {_values(values)}"
        case ast.HasId((id,)):
            return f"id {equals} {spell_value(id)}"
        case ast.HasId(ids):
            return f"id {not_}IN {_values(ids)}"
        case ast.IsNull(field):
            return f"{_field(field)} IS {not_}NULL"
        case ast.IsEmpty(field):
            return f"{_field(field)} IS {not_}EMPTY"
    return None


def _other_predicate(filter: ast.Filter) -> str:
    match filter:
        case ast.Compare(field, op, value):
            return f"{_field(field)} {op} {spell_value(value)}"
        case ast.Between(field, low, high):
            return f"{_field(field)} BETWEEN {spell_value(low)} AND {spell_value(high)}"
        case ast.MatchText(field, text, phrase):
            return f"{_field(field)} MATCH {'PHRASE ' * phrase}{quote(text)}"
        case ast.ValuesCount(field, op, count):
            return f"{_field(field)} VALUES_COUNT {op} {count}"
        case ast.Nested(field, inner):
            return f"NESTED({quote(field)}, {print_filter(inner)})"
        case ast.HasVector(name):
            return f"HAS_VECTOR {spell_name(name)}"
        case ast.Within(patterns):
            return f"source WITHIN {_values(patterns)}"
        case ast.GeoBox() | ast.GeoRadius() | ast.GeoPolygon():
            keyword = {ast.GeoBox: "BBOX", ast.GeoRadius: "RADIUS", ast.GeoPolygon: "POLYGON"}
            shape = {key: part for key, part in asdict(filter).items() if key != "field" and part}
            return f"{_field(filter.field)} GEO_{keyword[type(filter)]} {spell_value(shape)}"
    raise TypeError(f"Not a filter: {filter!r}")


def print_expression(expression: ast.Expression, inside: int = _SUM) -> str:
    match expression:
        case ast.Arithmetic(op, left, right, by_zero):
            level = _SUM if op in "+-" else _PRODUCT
            text = f"{print_expression(left, level)} {op} {print_expression(right, level + 1)}"
            text += "" if by_zero is None else f" [DEFAULT = {spell_value(by_zero)}]"
            return f"({text})" if inside > level else text
        case ast.Call("neg", (operand,)):
            # The space keeps two minus signs from starting a comment.
            return f"- {print_expression(operand, _ATOM)}"
        case ast.Call(function, arguments):
            return function.upper() + listed(map(print_expression, arguments))
        case ast.Decay():
            return _decay(expression)
        case ast.Case(condition, then, otherwise):
            outcomes = f"THEN {print_expression(then)} ELSE {print_expression(otherwise)}"
            return f"CASE WHEN {print_filter(condition)} {outcomes} END"
    return _operand(expression)


def _decay(decay: ast.Decay) -> str:
    arguments = [print_expression(decay.x)]
    if decay.target is not None:
        arguments.append(f"TARGET = {print_expression(decay.target)}")
    constants = {"SCALE": decay.scale, "MIDPOINT": decay.midpoint}
    arguments += [f"{name} = {value!r}" for name, value in constants.items() if value is not None]
    return f"{decay.shape.upper()}_DECAY{listed(arguments)}"


def _operand(expression: ast.Expression) -> str:
    match expression:
        case ast.Number(value):
            return spell_value(value)
        case ast.Score(prefetch):
            return f"$score[{prefetch}]" if prefetch else "$score"
        case ast.Variable(field):
            return quote(field, '"') if field.startswith("$") else spell_name(field, "score")
        case ast.GeoDistance(origin, field):
            return f"GEO_DISTANCE({origin.lat!r}, {origin.lon!r}, {spell_name(field)})"
        case ast.Datetime(text):
            return f"DATETIME({quote(text)})"
        case ast.DatetimeKey(field):
            return f"DATETIME_KEY({quote(field)})"
    raise TypeError(f"Not an expression: {expression!r}")
