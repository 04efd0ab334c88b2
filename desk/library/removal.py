"""Takes files out of the library, down to the bytes that they left in the database."""

import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from desk.errors import DeskError
from desk.library.disk import storable
from desk.library.reports import Removal
from desk.library.roots import AT_OR_UNDER, at_or_under, remove_root
from desk.library.store import Store
from desk.progress import Progress

_PATH_TABLES = ("roots", "files", "former_sources")


def remove_paths(connection: sqlite3.Connection, paths: Sequence[Path]) -> Removal:
    """All of them, or none if one was never in the library."""
    store = Store(connection)
    removed, sources, records = set[str](), set[str](), 0
    for path in [_as_stored(connection, path) for path in paths]:
        held = _under(connection, path, "sources", "records")
        records += sum(count for (count,) in held)
        for file, name in _under(connection, path, "files", "number, path"):
            store.drop_file(file)
            removed.add(name)
        remove_root(connection, path)
        sources.update(*_under(connection, path, "former_sources", "path, name"))
    store.sweep()
    return Removal(sorted(removed), records, sorted(sources))


def erase_traces(connection: sqlite3.Connection, progress: Progress) -> None:
    """Rewrites the file: even `secure_delete` leaves stray copies in pages that were split."""
    connection.execute("VACUUM")
    [(busy, _, _)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    if busy:
        progress("Another process is reading: removed text leaves the disk when it ends.", 0, 0)


def _under(connection: sqlite3.Connection, path: str, table: str, columns: str) -> list[Any]:
    query = f"SELECT {columns} FROM {table} WHERE {AT_OR_UNDER}"
    return connection.execute(query, at_or_under(path)).fetchall()


def _as_stored(connection: sqlite3.Connection, given: Path) -> str:
    # A link that was listed as skipped is meant itself; any other stands for its target.
    for spelling in (given.parent.resolve() / given.name, os.path.realpath(given)):
        path = storable(str(spelling))
        if any(_under(connection, path, table, "1") for table in _PATH_TABLES):
            return path
    raise DeskError("not_in_library", f"{given} is not in the library. See what is with desk ls.")
