"""How the parts of a run are worded, in the terminal and on its page alike."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from desk.journal.records import Call, RunRecord, Step

Row = Mapping[str, Any]
"""A row of the audit log."""

_TITLES = {
    "look": "desk looked in the library",
    "reply": "The model replied",
    "code": "Code ran in the sandbox",
    "check": "The evidence was checked",
}


def duration(seconds: float | None) -> str:
    """
    >>> [duration(seconds) for seconds in (0.0042, 4.21, 252, None)]
    ['4 ms', '4.2 s', '4 min 12 s', 'unfinished']
    """
    if seconds is None:
        return "unfinished"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return "{} min {} s".format(*divmod(round(seconds), 60))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, width: int) -> str:
    """On one line, ending in an ellipsis if it was cut."""
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def moment(timestamp: str) -> str:
    """In this machine's time zone."""
    return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M %Z}"


def headline(run: RunRecord) -> str:
    """The question of an `exec` is its code, which its steps show."""
    return "Code run in the sandbox" if run.kind == "exec" else run.question


def status(run: RunRecord) -> str:
    """Only a question is answered."""
    is_done = run.status == "answered" and run.kind != "ask"
    return "done" if is_done else run.status.replace("_", " ")


def caller(run: RunRecord) -> str:
    if run.claims is None:
        return "the owner"
    return str(run.claims.get("email") or run.claims.get("sub") or "a token's holder")


def costs(run: RunRecord) -> dict[str, str]:
    return {
        "Time": duration(run.seconds),
        "Turns": f"{run.turns:,}",
        "Sub-calls": f"{run.sub_calls:,}",
        "Tokens read": f"{run.tokens_read:,}",
        "Tokens written": f"{run.tokens_written:,}",
    }


def step_title(step: Step) -> str:
    if step.kind == "look" and step.output and not step.calls:
        return "desk chose what to show"
    return _TITLES[step.kind]


def step_cost(step: Step) -> str:
    parts = [duration(step.seconds)]
    if step.tokens_read:
        parts.append(f"{counted(step.tokens_read, 'token')} read")
    if step.tokens_written:
        parts.append(f"{step.tokens_written:,} written")
    return ", ".join(parts)


def prompt_text(step: Step) -> str:
    return "\n\n".join(f"[{each['role']}]\n{each['content']}" for each in step.prompt or ())


def step_results(step: Step) -> dict[str, str]:
    """What came of a step, by label."""
    output = "Shown to the model" if step.kind == "look" else "Output"
    final = (
        "Accepted"
        if step.kind == "check" and step.seconds is not None and not step.error
        else "Answer"
    )
    results = {output: step.output, final: step.final}
    results["Not accepted" if step.kind == "check" else "Error"] = step.error
    return {label: text for label, text in results.items() if text}


def split_requests(audit: Iterable[Row]) -> tuple[list[Row], list[Row]]:
    """Queries and refusals, which have a story each; then the distinct plain reads."""
    queries, reads = [], {}
    for row in audit:
        if row["rewritten"] or row["error"]:
            queries.append(row)
        else:
            reads[row["query"]] = row
    return queries, list(reads.values())


def policy_effect(query: Row) -> str:
    """What the policy did to an allowed request, from its audit row."""
    effects = [f"added the filter {text}" for text in query["filters_injected"]]
    if query["limit_capped"]:
        effects.append(f"capped the limit at {query['limit_capped']}")
    return f"The policy {' and '.join(effects) or 'added nothing'}."


def call_line(call: Call) -> str:
    """A host call as code would spell it, with long arguments cut."""
    arguments = (
        f"{name}={shortened(_json(value), 200)}"
        for name, value in call.arguments.items()
        if value is not None
    )
    return f"{call.name}({', '.join(arguments)})"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
