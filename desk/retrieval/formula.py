"""Scores records by a formula over their payloads and their scores in the prefetches."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from desk.errors import DeskError
from desk.qql import ast
from desk.qql.tree import walk
from desk.retrieval.filters import Records
from desk.retrieval.fusion import by_score
from desk.retrieval.ranking import Hit
from desk.retrieval.snapshot import Snapshot
from desk.retrieval.store import Record
from desk.retrieval.values import as_time, items_at, metres_between, places_at

_FUNCTIONS: dict[str, Callable[..., float]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "neg": operator.neg, "abs": abs, "sqrt": math.sqrt, "log": math.log10, "ln": math.log,
    "exp": math.exp, "pow": math.pow,
}  # fmt: skip

# Of the distance from the target, in scales: each is 1 at 0, and the midpoint at 1.
_DECAYS: dict[str, Callable[[float, float], float]] = {
    "exp": lambda distance, midpoint: math.pow(midpoint, distance),
    "gauss": lambda distance, midpoint: math.pow(midpoint, distance * distance),
    "lin": lambda distance, midpoint: max(0.0, 1 - (1 - midpoint) * distance),
}


def scored_by(
    formula: ast.Formula,
    records: Iterable[int],
    prefetched: Sequence[list[Hit]],
    snapshot: Snapshot,
) -> list[Hit]:
    """The records, best first; equal scores stay in the order given."""
    ordered = list(records)
    cases = {
        id(node): snapshot.filters.matching(node.condition, Records(ordered))
        for node in walk(formula.expression)
        if isinstance(node, ast.Case)
    }
    evaluator = _Evaluator(formula.defaults, [dict(hits) for hits in prefetched], cases)
    found = snapshot.store.each(ordered)
    return by_score((r.number, evaluator.score(formula.expression, r)) for r in found)


class _Evaluator:
    def __init__(
        self,
        defaults: dict[str, Any],
        scores: list[dict[int, float | None]],
        cases: dict[int, Records],
    ) -> None:
        self._defaults = defaults
        self._scores = scores
        self._cases = cases
        self._now = datetime.now(UTC)

    def score(self, expression: ast.Expression, record: Record) -> float:
        try:
            score = self._value(expression, record)
        except (ArithmeticError, ValueError):
            score = math.nan
        if not math.isfinite(score):
            raise DeskError(
                "bad_formula",
                f"The formula has no finite value for record {record.id!r}. Guard a division with "
                "a / b [DEFAULT = 0], and a logarithm or root with CASE WHEN x > 0 THEN ... END.",
            )
        return score

    def _value(self, node: ast.Expression, record: Record) -> float:
        match node:
            case ast.Arithmetic():
                left, right = self._value(node.left, record), self._value(node.right, record)
                if node.op == "/" and right == 0 and node.by_zero is not None:
                    return node.by_zero
                return _FUNCTIONS[node.op](left, right)
            case ast.Call():
                return _FUNCTIONS[node.function](*(self._value(a, record) for a in node.arguments))
            case ast.Case():
                holds = record.number in self._cases[id(node)]
                return self._value(node.then if holds else node.otherwise, record)
            case ast.Decay():
                target = self._value(node.target, record) if node.target else 0.0
                distance = abs(self._value(node.x, record) - target) / (node.scale or 1.0)
                return _DECAYS[node.shape](distance, node.midpoint or 0.5)
        return self._term(node, record)

    def _term(self, node: ast.Expression, record: Record) -> float:
        match node:
            case ast.Number():
                return float(node.value)
            case ast.Score():
                return self._prefetch_score(node.prefetch, record)
            case ast.Datetime(text):
                return self._now.timestamp() if text == "now" else _number(text, repr(text))
            case ast.GeoDistance(origin, field):
                places = places_at(record.payload, field) or places_at(self._defaults, field)
                if not places:
                    raise _missing(field, record, "{lat: 0, lon: 0}")
                return min(metres_between(origin, place) for place in places)
            case ast.Variable(field) | ast.DatetimeKey(field):
                for value in (*items_at(record.payload, field), *items_at(self._defaults, field)):
                    return _number(value, f"{field} in record {record.id!r}")
                raise _missing(field, record, "0")
        raise TypeError(node)

    def _prefetch_score(self, prefetch: int, record: Record) -> float:
        if prefetch < len(self._scores) and record.number in self._scores[prefetch]:
            return self._scores[prefetch][record.number] or 0.0
        names = [f"$score[{prefetch}]", f"score[{prefetch}]", "$score", "score"]
        default = next((self._defaults[name] for name in names if name in self._defaults), 0)
        return _number(default, "the default score")


def _number(value: object, name: str) -> float:
    """A date counts as its Unix time, so that scales are in seconds."""
    if isinstance(value, int | float):
        return float(value)
    if time := as_time(value):
        return time.timestamp()
    raise DeskError(
        "bad_formula",
        f"A formula needs numbers or ISO dates (2026-01-31), and {name} is neither. To score by "
        "text, write CASE WHEN field = 'value' THEN 1 ELSE 0 END.",
    )


def _missing(field: str, record: Record, example: str) -> DeskError:
    return DeskError(
        "bad_formula",
        f"Record {record.id!r} has no value for {field}. Give one, as in DEFAULTS ({field} = "
        f"{example}), or add WHERE {field} IS NOT EMPTY.",
    )
