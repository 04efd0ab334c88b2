"""Packs the profile's code as one file that any Python 3.11 runs, with nothing installed."""

import zipfile
from importlib.resources import files
from pathlib import Path

_MAIN = """\
import dataclasses, json, sys

if sys.version_info < (3, 11):
    sys.exit("desk needs Python 3.11 or later. Run this file with the Python that desk will use.")

from desk.bundle.profile import this_machine

print(json.dumps(dataclasses.asdict(this_machine()), indent=2))
"""


def write_profiler(path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("__main__.py", _MAIN)
        archive.writestr("desk/__init__.py", "")
        for module in ("errors.py", "gpu.py", "bundle/__init__.py", "bundle/profile.py"):
            archive.writestr(f"desk/{module}", files("desk").joinpath(module).read_bytes())
