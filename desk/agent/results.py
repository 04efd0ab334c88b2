"""What a caller gets back from a run."""

from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["answered", "not_found", "out_of_budget", "interrupted", "failed"]


@dataclass(frozen=True)
class Citation:
    source: str
    place: str
    quote: str
    """The library's own characters."""


@dataclass(frozen=True)
class Computed:
    """The evidence for a computed answer."""

    code: str
    sources: list[str]


@dataclass(frozen=True)
class Outcome:
    """How a run ended."""

    status: Status
    answer: str | None = None
    reason: str | None = None
    citations: list[Citation] = field(default_factory=list)
    computed: Computed | None = None


def unanswered() -> Outcome:
    return Outcome("not_found", reason="No passage that was found answers it.")


@dataclass(frozen=True)
class Answer:
    """An outcome, and what it cost."""

    run: str
    answer: str | None
    reason: str | None
    status: Status
    citations: list[Citation]
    computed: Computed | None
    turns: int
    sub_calls: int
    tokens_read: int
    tokens_written: int
    seconds: float


@dataclass(frozen=True)
class BlockResult:
    output: str
    error: str | None


@dataclass(frozen=True)
class Execution:
    """The user's own blocks, run as the model's would be."""

    run: str
    blocks: list[BlockResult]


@dataclass(frozen=True)
class MappedRow:
    id: str
    source: str
    place: str
    text: str
    value: Any
    status: str
    error: str | None


@dataclass(frozen=True)
class MappedRows:
    """One result for every selected record, in the selection's order."""

    run: str
    rows: list[MappedRow]


@dataclass(frozen=True)
class Replay:
    run: str
    identical: bool
    difference: str | None = None
    """The first step that came out otherwise, as a diff."""
    changes: list[str] = field(default_factory=list)
    """What differs from the recorded world: sources, policy, versions."""
