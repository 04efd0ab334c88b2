"""What a statement returns."""

from dataclasses import dataclass, field
from typing import Any

DEFAULT_LIMIT = 10


@dataclass(frozen=True)
class Row:
    id: str | int
    score: float | None
    payload: dict[str, Any]
    vector: list[float] | None = None
    group: Any = None
    """The value that GROUP BY gathered this row under."""

    def as_json(self) -> dict[str, Any]:
        optional = {"vector": self.vector, "group": self.group}
        given = {name: value for name, value in optional.items() if value is not None}
        return {"id": self.id, "score": self.score, "payload": self.payload, **given}


@dataclass(frozen=True)
class QueryResult:
    rows: list[Row] = field(default_factory=list)
    truncated: bool = False
    """A limit that the caller did not choose left matches out."""
    count: int | None = None
    """What COUNT counted, or how many records a write changed."""
    notes: list[str] = field(default_factory=list)
    more: bool = False
    """Matches exist beyond the last row, whoever chose the limit."""
    cut_limits: frozenset[int] = frozenset()
    """The limits, at any depth of the statement, that left matches out."""

    def as_json(self) -> dict[str, Any]:
        notes = {"notes": self.notes} if self.notes else {}
        if self.count is not None:
            return {"count": self.count, **notes}
        return {"rows": [row.as_json() for row in self.rows], "truncated": self.truncated, **notes}
