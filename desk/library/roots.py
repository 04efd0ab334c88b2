"""The paths that were added to a collection, with their fields, and those taken out again."""

import json
import os
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from desk.library.disk import inode_of, is_unmounted
from desk.library.payloads import to_json

AT_OR_UNDER = "(path = :path OR (path >= :folder || '/' AND path < :folder || '0'))"
"""SQL, for the parameters of `at_or_under`. In every encoding '0' follows '/'."""
_FOLLOWED = ("file", "folder")


def at_or_under(path: str, **others: str) -> dict[str, str]:
    return {"path": path, "folder": path.rstrip("/"), **others}


class Root(NamedTuple):
    kind: str
    fields: str
    inode: str


class Roots:
    """One collection's roots, as they were when this was made."""

    def __init__(self, connection: sqlite3.Connection, collection: str) -> None:
        rows = connection.execute(
            "SELECT path, kind, fields, inode FROM roots WHERE collection = ? ORDER BY path",
            (collection,),
        )
        self._roots = {path: Root(*rest) for path, *rest in rows}
        self._fields = {"": self._roots[os.sep].fields if os.sep in self._roots else "{}"}
        self.excluded = {path for path, root in self._roots.items() if root.kind == "excluded"}
        self.included = [path for path, root in self._roots.items() if root.kind in _FOLLOWED]

    def fields_of(self, path: str) -> str:
        """The JSON of a file's `--set` fields. The nearest root wins."""
        parent = path.rpartition(os.sep)[0]
        if parent not in self._fields:
            self._fields[parent] = self.fields_of(parent)
        inherited = self._fields[parent]
        if path not in self._roots:
            return inherited
        return to_json(json.loads(inherited) | json.loads(self._roots[path].fields))

    def unmounted(self) -> list[str]:
        """The roots whose folder is not there now."""
        return [path for path in self.included if self._is_away(Path(path), self._roots[path])]

    def _is_away(self, path: Path, root: Root) -> bool:
        return is_unmounted(path if root.kind == "folder" else path.parent, root.inode)


def add_root(
    connection: sqlite3.Connection, collection: str, path: Path, fields: Mapping[str, Any]
) -> None:
    """Adding a path again keeps the fields that are not named, and undoes `desk rm` below it."""
    where = at_or_under(str(path), collection=collection)
    connection.execute("INSERT OR IGNORE INTO collections VALUES (?)", (collection,))
    here = "roots WHERE collection = :collection AND path = :path"
    connection.execute(f"DELETE FROM {here} AND kind = 'excluded'", where)
    # What comes back with its parent keeps its own fields, not to fall to another tenant.
    connection.execute(
        "UPDATE roots SET kind = 'restored'"
        f" WHERE collection = :collection AND kind = 'excluded' AND {AT_OR_UNDER}",
        where,
    )
    earlier = connection.execute(f"SELECT fields FROM {here}", where).fetchone()
    merged = (json.loads(earlier[0]) if earlier else {}) | dict(fields)
    kind, folder = ("folder", path) if path.is_dir() else ("file", path.parent)
    connection.execute(
        "REPLACE INTO roots VALUES (?, ?, ?, ?, ?)",
        (collection, str(path), kind, to_json(merged), inode_of(folder)),
    )


def remove_root(connection: sqlite3.Connection, path: str) -> None:
    """Stops following `path`, also where a folder above it is still followed."""
    where = at_or_under(path, parents=to_json([str(parent) for parent in Path(path).parents]))
    above = (
        "SELECT collection FROM roots"
        " WHERE kind = 'folder' AND path IN (SELECT value FROM json_each(:parents))"
    )
    for statement in (
        f"DELETE FROM roots WHERE {AT_OR_UNDER} AND collection NOT IN ({above})",
        f"INSERT OR IGNORE INTO roots SELECT collection, :path, '', '{{}}', '' FROM ({above})",
        f"UPDATE roots SET kind = 'excluded' WHERE {AT_OR_UNDER}",
    ):
        connection.execute(statement, where)
