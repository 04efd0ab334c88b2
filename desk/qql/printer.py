"""Writes a syntax tree as one line of QQL, which parses back to the same tree."""

from typing import Any

from desk.qql import ast
from desk.qql.literals import quote, spell_name, spell_value
from desk.qql.print_expressions import listed, print_expression, print_filter
from desk.qql.print_queries import (
    optional,
    print_clauses,
    print_options,
    print_query,
    print_search,
    vector_value,
    words,
)


def to_qql(node: ast.Statement | ast.Filter | ast.Expression | ast.Search) -> str:
    """The text of a statement or of a part of one.

    The gateway's own filters are the exception to the round trip: Injected and Excludes are shown
    as the ordinary conditions nearest to them, and Within as `source WITHIN (...)`.

    >>> from desk.qql import parse
    >>> to_qql(parse("query 'disk' limit 3 where not a = 1 from docs")[0])
    "QUERY 'disk' FROM docs WHERE a != 1 LIMIT 3"
    """
    if isinstance(node, ast.Filter):
        return print_filter(node)
    if isinstance(node, ast.Expression):
        return print_expression(node)
    if isinstance(node, ast.Search):
        return print_search(node)
    return _statement(node)


def _statement(node: ast.Statement) -> str:
    match node:
        case ast.Query():
            return print_query(node)
        case ast.Explain(statement):
            return f"EXPLAIN {_statement(statement)}"
        case ast.ShowCollections():
            return "SHOW COLLECTIONS"
        case ast.ShowCollection(collection):
            return f"SHOW COLLECTION {spell_name(collection)}"
        case ast.DropCollection(collection):
            return f"DROP COLLECTION {spell_name(collection)}"
        case ast.CreateCollection():
            return _create_collection(node)
        case ast.Administer():
            return _administer(node)
        case ast.Upsert():
            return _upsert(node)
        case ast.SetPayload() | ast.SetVector():
            return _update(node)
    return words(_verb(node), "FROM", spell_name(node.collection), print_clauses(node))


def _verb(node: ast.Statement) -> str:
    match node:
        case ast.Facet(field):
            return f"FACET {spell_name(field)}"
        case ast.DeletePayload(fields):
            return f"DELETE PAYLOAD {', '.join(map(spell_name, fields))}"
        case ast.DeleteVectors(names):
            return f"DELETE VECTOR {', '.join(map(spell_name, names))}"
    return {
        ast.Select: "SELECT *",
        ast.Scroll: "SCROLL",
        ast.Count: "COUNT",
        ast.Delete: "DELETE",
        ast.ClearPayload: "CLEAR PAYLOAD",
    }[type(node)]


def _update(node: ast.SetPayload | ast.SetVector) -> str:
    if isinstance(node, ast.SetPayload):
        change = f"PAYLOAD = {spell_value(node.payload)}"
    else:
        target = optional("VECTOR", node.name) or "VECTOR"
        change = f"{target} = {spell_value(vector_value(node.vector))}"
    clauses = print_clauses(node, "filter", "shard")
    return f"UPDATE {spell_name(node.collection)} SET {change} {clauses}"


def _upsert(node: ast.Upsert) -> str:
    return words(
        f"UPSERT INTO {spell_name(node.collection)} VALUES",
        ", ".join(map(_record, node.records)),
        optional("USING", ", ".join(map(_embedding, node.embeddings)), str),
        print_clauses(node),
    )


def _record(record: ast.Record) -> str:
    members: dict[str, Any] = {"id": record.id, **record.payload}
    if vectors := {name: vector_value(vector) for name, vector in record.vectors}:
        members["vector"] = vectors[""] if list(vectors) == [""] else vectors
    return spell_value(members)


def _embedding(embedding: ast.Embedding) -> str:
    return words(
        embedding.kind.upper(),
        optional("MODEL", embedding.model, quote),
        optional("ON FIELD", embedding.field),
        optional("INTO", embedding.into),
    )


def _configs(configs: tuple[ast.Config, ...]) -> str:
    return words(*(words("WITH", c.section.upper(), print_options(c.options)) for c in configs))


def _definition(vector: ast.VectorDefinition) -> str:
    shape = f"VECTOR({vector.size}, {vector.distance.upper()})" if vector.size else "SPARSE"
    return words(spell_name(vector.name), shape, _configs(vector.config))


def _create_collection(node: ast.CreateCollection) -> str:
    return words(
        f"CREATE COLLECTION {spell_name(node.collection)}",
        optional("USING MODEL", node.model, quote),
        {"": "", "hybrid": "HYBRID", "rerank": "HYBRID RERANK"}[node.mode],
        optional("DENSE VECTOR", node.dense),
        optional("SPARSE VECTOR", node.sparse),
        listed(map(_definition, node.vectors)) if node.vectors else "",
        _configs(node.config),
    )


def _administer(node: ast.Administer) -> str:
    place = spell_name(node.collection)
    if node.action != "ALTER COLLECTION":
        place = f"ON COLLECTION {place}"
    return words(
        node.action,
        quote(node.subject) if node.action.endswith("KEY") else "",
        place,
        f"FOR {spell_name(node.subject)}" if node.action.endswith("INDEX") else "",
        optional("TYPE", node.index_type, str),
        _configs(node.config),
    )
