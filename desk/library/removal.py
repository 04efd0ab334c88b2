"""Takes files out of the library, down to the bytes that they left in the database."""

import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from desk.errors import DeskError
from desk.library.disk import storable
from desk.library.reports import Removal
from desk.library.roots import AT_OR_UNDER, at_or_under, remove_root
from desk.library.store import Store
from desk.progress import Progress


def remove_paths(connection: sqlite3.Connection, paths: Sequence[Path]) -> Removal:
    """All of them, or none if one is not in the library."""
    store = Store(connection)
    removed, records = set(), 0
    for path in [_as_stored(connection, path) for path in paths]:
        where = at_or_under(path)
        [(held,)] = connection.execute(
            f"SELECT total(records) FROM sources WHERE {AT_OR_UNDER}", where
        )
        records += int(held)
        files = connection.execute(f"SELECT number, path FROM files WHERE {AT_OR_UNDER}", where)
        for file, name in files.fetchall():
            store.drop_file(file)
            removed.add(name)
        remove_root(connection, path)
    store.sweep()
    return Removal(sorted(removed), records)


def erase_free_space(connection: sqlite3.Connection, progress: Progress) -> None:
    """Empties the write-ahead log, where earlier versions of overwritten pages live on."""
    [(busy, _, _)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    if busy:
        progress(
            "Another desk process is reading: removed text leaves the disk when it ends.", 0, 0
        )


def _as_stored(connection: sqlite3.Connection, given: Path) -> str:
    # A link that was listed as skipped is meant itself; any other stands for its target.
    for spelling in (given.parent.resolve() / given.name, os.path.realpath(given)):
        path = storable(str(spelling))
        if connection.execute(
            f"SELECT 1 FROM files WHERE {AT_OR_UNDER}"
            f" UNION ALL SELECT 1 FROM roots WHERE kind != 'excluded' AND {AT_OR_UNDER}",
            at_or_under(path),
        ).fetchone():
            return path
    raise DeskError("not_in_library", f"{given} is not in the library. See what is with desk ls.")
