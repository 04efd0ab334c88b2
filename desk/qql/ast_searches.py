"""The syntax tree's formulas and searches."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from desk.qql.ast_filters import Filter, GeoPoint, Node, PointId

# Formulas.


@dataclass(frozen=True)
class Number(Node):
    value: float


@dataclass(frozen=True)
class Score(Node):
    """`$score` or `score`; `$score[1]` is the score in the second prefetch."""

    prefetch: int = 0


@dataclass(frozen=True)
class Variable(Node):
    field: str


@dataclass(frozen=True)
class Arithmetic(Node):
    op: Literal["+", "-", "*", "/"]
    left: Expression
    right: Expression
    by_zero: float | None = None


@dataclass(frozen=True)
class Call(Node):
    """`pow` has two arguments and the rest one; `neg` is the unary minus; `log` is to base 10."""

    function: Literal["neg", "abs", "sqrt", "log", "ln", "exp", "pow"]
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Decay(Node):
    shape: Literal["exp", "gauss", "lin"]
    x: Expression
    target: Expression | None = None
    scale: float | None = None
    midpoint: float | None = None


@dataclass(frozen=True)
class GeoDistance(Node):
    origin: GeoPoint
    field: str


@dataclass(frozen=True)
class Datetime(Node):
    """An ISO date or time; `NOW()` is the text "now"."""

    text: str


@dataclass(frozen=True)
class DatetimeKey(Node):
    field: str


@dataclass(frozen=True)
class Case(Node):
    """Also `MATCH(field, values)`, which is 1 where it holds and 0 elsewhere."""

    condition: Filter
    then: Expression
    otherwise: Expression


Expression: TypeAlias = (
    Number | Score | Variable | Arithmetic | Call | Decay | GeoDistance | Datetime | DatetimeKey
    | Case
)  # fmt: skip


# What a search starts from.


@dataclass(frozen=True)
class Text(Node):
    text: str
    model: str = ""


@dataclass(frozen=True)
class Image(Node):
    path: str
    model: str = ""


@dataclass(frozen=True)
class Point(Node):
    """A stored record's vector. Every id that a search names, RECOMMEND's too, is one of these."""

    id: PointId


@dataclass(frozen=True)
class DenseVector(Node):
    values: tuple[float, ...]


@dataclass(frozen=True)
class SparseVector(Node):
    indices: tuple[int, ...]
    values: tuple[float, ...]


@dataclass(frozen=True)
class MultiVector(Node):
    rows: tuple[tuple[float, ...], ...]


Vector: TypeAlias = DenseVector | SparseVector | MultiVector
Input: TypeAlias = Text | Image | Point | Vector


# Searches: what follows the word QUERY.


@dataclass(frozen=True)
class Nearest(Node):
    input: Input


@dataclass(frozen=True)
class Hybrid(Node):
    """QUERY HYBRID and USING HYBRID. Text with no USING at all is a Nearest."""

    input: Text
    dense: str = ""
    sparse: str = ""
    fusion: Literal["rrf", "dbsf"] = "rrf"


@dataclass(frozen=True)
class Mmr(Node):
    input: Input
    diversity: float
    candidates: int


@dataclass(frozen=True)
class Points(Node):
    ids: tuple[PointId, ...]


@dataclass(frozen=True)
class Recommend(Node):
    positive: tuple[Point, ...]
    negative: tuple[Point, ...] = ()
    strategy: Literal["average_vector", "best_score", "sum_scores"] = "average_vector"


@dataclass(frozen=True)
class Pair(Node):
    positive: Input
    negative: Input


@dataclass(frozen=True)
class Discover(Node):
    """DISCOVER, or without a target, CONTEXT."""

    target: Input | None
    pairs: tuple[Pair, ...]


@dataclass(frozen=True)
class Feedback(Node):
    target: Input
    examples: tuple[tuple[Input, float], ...]
    a: float
    b: float
    c: float


@dataclass(frozen=True)
class OrderBy(Node):
    field: str
    descending: bool = False


@dataclass(frozen=True)
class Sample(Node):
    pass


@dataclass(frozen=True)
class Fusion(Node):
    method: Literal["rrf", "dbsf"]


@dataclass(frozen=True)
class Formula(Node):
    """`search BOOST (e)` is a Formula whose one prefetch is that search, with no limit."""

    expression: Expression
    defaults: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Rerank(Node):
    """Late interaction over multivectors."""

    input: Input
    model: str


@dataclass(frozen=True)
class CrossRerank(Node):
    text: str
    model: str = ""
    field: str = "text"


Search: TypeAlias = (
    Nearest | Hybrid | Mmr | Points | Recommend | Discover | Feedback | OrderBy | Sample | Fusion
    | Formula | Rerank | CrossRerank
)  # fmt: skip
