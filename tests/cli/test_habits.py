"""What people expect of any command-line tool."""

import os
import pty
import re
import subprocess
from importlib import metadata, resources

import pytest

from desk import Desk
from desk.testing import ScriptedModel
from scripts import cli_reference
from tests.support import DESK, run_desk

ENGINES = {"qdrant_client", "qdrant_edge", "llama_cpp", "wasmtime"}


def test_the_reference_is_current():
    written = cli_reference.PAGE.read_text(encoding="utf-8")
    assert written == cli_reference.reference(), "Run: python scripts/cli_reference.py"


def test_version():
    assert run_desk("--version").stdout == f"desk, version {metadata.version('desk-rlm')}\n"


def test_the_packages_are_typed():
    assert all((resources.files(name) / "py.typed").is_file() for name in ("desk", "wasm_sandbox"))


@pytest.mark.parametrize(
    ("typed", "completed"), [("desk rep", "replay"), ("desk log --ht", "--html")]
)
def test_bash_completes_commands_and_options(typed, completed):
    script = f"""
        eval "$(_DESK_COMPLETE=bash_source "$0")"
        COMP_WORDS=({typed}); COMP_CWORD={typed.count(" ")}
        _desk_completion "$0"; echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-c", script, DESK], text=True).strip() == completed


def on_a_terminal(*arguments) -> bytes:
    screen, terminal = pty.openpty()
    with os.fdopen(screen, "rb", buffering=0) as reader, os.fdopen(terminal, "wb") as writer:
        subprocess.run([DESK, *arguments], stdout=writer, stderr=writer, check=False)
        return reader.read(4096)


def test_colour_is_for_a_terminal_that_wants_it(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert b"\x1b[" in on_a_terminal("log", "nothing")
    assert run_desk("log", "nothing").stderr.startswith("desk: There is no run")
    monkeypatch.setenv("NO_COLOR", "1")
    assert on_a_terminal("log", "nothing").startswith(b"desk: There is no run")


@pytest.mark.parametrize(
    "command",
    [
        ["--help"],
        ["ls"],
        ["log"],
        ["log", "last"],
        ["query", "QUERY 'pump' FROM docs USING sparse"],
    ],
    ids=" ".join,
)
def test_a_light_command_imports_no_engine(command, tmp_path):
    (tmp_path / "note.txt").write_text("The pump failed.")
    with Desk(model=ScriptedModel(["FINAL(The pump)"])) as desk:
        desk.add([tmp_path / "note.txt"], embed=False)
        desk.ask("What failed?", strategy="whole")
    done = run_desk(*command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"^import time:.*\| +(\w+)", done.stderr, re.MULTILINE))
    assert (done.returncode, "click" in imported) == (0, True)
    assert not imported & ENGINES
