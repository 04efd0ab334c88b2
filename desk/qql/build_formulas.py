"""Builds the expressions of FORMULA and BOOST."""

import datetime
from typing import Any

from lark import v_args

from desk.qql import ast
from desk.qql.build_filters import FilterBuilder, geo_point
from desk.qql.errors import Invalid, one_of

_ARITY = {"abs": 1, "sqrt": 1, "log": 1, "ln": 1, "exp": 1, "pow": 2, "now": 0}
_DECAYS = {"exp_decay": "exp", "gauss_decay": "gauss", "lin_decay": "lin"}
_DECAY_PARAMETERS = ("x", "target", "scale", "midpoint")

Argument = tuple[str | None, ast.Expression]


def _decay(shape: Any, arguments: tuple[Argument, ...]) -> ast.Decay:
    given: dict[str, ast.Expression] = {}
    positions = iter(_DECAY_PARAMETERS)
    for label, value in arguments:
        name = label.lower() if label else next(positions, "")
        name = "midpoint" if name == "decay" else name
        if name not in _DECAY_PARAMETERS or name in given:
            raise Invalid(
                "expected x, TARGET, SCALE and MIDPOINT, each at most once", topic="DECAY"
            )
        given[name] = value
    if "x" not in given:
        raise Invalid("expected the value that decays as the first argument", topic="DECAY")
    scale = _constant(given.get("scale"), "a SCALE above 0", below=float("inf"))
    midpoint = _constant(given.get("midpoint"), "a MIDPOINT between 0 and 1", below=1)
    return ast.Decay(shape, given["x"], given.get("target"), scale, midpoint)


def _constant(value: ast.Expression | None, wanted: str, below: float) -> float | None:
    if value is None:
        return None
    if not (isinstance(value, ast.Number) and 0 < value.value < below):
        raise Invalid(f"expected {wanted}, as a plain number", topic="DECAY")
    return value.value


@v_args(inline=True)
class FormulaBuilder(FilterBuilder):
    def formula(self, expression: ast.Expression, defaults: dict[str, Any] | None) -> ast.Formula:
        return ast.Formula(expression, defaults or {})

    def arithmetic(self, left: ast.Expression, op: Any, right: ast.Expression) -> ast.Arithmetic:
        return ast.Arithmetic(op, left, right)

    def times(self, left: ast.Expression, right: ast.Expression) -> ast.Arithmetic:
        return ast.Arithmetic("*", left, right)

    def divided(
        self, left: ast.Expression, right: ast.Expression, by_zero: float | None
    ) -> ast.Arithmetic:
        return ast.Arithmetic("/", left, right, by_zero)

    def minus(self, operand: ast.Expression) -> ast.Expression:
        if isinstance(operand, ast.Number):
            return ast.Number(-operand.value)
        return ast.Call("neg", (operand,))

    def constant(self, number: float) -> ast.Number:
        return ast.Number(float(number))

    def variable(self, name: str, index: list[Any] | None) -> ast.Expression:
        is_score = name == "score" or name.lower() == "$score"
        if index is None:
            return ast.Score() if is_score else ast.Variable(name)
        self.dialect("$score[n]")
        if not (is_score and len(index) == 1):
            raise Invalid("expected an index only in $score[n], where n counts prefetches from 0")
        return ast.Score(int(self.natural(index[0])))

    def quoted_variable(self, name: str) -> ast.Variable:
        self.dialect("quoted names in formulas")
        if _is_date(name):
            raise Invalid("expected a date to be written as DATETIME('...')", topic="DATETIME")
        return ast.Variable(name)

    def argument(self, label: str | None, value: ast.Expression) -> Argument:
        return label, value

    def call(self, name: str, arguments: tuple[Argument, ...] | None) -> ast.Expression:
        function: Any = name.lower()
        if function in _DECAYS:
            return _decay(_DECAYS[function], arguments or ())
        if function not in _ARITY:
            known = [*_ARITY, *_DECAYS, "datetime", "datetime_key", "geo_distance", "match"]
            raise Invalid(f"expected {one_of(map(str.upper, known))}, found {name[:40]!r}")
        if [label for label, _ in arguments or ()] != [None] * _ARITY[function]:
            raise Invalid(f"expected {name.upper()}({', '.join('xy'[: _ARITY[function]])})")
        if not arguments:
            self.dialect("NOW()")
            return ast.Datetime("now")
        return ast.Call(function, tuple(value for _, value in arguments))

    def datetime(self, text: str) -> ast.Datetime:
        if text != "now" and not _is_date(text):
            raise Invalid(f"expected an ISO date or time, or 'now', found {text[:40]!r}")
        return ast.Datetime(text)

    def datetime_key(self, field: str) -> ast.DatetimeKey:
        return ast.DatetimeKey(field)

    def origin(self, first: Any, lon: float | None = None) -> ast.GeoPoint:
        return geo_point(first if lon is None else {"lat": first, "lon": lon})

    def geo_distance(self, origin: ast.GeoPoint, field: str) -> ast.GeoDistance:
        return ast.GeoDistance(origin, field)

    def match_score(self, field: str, wanted: Any) -> ast.Case:
        values = tuple(wanted) if isinstance(wanted, list) else (wanted,)
        return ast.Case(self.match_any(field, values), ast.Number(1.0), ast.Number(0.0))

    def branches(
        self, condition: ast.Filter, then: ast.Expression, otherwise: ast.Expression
    ) -> ast.Case:
        return ast.Case(condition, then, otherwise)

    def further_branches(self, case: ast.Case) -> ast.Case:
        self.dialect("a second WHEN")
        return case


def _is_date(text: str) -> bool:
    try:
        datetime.datetime.fromisoformat(text)
    except ValueError:
        return False
    return True
