"""Answers a block's host calls: live while recording them, or again from the record."""

import json
from collections.abc import Sequence
from typing import Any

from wasm_sandbox.guest.values import encodable
from wasm_sandbox.messages import read_arguments
from wasm_sandbox.results import Call, Host, HostError
from wasm_sandbox.stops import Stop, Stopped

LIBRARY_READS = ("sources", "document", "table")
"""Large, and free to repeat: a restore asks the host for these again, so they are not recorded."""

MOST_CALLS = 10_000
MOST_RECORDED_CHARACTERS = 256_000_000


class Diverged(Exception):
    """A block did not do again what it did the first time."""


class Recorder:
    """The host calls of one block. They cost it no time, so their number and size are limited."""

    def __init__(self, host: Host) -> None:
        self.calls: list[Call] = []
        self.fetched: set[str] = set()
        self._host = host
        self._reads: set[tuple[str, str | None]] = set()
        self._count = self._characters = 0

    def answer(self, name: str, text: str) -> tuple[str, str]:
        # Reading each source once is free, however many there are.
        too_many = self._count - len(self._reads) >= MOST_CALLS
        if too_many or self._characters > MOST_RECORDED_CHARACTERS:
            raise Stopped(Stop.CALLS)
        self._count += 1
        self._characters += len(text)
        try:
            arguments = read_arguments(name, text)
        except HostError as error:
            return "refusal", str(error)
        if name in LIBRARY_READS:
            return _reply(self._read(name, arguments))
        call = self._ask(name, arguments)
        self.calls.append(call)
        case, content = _reply(call)
        self._characters += len(content)
        return case, content

    def _ask(self, name: str, arguments: dict[str, Any]) -> Call:
        return _ask(self._host, name, arguments)

    def _read(self, name: str, arguments: dict[str, Any]) -> Call:
        call = _ask(self._host, name, arguments)
        if call.error is None:
            self._reads.add((name, arguments.get("source")))
            if "source" in arguments:
                self.fetched.add(arguments["source"])
        return call


class Replayer(Recorder):
    """Gives a block the results that it got before."""

    def __init__(self, host: Host, recorded: Sequence[Call]) -> None:
        super().__init__(host)
        self._recorded = iter(recorded)

    def _ask(self, name: str, arguments: dict[str, Any]) -> Call:
        call = next(self._recorded, None)
        if call is None or (call.name, call.arguments) != (name, arguments):
            raise Diverged
        return call


def _ask(host: Host, name: str, arguments: dict[str, Any]) -> Call:
    try:
        return Call(name, arguments, host(name, dict(arguments)))
    except HostError as error:
        return Call(name, arguments, error=str(error))


def _reply(call: Call) -> tuple[str, str]:
    if call.error is not None:
        return "refusal", encodable(call.error)
    if isinstance(call.result, str):
        return "text", encodable(call.result)
    return "json", json.dumps(call.result)
