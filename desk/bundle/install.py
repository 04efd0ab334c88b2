"""Checks this bundle's files and this machine, then installs desk and its models.

It needs only Python: no network, no compiler and no pip.
"""

# An old Python must get as far as being told which one the bundle needs.
from __future__ import annotations

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from typing import Any

FORMAT = 1
MANIFEST = "manifest.json"
PROFILER = "profiler.pyz"
_COPY_AGAIN = "Nothing was installed. Copy and unpack the bundle again."


class Refusal(Exception):
    """Why the bundle is not installed."""


def read_manifest(bundle: Path) -> dict[str, Any]:
    try:
        manifest = dict(json.loads((bundle / MANIFEST).read_bytes()))
        if manifest["format"] != FORMAT:
            raise ValueError(
                f"its format is {manifest['format']}, and this installer's is {FORMAT}"
            )
        # The manifest's own sum catches damage to the parts that no other file vouches for.
        if manifest.pop("sha256") != seal(manifest):
            raise ValueError("its SHA-256 sum differs")
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise Refusal(f"{MANIFEST} is damaged or missing ({error}). {_COPY_AGAIN}") from error
    return manifest


def seal(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


def check_python(needed: str) -> None:
    running = f"{sys.version_info.major}.{sys.version_info.minor}"
    if running != needed:
        raise Refusal(
            f"This bundle is for Python {needed}, and this is Python {running}. Run the installer "
            f"with python{needed}, or make a bundle for this machine's profile."
        )


def check_files(bundle: Path, files: dict[str, Any]) -> None:
    problems = []
    for name, listed in files.items():
        if not (bundle / name).is_file():
            problems.append(f"{name} is missing")
            continue
        with (bundle / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != listed["sha256"]:
                problems.append(f"{name} is damaged")
    if problems:
        more = f"; and {len(problems) - 5} more" if len(problems) > 5 else ""
        raise Refusal(f"{'; '.join(problems[:5])}{more}. {_COPY_AGAIN}")


def check_machine(bundle: Path, needs: dict[str, Any]) -> None:
    sys.path.insert(0, str(bundle / PROFILER))
    from desk.bundle.profile import Profile, shortfalls, this_machine

    if problems := shortfalls(this_machine(), Profile(**needs)):
        raise Refusal(
            f"This bundle is for another machine: {'; '.join(problems)}. Save the output of "
            f"`python3 {bundle / PROFILER}`, and give it to `desk bundle --for`."
        )


def run(job: str, *command: str | Path) -> str:
    # Only the models folder is inherited: a token or a path to other packages would mislead.
    inherited = (name for name in os.environ if not name.startswith(("DESK_", "PIP_", "PYTHON")))
    environment = {name: os.getenv(name, "") for name in (*inherited, "DESK_MODELS")}
    environment["PIP_CONFIG_FILE"] = os.devnull
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        reason = (done.stderr + done.stdout).strip()[-1500:] or f"status {done.returncode}"
        raise Refusal(f"Could not {job}: {reason}")
    return done.stdout


def install_wheels(wheels: list[Path], environment: Path) -> None:
    print(f"Installing {len(wheels)} wheels into {environment}", file=sys.stderr)
    # Some systems' Python has no pip to put in a new environment, so pip runs from its wheel.
    venv.create(environment, symlinks=True)
    pip = next(wheel for wheel in wheels if wheel.name.startswith("pip-")) / "pip"
    options = ("--no-index", "--no-deps", "--no-cache-dir", "--disable-pip-version-check")
    python = environment / "bin" / "python"
    run("install the wheels", python, "-I", pip, "install", *options, *wheels)
    run("load llama.cpp", python, "-I", "-c", "import llama_cpp")


def install_models(bundle: Path, manifest: dict[str, Any], environment: Path) -> None:
    python, desk = environment / "bin" / "python", environment / "bin" / "desk"
    ask = "from desk.home import models_folder; print(models_folder())"
    folder = Path(run("find the models folder", python, "-I", "-c", ask).rstrip("\n"))
    print(f"Copying the models into {folder}", file=sys.stderr)
    for name in manifest["files"]:
        if name.startswith("models/"):
            copy_whole(bundle / name, folder / name.removeprefix("models/"))
    print("Compiling the sandbox for this machine", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        block = Path(scratch, "block.py")
        block.write_text("qql('SHOW COLLECTIONS')")
        run("start the sandbox", desk, "exec", "--home", Path(scratch, "home"), block)
    for model in manifest["models"]:
        choice = model["name"] or folder / model["file"]
        run(f"choose {choice}", desk, "models", "use", choice, "--role", model["role"])


def copy_whole(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.part")
    try:
        shutil.copyfile(source, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def install(bundle: Path, manifest: dict[str, Any], prefix: Path) -> Path:
    """Installs into a new environment, and only then points `prefix/bin/desk` at it."""
    command, store = prefix / "bin" / "desk", prefix / "lib" / "desk"
    previous = command.resolve().parent.parent if command.is_symlink() else None
    if os.path.lexists(command) and not (previous and previous.parent == store.resolve()):
        raise Refusal(f"{command} exists and is not from a bundle. Remove it, or use --prefix.")
    environment = store / f"{manifest['desk']}-{os.urandom(4).hex()}"
    wheels = [bundle / name for name in manifest["files"] if name.startswith("wheels/")]
    try:
        install_wheels(wheels, environment)
        install_models(bundle, manifest, environment)
        command.parent.mkdir(exist_ok=True)
        command.unlink(missing_ok=True)
        command.symlink_to(environment / "bin" / "desk")
    except BaseException:
        shutil.rmtree(environment, ignore_errors=True)
        raise
    if previous:
        shutil.rmtree(previous, ignore_errors=True)
    return command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--prefix",
        type=Path,
        default=Path("~/.local"),
        help="desk goes in PREFIX/lib/desk, and the command in PREFIX/bin (default: ~/.local)",
    )
    parser.add_argument("--check", action="store_true", help="check, and install nothing")
    options = parser.parse_args()
    bundle = Path(__file__).resolve().parent
    try:
        manifest = read_manifest(bundle)
        check_python(manifest["needs"]["python"])
        check_files(bundle, manifest["files"])
        check_machine(bundle, manifest["needs"])
        print(f"All {len(manifest['files'])} files are intact, and they suit this machine.")
        if not options.check:
            command = install(bundle, manifest, options.prefix.expanduser().resolve())
            print(f"Installed desk {manifest['desk']} as {command}")
    except (Refusal, OSError) as error:
        sys.exit(f"install.py: {error}")


if __name__ == "__main__":
    main()
