"""What the journal holds of a run. The same records serve the log, the page and a replay."""

from dataclasses import dataclass, field
from typing import Any, Literal

RunKind = Literal["ask", "exec", "map", "replay"]
StepKind = Literal["look", "reply", "code", "check"]


@dataclass
class Call:
    """One request to the host, made by the engine or by code in the sandbox."""

    name: str
    arguments: dict[str, Any]
    result: Any = None
    """Not kept for whole documents and tables: their digest stands for them."""
    digest: str | None = None
    error: str | None = None
    seconds: float = 0.0


@dataclass
class Step:
    """One thing that happened in a run.

    `look`: the engine read the library, and `output` is what it then showed. `reply`: the model
    wrote. `code`: a block ran. `check`: the answer in `final` was checked, and `error` says why it
    failed.
    """

    kind: StepKind
    turn: int = 0
    at: float = 0.0
    """Seconds from the run's start."""
    seconds: float | None = None
    """None if the process died during the step."""
    prompt: list[dict[str, str]] | None = None
    """The messages that the run's last prompt did not begin with."""
    reasoning: str | None = None
    reply: str | None = None
    code: str | None = None
    output: str | None = None
    error: str | None = None
    final: str | None = None
    restore: dict[str, Any] | None = None
    """What the sandbox needs to run this block again when its chat is resumed."""
    tokens_read: int = 0
    tokens_evaluated: int = 0
    tokens_written: int = 0
    calls: list[Call] = field(default_factory=list)
    id: int | None = None


@dataclass
class RunRecord:
    """A row of `runs`, with its JSON decoded. `prompts`, `policy` and `fingerprint` are digests."""

    id: str
    kind: RunKind
    started: str
    process: int
    question: str
    identity: str
    narrowing: dict[str, Any]
    settings: dict[str, Any]
    versions: dict[str, str]
    chat: str | None = None
    strategy: str | None = None
    status: str = "running"
    answer: str | None = None
    first_answer: str | None = None
    reason: str | None = None
    citations: list[dict[str, str]] = field(default_factory=list)
    computed: dict[str, Any] | None = None
    turns: int = 0
    sub_calls: int = 0
    tokens_read: int = 0
    tokens_written: int = 0
    seconds: float | None = None
    claims: dict[str, Any] | None = None
    model: dict[str, Any] | None = None
    sandbox: dict[str, Any] | None = None
    prompts: str | None = None
    policy: str | None = None
    fingerprint: str | None = None
    purged: bool = False
