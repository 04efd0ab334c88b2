"""Builds every statement but QUERY, and the script."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lark import v_args

from desk.qql import ast
from desk.qql.build_queries import QueryBuilder
from desk.qql.build_values import Clause, by_name, is_natural, to_vector
from desk.qql.errors import Invalid, one_of, too_large
from desk.qql.limits import MAX_STATEMENTS
from desk.qql.options import checked
from desk.qql.tree import conjuncts

_COLLECTION_SECTIONS = ("hnsw", "vector", "optimizers", "params", "quantization")
_ONLY_IN_ALTER = {"read_fan_out_factor", "read_fan_out_delay_ms", "disabled"}


def _take(payload: dict[str, Any], key: str) -> Any:
    return next((payload.pop(name) for name in list(payload) if name.lower() == key), None)


def _named_vectors(value: object) -> tuple[tuple[str, ast.Vector], ...]:
    if value is None:
        return ()
    if isinstance(value, dict) and "indices" not in map(str.lower, value):
        return tuple((name, to_vector(vector)) for name, vector in value.items())
    return (("", to_vector(value)),)


def _ids(filter: ast.Filter) -> tuple[ast.PointId, ...]:
    return next((part.ids for part in conjuncts(filter) if isinstance(part, ast.HasId)), ())


def _within(configs: tuple[ast.Config, ...], *sections: str) -> tuple[ast.Config, ...]:
    for config in configs:
        if config.section not in sections:
            expected = one_of(map(str.upper, sections))
            raise Invalid(f"expected {expected} after WITH, found {config.section.upper()}")
    return configs


def _only_config(block: str, options: ast.Options | None) -> tuple[ast.Config, ...]:
    return (ast.Config("", checked(block, options)),) if options else ()


@v_args(inline=True)
class StatementBuilder(QueryBuilder):
    def script(self, *statements: ast.Statement) -> list[ast.Statement]:
        if len(statements) > MAX_STATEMENTS:
            raise too_large(f"the script has more than {MAX_STATEMENTS} statements; split it")
        return list(statements)

    def explain(self, statement: ast.Statement) -> ast.Explain:
        self.dialect("EXPLAIN")
        return ast.Explain(statement)

    def select(self, collection: Clause, filter: Clause, limit: Clause | None) -> ast.Select:
        self.dialect("SELECT")
        if not _ids(filter.value):
            problem = "expected id = or id IN after SELECT's WHERE; SCROLL takes any filter"
            raise Invalid(problem, topic="SELECT", offset=filter.offset)
        return ast.Select(collection.value, filter.value, limit.value if limit else None)

    def scroll(self, *clauses: Clause) -> ast.Scroll:
        given = self.gather(clauses, ("collection", "filter", "after", "shard", "vectors", "limit"))
        if "limit" not in given:
            self.dialect("SCROLL without a LIMIT")
        return ast.Scroll(**given)

    def count(self, *clauses: Clause) -> ast.Count:
        return ast.Count(**self.gather(clauses, ("collection", "filter", "shard", "exact")))

    def count_options(self, options: ast.Options) -> Any:
        return checked("count", options)["exact"]

    def facet(self, field: str, *clauses: Clause) -> ast.Facet:
        self.dialect("FACET")
        return ast.Facet(field, **by_name(clauses))

    def show_collections(self) -> ast.ShowCollections:
        return ast.ShowCollections()

    def show_collection(self, collection: str) -> ast.ShowCollection:
        return ast.ShowCollection(collection)

    def upsert(self, collection: str, records: Any, *clauses: Clause) -> ast.Upsert:
        given = self.gather(clauses, ("embeddings", "embed", "shard"))
        groups = (*given.get("embeddings", ()), given.get("embed", ()))
        embeddings = tuple(embedding for group in groups for embedding in group)
        return ast.Upsert(collection, records, embeddings, given.get("shard"))

    def record(self, payload: dict[str, Any]) -> ast.Record:
        id, vectors = _take(payload, "id"), _take(payload, "vector")
        if not (isinstance(id, str) or is_natural(id)):
            raise Invalid("expected an id in this record: a string, or a whole number from 0")
        return ast.Record(id, payload, _named_vectors(vectors))

    def one_embedding(self, kind: Any, *modifiers: Clause) -> tuple[ast.Embedding, ...]:
        return (ast.Embedding(kind, **by_name(modifiers)),)

    def dense_embedding(self, *modifiers: Clause) -> tuple[ast.Embedding, ...]:
        return self.one_embedding("dense", *modifiers)

    def hybrid_embedding(self, dense: Any, sparse: Any) -> tuple[ast.Embedding, ...]:
        return self.one_embedding("dense", *dense or ()) + self.one_embedding(
            "sparse", *sparse or ()
        )

    def embedder(self, kind: Any, model: str | None) -> ast.Embedding:
        return ast.Embedding(kind, model or "")

    def dense_embedder(self, model: str) -> ast.Embedding:
        return ast.Embedding("dense", model)

    def embed_field(self, field: str, into: str, embedder: ast.Embedding | None) -> ast.Embedding:
        return replace(embedder or ast.Embedding("dense"), field=field, into=into)

    def set_payload(self, collection: str, payload: Any, *clauses: Clause) -> ast.SetPayload:
        return ast.SetPayload(collection, payload, **self._selection(clauses))

    def set_vector(
        self, collection: str, name: str | None, vector: ast.Vector, *clauses: Clause
    ) -> ast.SetVector:
        statement = ast.SetVector(collection, name or "", vector, **self._selection(clauses))
        if len(_ids(statement.filter)) != 1:
            raise Invalid("expected WHERE id = ..., as a vector is set for one record")
        if not isinstance(statement.filter, ast.HasId):
            self.dialect("more than an id in SET VECTOR's WHERE")
        return statement

    def delete(self, collection: Clause, *clauses: Clause) -> ast.Delete:
        return ast.Delete(collection.value, **self._selection(clauses))

    def delete_payload(
        self, fields: Any, collection: Clause, *clauses: Clause
    ) -> ast.DeletePayload:
        return ast.DeletePayload(fields, collection.value, **self._selection(clauses))

    def delete_vectors(self, names: Any, collection: Clause, *clauses: Clause) -> ast.DeleteVectors:
        return ast.DeleteVectors(names, collection.value, **self._selection(clauses))

    def clear_payload(self, collection: Clause, *clauses: Clause) -> ast.ClearPayload:
        return ast.ClearPayload(collection.value, **self._selection(clauses))

    def _selection(self, clauses: Sequence[Clause]) -> dict[str, Any]:
        given = self.gather(clauses, ("filter", "shard"))
        if "filter" not in given:
            raise Invalid("expected a WHERE that selects the records to change")
        return given

    def create_collection(
        self, collection: str, mode: Any, vectors: Any, *configs: ast.Config
    ) -> ast.CreateCollection:
        for config in _within(configs, *_COLLECTION_SECTIONS):
            if misplaced := config.options.keys() & _ONLY_IN_ALTER:
                raise Invalid(f"expected {min(misplaced)} only in ALTER COLLECTION")
        return ast.CreateCollection(collection, vectors=vectors or (), config=configs, **mode or {})

    def model_mode(self, model: str) -> dict[str, str]:
        return {"model": model}

    def hybrid_mode(self, dense: str | None = None, sparse: str | None = None) -> dict[str, str]:
        return {"mode": "hybrid", "dense": dense or "", "sparse": sparse or ""}

    def rerank_mode(self) -> dict[str, str]:
        return {"mode": "rerank"}

    def dense_definition(
        self, name: str, size: int, distance: str, *configs: ast.Config
    ) -> ast.VectorDefinition:
        _within(configs, "hnsw", "quantization", "multivector", "vector")
        return ast.VectorDefinition(name, size, distance, configs)

    def sparse_definition(self, name: str, *configs: ast.Config) -> ast.VectorDefinition:
        return ast.VectorDefinition(name, config=_within(configs, "sparse", "index"))

    def config(self, section: str, options: ast.Options) -> ast.Config:
        return ast.Config(section, checked(section, options))

    def drop_collection(self, collection: str) -> ast.DropCollection:
        return ast.DropCollection(collection)

    def alter_collection(self, collection: str, *configs: ast.Config) -> ast.Administer:
        _within(configs, *_COLLECTION_SECTIONS)
        return ast.Administer("ALTER COLLECTION", collection, config=configs)

    def create_index(
        self, collection: str, field: str, index_type: str | None, options: ast.Options | None
    ) -> ast.Administer:
        config = _only_config("field index", options)
        return ast.Administer("CREATE INDEX", collection, field, index_type or "", config)

    def drop_index(self, collection: str, field: str) -> ast.Administer:
        return ast.Administer("DROP INDEX", collection, field)

    def create_shard_key(
        self, key: str, collection: str, options: ast.Options | None
    ) -> ast.Administer:
        config = _only_config("shard key", options)
        return ast.Administer("CREATE SHARD KEY", collection, key, config=config)

    def drop_shard_key(self, key: str, collection: str) -> ast.Administer:
        return ast.Administer("DROP SHARD KEY", collection, key)

    def show_shard_keys(self, collection: str) -> ast.Administer:
        return ast.Administer("SHOW SHARD KEYS", collection)
