"""The host's functions, as a block calls them."""

from collections.abc import Iterable
from typing import Any

from .link import HostError, Link, Row


class Results(list[Any]):
    """A list that knows whether it is the whole."""

    truncated = False
    total: int
    statuses: list[str]


class Functions:
    """Each public method is a name in the block."""

    def __init__(self, link: Link) -> None:
        self._ask = link.ask

    def qql(self, text: str) -> Results | int:
        """Runs a query. Gives a list of dicts, or for COUNT a number."""
        reply = self._ask("qql", text=text)
        for note in reply.get("notes", ()):
            print(f"[{note}]")
        if reply.get("count") is not None:
            return int(reply["count"])
        rows = Results(map(_flat, reply["rows"]))
        rows.truncated = reply["truncated"]
        if rows.truncated:
            print(f"[truncated: qql() gave only the first {len(rows)} rows; more match]")
        return rows

    def grep(
        self, pattern: str, limit: int = 50, source: str | None = None, ignore_case: bool = True
    ) -> Results:
        """Finds a regular expression. `.total` counts every match."""
        reply = self._ask(
            "grep", pattern=pattern, limit=limit, source=source, ignore_case=ignore_case
        )
        matches = Results(reply["matches"])
        matches.total, matches.truncated = reply["total"], reply["truncated"]
        if matches.truncated:
            print(f"[truncated: grep() gave {len(matches)} of {matches.total} matches; see .total]")
        return matches

    def search(self, query: str, limit: int = 5) -> Any:
        return self._ask("search", query=query, limit=limit)

    def read(self, source: str, offset: int = 0, length: int = 2000) -> Any:
        return self._ask("read", source=source, offset=offset, length=length)

    def summarize(self, source: str | None = None, focus: str = "") -> Any:
        return self._ask("summarize", source=source, focus=focus)

    def expand(self, id: str) -> Any:
        return self._ask("expand", id=id)

    def llm_query(self, prompt: str) -> str:
        (reply,) = self._ask("llm_query_batched", prompts=[prompt])
        if reply.get("error"):
            raise HostError(reply["error"])
        return str(reply["text"])

    def llm_query_batched(self, prompts: Iterable[str]) -> list[str]:
        """One reply for each prompt, in order; "Error: ..." for one that failed."""
        replies = self._ask("llm_query_batched", prompts=prompts)
        return [f"Error: {r['error']}" if r.get("error") else r["text"] for r in replies]

    def llm_map(
        self,
        instruction: str,
        items: Iterable[Any],
        labels: Iterable[str] | None = None,
        schema: dict[str, Any] | None = None,
        examples: Any = None,
    ) -> Results:
        """One value for each item, in order; None for one that failed."""
        options = {"labels": labels, "schema": schema, "examples": examples}
        replies = self._ask("llm_map", instruction=instruction, items=items, **options)
        values = Results(reply["value"] for reply in replies)
        values.statuses = [reply["status"] for reply in replies]
        if errors := [reply["error"] for reply in replies if reply.get("error")]:
            print(f"[llm_map: {len(errors)} of {len(values)} items failed, as None: {errors[0]}]")
        return values


def _flat(row: dict[str, Any]) -> Row:
    """A table's own `id` or `score` column keeps its name; the record's is then `_id`, `_score`."""
    payload = row["payload"]
    own = {f"_{key}" if key in payload else key: row[key] for key in row if key != "payload"}
    return Row(own | payload)
