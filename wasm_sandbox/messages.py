"""Checks all that the guest sends. A block can forge any of it."""

import json
import math
from dataclasses import dataclass
from typing import Any

from wasm_sandbox.results import Final, HostError
from wasm_sandbox.stops import Stop, Stopped
from wasm_sandbox.wording import in_words

LARGEST_CALL = 64_000_000
LARGEST_REPORT = 16_000_000
LONGEST_ERROR = 4_000
LARGEST_COUNT = 2**31 - 1
DEEPEST = 40

_KINDS = {
    "text": lambda value: isinstance(value, str),
    "a list of texts": lambda value: isinstance(value, list) and {*map(type, value)} <= {str},
    "a whole number, 0 or more": lambda value: type(value) is int and 0 <= value <= LARGEST_COUNT,
    "a list": lambda value: isinstance(value, list),
    "a dict": lambda value: isinstance(value, dict),
    "True or False": lambda value: isinstance(value, bool),
    "None": lambda value: value is None,
}
_TEXT, _TEXTS, _COUNT, _LIST, _DICT, _FLAG, _NONE = ([kind] for kind in _KINDS)
_PARAMETERS: dict[str, dict[str, list[str]]] = {
    "sources": {},
    "document": {"source": _TEXT},
    "table": {"source": _TEXT},
    "qql": {"text": _TEXT},
    "grep": {"pattern": _TEXT, "limit": _COUNT, "source": _TEXT + _NONE, "ignore_case": _FLAG},
    "search": {"query": _TEXT, "limit": _COUNT},
    "read": {"source": _TEXT, "offset": _COUNT, "length": _COUNT},
    "summarize": {"source": _TEXT + _NONE, "focus": _TEXT},
    "expand": {"id": _TEXT + _COUNT},
    "llm_query_batched": {"prompts": _TEXTS},
    "llm_map": {
        "instruction": _TEXT,
        "items": _LIST,
        "labels": _LIST + _NONE,
        "schema": _DICT + _NONE,
        "examples": _LIST + _DICT + _NONE,
    },
}


@dataclass(frozen=True)
class Report:
    """The guest's account of a block that ran to its end."""

    error: str | None
    final: Final | None
    value: Final | None
    sources: list[str]


def read_arguments(name: str, text: str) -> dict[str, Any]:
    """The arguments of a host call, or a HostError that says what is wrong with them."""
    if name not in _PARAMETERS:
        raise HostError(f"There is no host function called {name[:50]!r}.")
    try:
        arguments = _read_object(text, LARGEST_CALL)
    except ValueError as error:
        raise HostError(f"The input of {name}() is refused: {error}.") from error
    parameters = _PARAMETERS[name]
    if arguments.keys() != parameters.keys():
        raise HostError(f"{name}() takes: {', '.join(parameters) or 'nothing'}.")
    for parameter, kinds in parameters.items():
        if not any(_KINDS[kind](arguments[parameter]) for kind in kinds):
            wanted, given = " or ".join(kinds), repr(arguments[parameter])[:60]
            raise HostError(f"{name}(): {parameter} must be {wanted}, not {given}.")
    return arguments


def read_report(text: str) -> Report:
    try:
        report = _read_object(text, LARGEST_REPORT)
    except ValueError as error:
        raise Stopped(Stop.CRASH) from error
    if report.get("exhausted"):
        raise Stopped(Stop.MEMORY)
    if not _KINDS["a list of texts"](report.get("sources")):
        raise Stopped(Stop.CRASH)
    final, value = (
        Final(report[key], in_words(report[key])) if key in report else None
        for key in ("final", "value")
    )
    failure = str(report["error"])[:LONGEST_ERROR] if "error" in report else None
    return Report(failure, final, value, report["sources"])


def _read_object(text: str, limit: int) -> dict[str, Any]:
    if len(text) > limit:
        raise ValueError(f"it is over the limit of {limit:,} characters")
    try:
        parsed = json.loads(text)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
    if not isinstance(parsed, dict):
        raise ValueError("it is not an object")
    _check_storable(parsed, 0)
    return parsed


def _check_storable(value: object, depth: int) -> None:
    """Refuses what Python's JSON reader lets in and a database or strict JSON would not."""
    if depth > DEEPEST:
        raise ValueError("it is nested too deeply")
    if isinstance(value, str):
        value.encode()  # A lone surrogate raises a kind of ValueError.
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError("it holds a number that is not finite")
    elif isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_storable(item, depth + 1)
