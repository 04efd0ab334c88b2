"""Opens desk's SQLite files: shared between processes, versioned, migrated by appending."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from sqlite_utils import Database

from desk.errors import DeskError

BUSY_SECONDS = 120
LISTED = "(SELECT value FROM json_each(?))"
"""SQL for the items of a JSON list that is given as one parameter."""


def open_database(path: Path, migrations: Sequence[str]) -> Database:
    """Opens `path` in autocommit mode, at the format version `len(migrations)`."""
    try:
        connection = sqlite3.connect(
            path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        if _version(connection) != len(migrations):
            _migrate(path, connection, migrations)
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA foreign_keys = ON")
    except sqlite3.Error as error:
        raise storage_error(error, path) from error
    return Database(connection, execute_plugins=False)


@contextmanager
def transaction(database: Database, *, write: bool = True) -> Iterator[None]:
    """All or nothing; without `write`, one consistent snapshot. Joins a transaction under way."""
    connection = database.conn
    if connection.in_transaction:
        yield
        return
    # Taking the write lock up front makes a second writer wait instead of failing halfway.
    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    try:
        yield
        connection.commit()
    except BaseException:
        connection.rollback()
        raise


def storage_error(error: sqlite3.Error, place: Path) -> DeskError:
    """What a user can do about a database that cannot be read or written."""
    advice = {
        "SQLITE_FULL": "Free some space and run the command again; nothing was lost.",
        "SQLITE_BUSY": "Another desk process is writing; try again when it ends.",
        "SQLITE_NOTADB": "Restore it from a backup, or move it away to start afresh.",
        "SQLITE_CORRUPT": "Restore it from a backup, or move it away to start afresh.",
    }.get(getattr(error, "sqlite_errorname", ""), "Check the folder's permissions and free space.")
    return DeskError("storage", f"Cannot use {place}: {error}. {advice}")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _migrate(path: Path, connection: sqlite3.Connection, migrations: Sequence[str]) -> None:
    # Switching to WAL ignores the busy timeout, so processes that start together take turns.
    with FileLock(path.with_suffix(".lock")):
        found = _version(connection)
        if found > len(migrations):
            raise DeskError(
                "newer_format",
                f"{path} was written by a newer desk (format {found}; this one reads up to "
                f"{len(migrations)}). Upgrade desk to open it.",
            )
        connection.execute("PRAGMA journal_mode = WAL")
        for version, script in enumerate(migrations[found:], found + 1):
            connection.executescript(
                f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {version}; COMMIT"
            )
