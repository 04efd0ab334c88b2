"""Builds the guest on first use, and keeps it.

The portable guest (`.wasm`) runs on any machine, and its digest is in its name. Two builds differ
in string hashes and set order, so a run repeats exactly only on the build that it ran on. The
compiled guest (`.cwasm`) is this machine's code, and can always be made again from the other.
"""

import hashlib
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from wasm_sandbox.results import Notice, SandboxError

if TYPE_CHECKING:
    from wasmtime import Engine
    from wasmtime.component import Component

_PACKAGE = Path(__file__).parent
_COMPONENTIZE = "import componentize_py; componentize_py.script()"


def portable_guest(cache: Path, notice: Notice) -> Path:
    """The guest for this source and this componentize-py, built if it is not there."""
    folder = cache / "sandbox"
    pattern = f"guest-{_source_key()}-*.wasm"
    if not any(folder.glob(pattern)):
        with _workshop(folder, notice) as scratch:
            if not any(folder.glob(pattern)):
                notice("Building the sandbox. This takes about a minute, once.")
                built = _componentize(scratch)
                built.replace(folder / pattern.replace("*", _digest(built.read_bytes())))
    # Should a bundle bring a second build, every process still picks the same one.
    return min(folder.glob(pattern))


def guest_digest(guest: Path) -> str:
    return guest.stem.rpartition("-")[2]


def compiled_guest(engine: "Engine", guest: Path, notice: Notice) -> "Component":
    """Loads `guest` as machine code, compiling it if that is missing or for another processor."""
    from wasmtime import WasmtimeError
    from wasmtime.component import Component

    compiled = guest.with_name(f"{guest.stem}-{_machine_key()}.cwasm")
    with suppress(WasmtimeError):
        return Component.deserialize_file(engine, str(compiled))
    with _workshop(guest.parent, notice) as scratch:
        with suppress(WasmtimeError):
            return Component.deserialize_file(engine, str(compiled))
        portable = guest.read_bytes()
        if _digest(portable) != guest_digest(guest):
            raise SandboxError(f"{guest} is damaged. Delete it, and it will be built again.")
        notice("Compiling the sandbox for this machine, once.")
        (scratch / compiled.name).write_bytes(Component(engine, portable).serialize())
        (scratch / compiled.name).replace(compiled)
    return Component.deserialize_file(engine, str(compiled))


@contextmanager
def _workshop(folder: Path, notice: Notice) -> Iterator[Path]:
    """A scratch folder beside the results, held by one process at a time."""
    from filelock import FileLock, Timeout

    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "build.lock")
        try:
            held = lock.acquire(timeout=0)
        except Timeout:
            notice("Waiting for another process that is building the sandbox.")
            held = lock.acquire()
        with held, tempfile.TemporaryDirectory(dir=folder) as scratch:
            yield Path(scratch).resolve()
    except OSError as error:
        advice = "Check the folder's permissions and free space."
        raise SandboxError(f"Cannot keep the sandbox in {folder}: {error}. {advice}") from error


def _componentize(scratch: Path) -> Path:
    # Building runs the guest's imports and keeps its memory. componentize-py would put this
    # machine's packages ahead of the standard library, so it is shown an empty environment.
    (scratch / "empty" / "site-packages").mkdir(parents=True)
    environment = os.environ | {"VIRTUAL_ENV": str(scratch / "empty")}
    (scratch / "source" / "guest").mkdir(parents=True)
    for file in _sources():
        (scratch / "source" / file.relative_to(_PACKAGE)).write_bytes(file.read_bytes())
    command = [sys.executable, "-c", _COMPONENTIZE, "-d", "source/sandbox.wit", "-w", "sandbox"]
    command += ["componentize", "guest.app", "-p", "source", "-o", "guest.wasm"]
    done = subprocess.run(
        command, cwd=scratch, env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise SandboxError(f"componentize-py could not build the sandbox: {done.stderr[-1500:]}")
    return scratch / "guest.wasm"


def _sources() -> list[Path]:
    return [_PACKAGE / "sandbox.wit", *sorted((_PACKAGE / "guest").glob("*.py"))]


@cache
def _source_key() -> str:
    texts = [file.read_text(encoding="utf-8") for file in _sources()]
    return _digest("\0".join([version("componentize-py"), *texts]).encode())[:12]


@cache
def _machine_key() -> str:
    return f"wasmtime{version('wasmtime')}-{sys.platform}-{platform.machine()}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
