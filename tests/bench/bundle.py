"""Makes a real bundle, then installs it and asks a question with no network, cache or compiler.

Run: python -m tests.bench.bundle [OPTIONS FOR desk bundle]. It needs Linux's unshare.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support import DESK

MODELS = ("--model", "smollm2-135m", "--model", "minilm", "--model", "ms-marco-minilm")


def timed(label, *command, **options):
    start = time.perf_counter()
    output = subprocess.check_output(command, text=True, **options)
    print(f"| {label} | {time.perf_counter() - start:.1f} s |", flush=True)
    return output


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        home, python = folder / "home", Path(sys.executable).resolve()
        home.mkdir()
        (folder / "boiler.txt").write_text("The boiler was last serviced in March 2021.\n")
        air_gap = (shutil.which("unshare"), "--map-root-user", "--net")
        bare = {"HOME": str(home), "PATH": str(home / ".local" / "bin"), "DESK_THREADS": "1"}

        def far(label, *command):
            return timed(label, *air_gap, *command, cwd=folder, env=bare)

        print("| Step | Result |\n|---|---|")
        options = sys.argv[1:] or MODELS
        made = json.loads(timed("desk bundle", DESK, "bundle", *options, "--json", cwd=folder))
        print(f"| archive | {made['bytes'] / 1e6:.0f} MB, {made['wheels']} wheels |")
        far("unpack", python, "-m", "tarfile", "-e", made["path"])
        far("install", python, "desk-bundle/install.py")
        far("desk add", "desk", "add", "boiler.txt")
        question = "When was the boiler last serviced?"
        asked = json.loads(far("desk ask", "desk", "ask", question, "--json"))
        print(f"| {question} | {asked['status']}: {asked['answer']} |")


if __name__ == "__main__":
    main()
