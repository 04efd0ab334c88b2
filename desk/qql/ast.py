"""QQL's syntax tree. Both dialects, and every spelling of one meaning, give the same nodes.

Keywords are lower case here, and an empty name means that none was written. Python holds that
1 == 1.0 == True and some nodes hold dicts, so key a cache on `to_qql(node)`, not on the node.
"""

from __future__ import annotations

from dataclasses import dataclass, field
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


# Clauses.


@dataclass(frozen=True)
class Using(Node):
    name: str
    kind: Literal["", "dense", "sparse", "multi"] = ""


@dataclass(frozen=True)
class Lookup(Node):
    collection: str
    vector: str = ""


@dataclass(frozen=True)
class GroupBy(Node):
    field: str
    size: int | None = None
    lookup: Lookup | None = None


@dataclass(frozen=True)
class PayloadFields(Node):
    """WITH PAYLOAD INCLUDE (...), or EXCLUDE (...)."""

    names: tuple[str, ...]
    exclude: bool = False


# Statements that read.


@dataclass(frozen=True)
class Query(Node):
    """A query or a prefetch, whose filter also holds for the prefetches below it.

    CTEs are written out where they are used, with the collection that they inherit and the WHERE,
    SCORE THRESHOLD and LOOKUP FROM that follow their name. So a query is a plain tree.
    """

    search: Search
    collection: str
    using: Using | None = None
    prefetch: tuple[Query, ...] = ()
    filter: Filter | None = None
    shard: str | None = None
    params: Options = field(default_factory=dict)
    threshold: float | None = None
    group: GroupBy | None = None
    payload: bool | PayloadFields = True
    vectors: bool | tuple[str, ...] = False
    limit: int | None = None
    offset: int = 0
    lookup: Lookup | None = None
    name: str = field(default="", compare=False)


@dataclass(frozen=True)
class Select(Node):
    """`SELECT * FROM c WHERE id = ...`: the filter is a HasId, or an And that holds one."""

    collection: str
    filter: Filter
    limit: int | None = None


@dataclass(frozen=True)
class Scroll(Node):
    collection: str
    filter: Filter | None = None
    after: PointId | None = None
    shard: str | None = None
    payload: bool | PayloadFields = True
    vectors: bool | tuple[str, ...] = False
    limit: int | None = None
    offset: int = 0


@dataclass(frozen=True)
class Count(Node):
    collection: str
    filter: Filter | None = None
    shard: str | None = None
    exact: bool | None = None


@dataclass(frozen=True)
class Facet(Node):
    """`FACET field FROM c`: how many records hold each value."""

    field: str
    collection: str
    filter: Filter | None = None
    shard: str | None = None
    exact: bool | None = None
    limit: int | None = None


@dataclass(frozen=True)
class ShowCollections(Node):
    pass


@dataclass(frozen=True)
class ShowCollection(Node):
    collection: str


@dataclass(frozen=True)
class Explain(Node):
    """Never holds another Explain."""

    statement: Statement


# Statements that write records.


@dataclass(frozen=True)
class Record(Node):
    """The payload holds neither `id` nor `vector`; an unnamed vector is under ""."""

    id: PointId
    payload: dict[str, Any]
    vectors: tuple[tuple[str, Vector], ...] = ()


@dataclass(frozen=True)
class Embedding(Node):
    """One item of an UPSERT's USING or EMBED; USING HYBRID is a dense one and a sparse one."""

    kind: Literal["dense", "sparse", "multi", "image"]
    model: str = ""
    field: str = ""
    into: str = ""


@dataclass(frozen=True)
class Upsert(Node):
    collection: str
    records: tuple[Record, ...]
    embeddings: tuple[Embedding, ...] = ()
    shard: str | None = None


@dataclass(frozen=True)
class SetPayload(Node):
    collection: str
    payload: dict[str, Any]
    filter: Filter
    shard: str | None = None


@dataclass(frozen=True)
class SetVector(Node):
    """The filter is a HasId of one id, or an And that holds one."""

    collection: str
    name: str
    vector: Vector
    filter: Filter
    shard: str | None = None


@dataclass(frozen=True)
class Delete(Node):
    collection: str
    filter: Filter
    shard: str | None = None


@dataclass(frozen=True)
class DeletePayload(Node):
    fields: tuple[str, ...]
    collection: str
    filter: Filter
    shard: str | None = None


@dataclass(frozen=True)
class ClearPayload(Node):
    collection: str
    filter: Filter
    shard: str | None = None


@dataclass(frozen=True)
class DeleteVectors(Node):
    names: tuple[str, ...]
    collection: str
    filter: Filter
    shard: str | None = None


# Statements about collections.


@dataclass(frozen=True)
class Config(Node):
    """`WITH HNSW (m = 16)` and its like."""

    section: str
    options: Options


@dataclass(frozen=True)
class VectorDefinition(Node):
    """A sparse vector has no size and no distance."""

    name: str
    size: int | None = None
    distance: str = ""
    config: tuple[Config, ...] = ()


@dataclass(frozen=True)
class CreateCollection(Node):
    """`dense` and `sparse` are the vector names given after HYBRID."""

    collection: str
    mode: Literal["", "hybrid", "rerank"] = ""
    model: str = ""
    dense: str = ""
    sparse: str = ""
    vectors: tuple[VectorDefinition, ...] = ()
    config: tuple[Config, ...] = ()


@dataclass(frozen=True)
class DropCollection(Node):
    collection: str


@dataclass(frozen=True)
class Administer(Node):
    """A statement that tunes or shards a server. `subject` is its field or its shard key."""

    action: Literal[
        "ALTER COLLECTION", "CREATE INDEX", "DROP INDEX",
        "CREATE SHARD KEY", "DROP SHARD KEY", "SHOW SHARD KEYS",
    ]  # fmt: skip
    collection: str
    subject: str = ""
    index_type: str = ""
    config: tuple[Config, ...] = ()


Statement: TypeAlias = (
    Query | Select | Scroll | Count | Facet | ShowCollections | ShowCollection | Explain
    | Upsert | SetPayload | SetVector | Delete | DeletePayload | ClearPayload | DeleteVectors
    | CreateCollection | DropCollection | Administer
)  # fmt: skip
