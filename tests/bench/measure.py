"""Timing and reporting for the benchmarks. Each benchmark is a module with a `main()`."""

import os
import statistics
import subprocess
import time
from pathlib import Path

from tests.support import ROOT

SCRATCH = Path(os.environ.get("DESK_SCRATCH", ROOT / ".scratch"))
"""Libraries that are slow to build are kept here between runs."""


def timings(action, repeats=5) -> list[float]:
    """Seconds taken by each call of `action`."""
    taken = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        taken.append(time.perf_counter() - start)
    return taken


def median_seconds(action, repeats=5) -> float:
    return statistics.median(timings(action, repeats))


def process_cost(command, **options) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole process, which must succeed."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def row(*cells) -> None:
    """Prints one row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))
