"""Fills .venv from requirements.lock. `install.py tools` stops after uv and just."""

import hashlib
import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / "bin"
LOCK = ROOT / "requirements.lock"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(*command: object, **environment: str) -> None:
    words = [str(word) for word in command]
    if subprocess.run(words, cwd=ROOT, env=environment | os.environ, check=False).returncode:
        sys.exit(f"Set-up stopped, for the reason above. It was running: {' '.join(words)}")


def install_tools() -> None:
    if (BIN / "uv").exists() and (BIN / "just").exists():
        return
    say("Installing uv and just into .venv")
    run(sys.executable, "-m", "venv", VENV)
    pins = re.findall(r"^(?:uv|rust-just)==.*\n(?: .*\n)+", LOCK.read_text(), re.MULTILINE)
    with tempfile.TemporaryDirectory() as folder:
        wanted = Path(folder, "tools.txt")
        wanted.write_text("".join(pins))
        run(BIN / "python", "-m", "pip", "install", "--quiet", "--require-hashes", "-r", wanted)


def install_desk() -> None:
    gpu = runpy.run_path(str(ROOT / "desk" / "gpu.py"))["find_gpu"]()
    backend = gpu.backend if gpu and not gpu.missing_tool else "CPU"
    inputs = LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    wanted = f"{backend} {hashlib.sha256(inputs).hexdigest()}"
    stamp = VENV / "installed"
    installed = stamp.read_text() if stamp.exists() else ""
    if installed == wanted:
        return

    if gpu and gpu.missing_tool:
        say(f"To use {gpu.name}, install {gpu.missing_tool} and run ./just setup again.")
    options = []
    if not installed.startswith(backend):
        say(f"Building llama.cpp for {backend}. This takes several minutes, once.")
        options += ["--reinstall-package", "llama-cpp-python"]
    if backend != "CPU":
        # uv caches a built wheel by its config settings, but not by CMAKE_ARGS.
        setting = f"llama-cpp-python:cmake.define.GGML_{backend}=ON"
        options += ["--config-settings-package", setting]
    install = [BIN / "uv", "pip", "install", "--quiet", "--python", BIN / "python"]
    locked = ["--compile-bytecode", "--require-hashes", "-r", LOCK]
    run(*install, *locked, *options, CMAKE_ARGS="-DLLAVA_BUILD=OFF")
    run(*install, "--no-deps", "--no-build-isolation", "--editable", ROOT)
    stamp.write_text(wanted)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("desk needs Python 3.11 or later. Name one: PYTHON=python3.11 ./just setup")
    install_tools()
    if sys.argv[1:] != ["tools"]:
        install_desk()
