"""What tests and benchmarks share."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED_DATA = Path(os.environ.get("DESK_DATA", ROOT.parent / "shared" / "data")).resolve()
DESK = str(Path(sys.executable).with_name("desk"))


def run_desk(*arguments, **options) -> subprocess.CompletedProcess:
    """Runs the installed command, as a user would."""
    command = [DESK, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def desk_json(*arguments, **options):
    return json.loads(run_desk(*arguments, "--json", **options).stdout)
