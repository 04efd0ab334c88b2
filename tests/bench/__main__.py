"""`just bench [NAME [ARGUMENT]...]`: one benchmark, or all that measure speed."""

import subprocess
import sys

from tests.support import SHARED_DATA

SYNTHETIC = [["scale", "2000", "20000", "200000"], ["commands"], ["mcp"]]
ON_PUBLIC_DATA = [["sandbox"], ["grep"], ["library"], ["embedding"], ["mapping", "speed"]]


def run(name, *arguments) -> None:
    """In a process of its own, so that no benchmark inherits another's memory or threads."""
    print(f"\n## just bench {' '.join([name, *arguments])}", flush=True)
    command = [sys.executable, "-m", f"tests.bench.{name}", *arguments]
    if status := subprocess.run(command, check=False).returncode:
        sys.exit(status)


def speed_benchmarks() -> list[list[str]]:
    if SHARED_DATA.is_dir():
        return SYNTHETIC + ON_PUBLIC_DATA
    print("Some benchmarks are left out: they need DESK_DATA (see docs/benchmarks.md).")
    return SYNTHETIC


if __name__ == "__main__":
    for benchmark in [sys.argv[1:]] if sys.argv[1:] else speed_benchmarks():
        run(*benchmark)
