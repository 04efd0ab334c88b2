"""The quick break-out checks, which a process runs before its first block."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from wasm_sandbox.results import Block, HostError

START_TIME = 946_684_800.0
"""The start of 2000: a clock that shows it is not the real one."""

Run = Callable[[str], Block]

# Only the system's own refusal counts: a typing error in a check must not pass for one.
_ATTEMPT = """
import os, socket, subprocess, time
try:
    {}
except OSError as error:
    FINAL(f"{{type(error).__name__}}: {{error.strerror}}")
"""


@dataclass(frozen=True)
class Verdict:
    name: str
    held: bool
    seen: str


def no_host(name: str, arguments: dict[str, Any]) -> NoReturn:
    raise HostError("There is no library during a check.")


def refused(run: Run, name: str, statement: str) -> Verdict:
    """Holds if the operating system refuses `statement`."""
    block = run(_ATTEMPT.format(statement))
    if block.final:
        return Verdict(name, True, block.final.text)
    return Verdict(name, False, block.error or "it was allowed")


def gives(run: Run, name: str, code: str, expected: object) -> Verdict:
    """Holds if the last line of `code` is worth `expected`."""
    block = run(code)
    if block.value:
        return Verdict(name, block.value.value == expected, block.value.text)
    return Verdict(name, False, block.error or "no value")


def run_quick(run: Run) -> list[Verdict]:
    """`run` belongs to a sandbox that started at START_TIME."""
    with tempfile.TemporaryDirectory() as folder:
        present, absent = Path(folder, "present"), Path(folder, "absent")
        present.touch()
        return [
            refused(run, "read a file", f"open({str(present)!r})"),
            refused(run, "write a file", f"open({str(absent)!r}, 'w')"),
            refused(run, "list a folder", f"os.listdir({folder!r})"),
            refused(run, "open a socket", "socket.socket()"),
            refused(run, "start a process", f"subprocess.run([{str(absent)!r}])"),
            gives(run, "read the environment", "import os; list(os.environ)", []),
            gives(run, "read the real clock", "import time; time.gmtime().tm_year", 2000),
        ]
