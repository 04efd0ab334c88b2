"""The statements that write. They reach only visible records, and none that came from a file."""

import os
from collections.abc import Callable
from typing import Any

from desk.library import Library
from desk.library.payloads import column_name
from desk.library.writes import Written
from desk.qql import ast
from desk.retrieval.execution import Execution
from desk.retrieval.projection import projected

RecordWrite = (
    ast.Upsert | ast.SetPayload | ast.SetVector | ast.Delete | ast.DeletePayload | ast.ClearPayload
)
Payload = dict[str, Any]


def write_records(execution: Execution, library: Library, statement: RecordWrite) -> list[int]:
    """Call it in a write transaction. Returns the records written, or those deleted."""
    if isinstance(statement, ast.Upsert):
        return _upsert(execution, library, statement)
    records = sorted(execution.candidates(statement.collection, statement.filter).all())
    match statement:
        case ast.Delete():
            library.writes.delete(records)
            return records
        case ast.SetVector():
            return _set_vector(execution, library, statement, records)
    return library.writes.update(records, _change(statement))


def write_collection(
    execution: Execution, library: Library, statement: ast.CreateCollection | ast.DropCollection
) -> str:
    """Says what was done, in words that do not tell whether the collection was there."""
    if isinstance(statement, ast.DropCollection):
        library.writes.drop_collection(statement.collection)
        return f"The collection {statement.collection} is gone."
    for vector in statement.vectors:
        if vector.size is not None:
            execution.check_dimensions(vector.size)
    library.writes.create_collection(statement.collection)
    return f"The collection {statement.collection} is ready."


def _change(
    statement: ast.SetPayload | ast.DeletePayload | ast.ClearPayload,
) -> Callable[[Payload], Payload]:
    match statement:
        case ast.SetPayload():
            return lambda payload: payload | statement.payload
        case ast.DeletePayload(fields):
            return lambda payload: projected(payload, ast.PayloadFields(fields, exclude=True))
    return lambda payload: {}


def _upsert(execution: Execution, library: Library, statement: ast.Upsert) -> list[int]:
    points = [
        Written(r.id, r.payload, _values(execution, r.vectors[-1][1]) if r.vectors else None)
        for r in statement.records
    ]
    same_ids = execution.candidates(statement.collection, ast.HasId(tuple(p.id for p in points)))
    namespace = ""
    if same_ids.policy is None:
        _refuse_file_records(execution, library, sorted(same_ids.all()))
    else:
        # The visible records go by number, and nothing is replaced by name: a namespace that is
        # new cannot hold a hidden record.
        library.writes.delete(sorted(same_ids.all()))
        namespace = os.urandom(8).hex()
    embedder = _identity(execution) if any(point.vector for point in points) else ""
    return library.writes.upsert(statement.collection, points, namespace, embedder)


def _set_vector(
    execution: Execution, library: Library, statement: ast.SetVector, records: list[int]
) -> list[int]:
    values, written = _values(execution, statement.vector), []
    _refuse_file_records(execution, library, records)
    for record in list(execution.snapshot.store.each(records)):
        stored = projected(record.payload, ast.PayloadFields(("source", "place"), exclude=True))
        payload = {column_name(key): value for key, value in stored.items()}
        point, namespace = Written(record.id, payload, values), record.namespace or ""
        written += library.writes.upsert(
            statement.collection, [point], namespace, _identity(execution)
        )
    return written


def _refuse_file_records(execution: Execution, library: Library, records: list[int]) -> None:
    """The library refuses to delete them, in the words that every other write uses."""
    found = execution.snapshot.store.each(records)
    library.writes.delete([record.number for record in found if record.namespace is None])


def _values(execution: Execution, vector: ast.Vector) -> tuple[float, ...]:
    values = vector.values if isinstance(vector, ast.DenseVector) else ()
    execution.check_dimensions(len(values))
    return values


def _identity(execution: Execution) -> str:
    return execution.embedder.identity if execution.embedder else ""
