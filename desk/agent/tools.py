"""The host calls that read the library. All of them go through the gateway."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import chain, zip_longest
from typing import Any

from desk.errors import DeskError
from desk.gateway import Access
from desk.qql import quote

Tool = Callable[..., Any]

MOST_SEARCH_HITS = 100
MOST_READ_CHARACTERS = 1_000_000


class LibraryTools:
    """Each host call returns plain JSON values."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def by_name(self) -> dict[str, Tool]:
        whole: tuple[Tool, ...] = (self.sources, self.document, self.table, self.columns)
        parts: tuple[Tool, ...] = (self.qql, self.grep, self.search, self.around, self.read)
        return {tool.__name__: tool for tool in (*whole, *parts)}

    def sources(self) -> list[dict[str, Any]]:
        self._access.require_scroll()
        return [asdict(source) for source in self._access.sources()]

    def document(self, source: str) -> str:
        return self._access.document(source)

    def table(self, source: str) -> list[dict[str, Any]]:
        return self._access.table(source)

    def columns(self, source: str) -> list[dict[str, Any]]:
        return [asdict(column) for column in self._access.columns(source)]

    def qql(self, text: str) -> dict[str, Any]:
        result = self._access.query(text)
        return result.as_json() | ({"more": True} if result.more else {})

    def grep(
        self, pattern: str, limit: int = 50, source: str | None = None, ignore_case: bool = True
    ) -> dict[str, Any]:
        source = source and self.resolve(source)
        return asdict(self._access.grep(pattern, limit, ignore_case, source))

    def search(self, query: str, limit: int = 5, using: str = "") -> list[dict[str, Any]]:
        """The best records of every collection, each collection's best first."""
        if not 0 < limit <= MOST_SEARCH_HITS:
            raise DeskError("bad_call", f"search takes a limit from 1 to {MOST_SEARCH_HITS}.")
        rankings = []
        for collection in self._access.collections():
            method = f" USING {using}" if using else ""
            statement = f"QUERY {quote(query)} FROM {quote(collection)}{method} LIMIT {limit}"
            rankings.append([_flat(row, collection) for row in self._access.query(statement).rows])
        return [row for row in chain(*zip_longest(*rankings)) if row][:limit]

    def around(self, collection: str, id: str, before: int, after: int) -> list[dict[str, Any]]:
        rows = self._access.around(collection, id, before, after)
        return [_flat(row, collection) for row in rows]

    def read(self, source: str, offset: int = 0, length: int = 2000) -> str:
        if offset < 0 or not 0 < length <= MOST_READ_CHARACTERS:
            limits = f"an offset from 0 and a length from 1 to {MOST_READ_CHARACTERS:,}"
            raise DeskError("bad_call", f"read takes {limits}.")
        return self.document(self.resolve(source))[offset : offset + length]

    def resolve(self, name: str) -> str:
        """The one source that is called `name`, or whose path ends so."""
        known: list[str] = [source["source"] for source in self.sources()]
        found = {path for path in known if path == name} or {
            path for path in known if path.endswith(f"/{name}")
        }
        if len(found) != 1:
            choices = ", ".join(sorted(found)[:10] or known[:10])
            raise DeskError("bad_call", f"{name!r} does not name one source. Try: {choices}")
        return found.pop()


def rows_of(name: str, result: Any) -> list[dict[str, Any]]:
    """The records in a host call's result."""
    if name in ("search", "around"):
        return list(result)
    return list(result.get("rows", result.get("matches", []))) if name in ("qql", "grep") else []


def _flat(row: Any, collection: str) -> dict[str, Any]:
    own = {name: row.payload.get(name) for name in ("source", "place", "text")}
    return own | {"id": row.id, "collection": collection}
