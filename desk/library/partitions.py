"""Types stored tables again when the policy starts or stops filtering on one of their columns."""

import json
import sqlite3
from collections.abc import Collection, Container

from desk.library.payloads import decides
from desk.library.store import Store


def retype(
    connection: sqlite3.Connection, fields: Collection[str], files: Container[int] | None = None
) -> None:
    """Applies the stored partition fields to each table that has one of `fields`."""
    tables = connection.execute(
        "SELECT number, file, columns FROM untyped_tables JOIN sources ON number = source"
    ).fetchall()
    store = Store(connection)
    for source, file, columns in tables:
        if (files is None or file in files) and any(
            decides(key, fields) for key in json.loads(columns)
        ):
            from desk.library.tables import from_table, unpack

            [(untyped,)] = connection.execute(
                "SELECT content FROM untyped_tables WHERE source = ?", (source,)
            )
            store.fill(source, from_table(unpack(untyped), store.partition_fields()))
