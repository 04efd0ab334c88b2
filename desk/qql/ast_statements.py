"""The syntax tree's statements and their clauses."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from desk.qql.ast_filters import Filter, Node, Options, PointId
from desk.qql.ast_searches import Search, Vector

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
