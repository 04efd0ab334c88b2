"""What goes into the cage and what comes out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Host = Callable[[str, dict[str, Any]], Any]
"""Answers a host call, given its name and checked arguments, with a JSON value."""

Notice = Callable[[str], None]
"""Told before something slow begins."""


class HostError(Exception):
    """Raised by the host to refuse a call. The block's code sees it, and may catch it."""


class SandboxError(Exception):
    """The cage cannot be built, or does not hold. No code has run."""


@dataclass(frozen=True)
class Final:
    """A value that code arrived at."""

    value: Any
    """Fit for JSON."""
    text: str
    """As a person would write it."""


@dataclass(frozen=True)
class Call:
    """A host call, and its result or refusal."""

    name: str
    arguments: dict[str, Any]
    result: Any = None
    error: str | None = None


@dataclass(frozen=True)
class Step:
    """All that it takes to run a block again without its host calls."""

    code: str
    calls: Sequence[Call]
    start_time: float
    failed: bool

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Step":
        """The inverse of `dataclasses.asdict`."""
        return cls(**{**saved, "calls": [Call(**call) for call in saved["calls"]]})


@dataclass(frozen=True)
class Block:
    """What one block of code did."""

    output: str
    """Ends with a line that says how much was cut, if any was."""
    error: str | None = None
    final: Final | None = None
    cut: int = 0
    """Characters printed and not kept."""
    value: Final | None = None
    """The bare expression on the last line, if it is plain data of a modest size."""
    sources: Sequence[str] = ()
    """What this block took from `context`, `documents` and `tables`, fetched now or earlier."""
    step: Step | None = None
    """For `Sandbox.restore`. None if the block was stopped, and so left nothing behind."""
