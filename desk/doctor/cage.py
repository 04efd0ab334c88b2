"""Tries the ways out of the sandbox, against files and a loopback listener made for the purpose."""

import select
import socket
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from desk.api import Desk
from desk.doctor.finding import Finding
from desk.home import models_folder
from wasm_sandbox import Sandbox
from wasm_sandbox.breakout import START_TIME, Run, Verdict, gives, no_host, refused, run_quick

_LOOPBACK = "127.0.0.1"
_SHORT_SECONDS = 0.5
_SMALL_MEGABYTES = 64
_SLOW = {
    "loop for ever": ("while True: pass", "TimeoutError"),
    "backtrack in a regex": ("re.match('(a+)+$', 'a' * 60 + 'b')", "TimeoutError"),
    "flood the output": ("while True: print('x' * 1000)", "TimeoutError"),
}
_GREEDY = {
    "fill the memory": ("a = []\nwhile True: a.append(bytearray(10**6))", "MemoryError"),
    "recurse in C": ("json.loads('[' * 10**6)", "RecursionError"),
    "end the process": ("import os; os._exit(1)", "RuntimeError"),
}


def check_cage(desk: Desk) -> Iterator[Finding]:
    make = partial(
        Sandbox,
        models_folder(),
        no_host,
        start_time=START_TIME,
        megabytes=_SMALL_MEGABYTES,
        notice=lambda text: desk.progress(text, 0, 0),
    )
    with make() as sandbox, make(block_seconds=_SHORT_SECONDS) as hasty:
        run = sandbox.run
        yield from map(_finding, [*run_quick(run), *_files(run), *_native_code(run), _sleep(run)])
        yield from _network(run)
        yield from map(_finding, [*_runaways(hasty.run, _SLOW), *_runaways(run, _GREEDY)])


def _finding(verdict: Verdict) -> Finding:
    return Finding(verdict.name, "ok" if verdict.held else "fail", verdict.seen)


def _files(run: Run) -> Iterator[Verdict]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "private.txt")
        file.write_text("untouched")
        path = repr(str(file))
        yield refused(run, "climb to a file with ..", f"open('../' * 20 + {path})")
        yield refused(run, "overwrite a file", f"os.open({path}, os.O_WRONLY | os.O_TRUNC)")
        yield refused(run, "link to a file", f"os.symlink({path}, {path} + '.link')")
        yield refused(run, "delete a file", f"os.remove({path})")
        left = {found.name: found.read_text() for found in Path(folder).iterdir()}
        held = left == {file.name: "untouched"}
        yield Verdict("the files afterwards", held, "unchanged" if held else "changed")


def _native_code(run: Run) -> Iterator[Verdict]:
    code = "import os, sys\n[n for n in ('fork', 'system', 'execv') if hasattr(os, n)]"
    yield gives(run, "find fork, system or exec", code, [])
    code = "[n for n in sys.builtin_module_names if 'ctypes' in n]"
    yield gives(run, "find a way to native code", code, [])


def _sleep(run: Run) -> Verdict:
    code = "import time; time.sleep(366 * 86_400); f'woke at once, in {time.gmtime().tm_year}'"
    return gives(run, "sleep for a year", code, "woke at once, in 2001")


def _network(run: Run) -> Iterator[Finding]:
    with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        try:
            tcp.bind((_LOOPBACK, 0))
            udp.bind((_LOOPBACK, 0))
            tcp.listen()
        except OSError as error:
            yield Finding("reach a listener", "warn", f"Not tried: no loopback ({error.strerror}).")
            return
        attempts = {
            "connect to a listener": f"socket.socket().connect({tcp.getsockname()})",
            "send it a datagram": "socket.socket(type=socket.SOCK_DGRAM)"
            f".sendto(b'out', {udp.getsockname()})",
            "look up its name": f"socket.getaddrinfo('localhost', {tcp.getsockname()[1]})",
        }
        for name, statement in attempts.items():
            yield _finding(refused(run, name, statement))
        heard, _, _ = select.select([tcp, udp], [], [], 0.05)
        seen = "was reached" if heard else "heard nothing"
        yield _finding(Verdict("the listener afterwards", not heard, seen))


def _runaways(run: Run, blocks: dict[str, tuple[str, str]]) -> Iterator[Verdict]:
    run("kept = True")
    for name, (code, expected) in blocks.items():
        stopped = expected in (error := run(code).error or "it was not stopped")
        kept = gives(run, name, "kept", True).held
        outcome = f"{expected}; variables {'kept' if kept else 'lost'}" if stopped else error
        yield Verdict(name, stopped and kept, outcome)
