"""The library of one home. What only a change needs is imported by the method that makes it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from desk.database import open_database, transaction
from desk.errors import DeskError
from desk.home import Home
from desk.library.embedding import embed_missing
from desk.library.listing import Listing, list_library
from desk.library.partitions import retype
from desk.library.payloads import OWN_KEYS, check_plain, to_json
from desk.library.reports import Removal, Report
from desk.library.roots import AT_OR_UNDER, add_root, at_or_under
from desk.library.schema import MIGRATIONS
from desk.library.store import Store
from desk.library.writes import Writes, check_collection_name
from desk.progress import Progress, silent

if TYPE_CHECKING:
    from desk.inference import Embedder
    from desk.library.intake import Password

Paths = Iterable[str | os.PathLike[str]] | str | os.PathLike[str]

_CACHE_KILOBYTES = 128 * 1024


class Library:
    def __init__(self, home: Home, progress: Progress = silent) -> None:
        self.db = open_database(home.library, MIGRATIONS)
        # Deleted text is overwritten, not just unlinked.
        self.db.execute("PRAGMA secure_delete = ON")
        self.db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        self.writes = Writes(self.db)
        self._home = home
        self._progress = progress
        self._store = Store(self.db.conn)

    def add(
        self,
        paths: Paths,
        collection: str = "docs",
        fields: Mapping[str, Any] | None = None,
        password: "Password" = None,
    ) -> Report:
        """Reads files and folders in, and follows them from now on."""
        from desk.library.intake import Intake

        check_collection_name(collection)
        _check_fields(fields or {})
        roots = [self._addable(path) for path in _each(paths)]
        # The roots go in first, so that `sync` can finish an `add` that was cut short.
        with transaction(self.db):
            for root in roots:
                add_root(self.db.conn, collection, root, fields or {})
        report = Report()
        Intake(self.db, collection, password, self._progress, report).follow(list(map(str, roots)))
        self._sweep()
        return report

    def sync(self, password: "Password" = None) -> Report:
        """Follows the edits, moves and deletions under everything that was added."""
        from desk.library.intake import Intake

        report = Report()
        for collection in self.collections():
            Intake(self.db, collection, password, self._progress, report).follow()
        self._sweep()
        return report

    def remove(self, paths: Paths) -> Removal:
        """Takes files and folders out of every collection, and their text out of library.db."""
        from desk.library.removal import erase_traces, remove_paths

        with transaction(self.db):
            removal = remove_paths(self.db.conn, _each(paths))
        erase_traces(self.db.conn, self._progress)
        return removal

    def embed(self, embedder: "Embedder", records: Sequence[int] | None = None) -> int:
        """Embeds the texts that lack a vector, or only those of `records`; says how many."""
        return embed_missing(self.db, embedder, self._progress, records)

    def records_under(self, paths: Paths, collection: str) -> list[int]:
        """The numbers of the records that were read from these files and folders."""
        query = (
            "SELECT number FROM records WHERE source IN"
            f" (SELECT number FROM sources WHERE collection = :collection AND {AT_OR_UNDER})"
        )
        wheres = (at_or_under(str(path.resolve()), collection=collection) for path in _each(paths))
        return [number for where in wheres for (number,) in self.db.execute(query, where)]

    def listing(self, embedder: str = "") -> Listing:
        """Every source, with how much of it the embedder of that identity has covered."""
        return list_library(self.db, embedder)

    def partition_by(self, fields: Iterable[str]) -> None:
        """Names the fields that the policy filters on: see `tables.from_table`."""
        wanted = sorted(set(fields))
        if wanted == self._store.partition_fields():
            return
        with transaction(self.db):
            changed = set(wanted) ^ set(self._store.partition_fields())
            self.db.execute("UPDATE state SET partition_fields = ?", [to_json(wanted)])
            retype(self.db.conn, changed)

    def collections(self) -> list[str]:
        return [name for (name,) in self.db.execute("SELECT name FROM collections ORDER BY name")]

    def change(self) -> int:
        """The change counter: equal values mean equal records and vectors."""
        return int(self.db.execute("SELECT change FROM state").fetchone()[0])

    def close(self) -> None:
        self.db.close()

    def _sweep(self) -> None:
        if self.db.execute("SELECT 1 FROM released LIMIT 1").fetchone():
            with transaction(self.db):
                self._store.sweep()

    def _addable(self, given: Path) -> Path:
        try:
            path = given.resolve(strict=True)
            str(path).encode()
        except (OSError, RuntimeError, ValueError) as error:
            why = getattr(error, "strerror", "not a usable name")
            raise DeskError("bad_path", f"Cannot add {given}: {why}. Check the path.") from error
        if path.is_relative_to(self._home.path.resolve()):
            message = f"Cannot add {given}: it is part of desk's home. Keep documents elsewhere."
            raise DeskError("bad_path", message)
        return path


def _each(paths: Paths) -> list[Path]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    # An unset shell variable must not stand for the current folder.
    if "" in listed:
        raise DeskError("bad_path", "A path is empty. Name a file or a folder.")
    return [Path(os.path.expanduser(path)) for path in listed]  # noqa: PTH111


def _check_fields(fields: Mapping[str, Any]) -> None:
    for key, value in fields.items():
        if not isinstance(key, str) or not key or key in OWN_KEYS:
            taken = ", ".join(OWN_KEYS)
            raise DeskError("bad_field", f"Cannot set {key!r}. Use a name other than {taken}.")
        check_plain(f"The field {key!r}", [key, value])
