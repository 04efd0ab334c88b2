"""`just reproduce`: all of docs/benchmarks.md, or without its data, the demo's questions."""

import subprocess

from tests.bench.__main__ import run, speed_benchmarks
from tests.bench.measure import SCRATCH
from tests.support import DESK, ROOT, SHARED_DATA

ACCURACY = [
    ["needles", "--tier", "T4"],
    ["needles", "--tier", "T4", "--language", "fr", "--no-embed"],
    ["needles", "--tier", "T2", "--strategy", "all"],
    ["counts", "--no-embed"],
    ["mapping", "trec"],
    ["spam"],
    ["relevance", "scifact"],
    ["hidden"],
]


def on_the_demo():
    print(f"There is no {SHARED_DATA}, so this scores the demo's own questions.", flush=True)
    desk = [DESK, "--home", SCRATCH / "reproduce"]
    subprocess.run([*desk, "add", *(ROOT / "data/demo").glob("*/")], check=True)
    subprocess.run([*desk, "eval", ROOT / "data/questions/demo.jsonl"], check=True)


def main():
    if not SHARED_DATA.is_dir():
        on_the_demo()
        return
    for benchmark in [*ACCURACY, *speed_benchmarks(), ["overhead"], ["scale", "1000000"]]:
        run(*benchmark)


if __name__ == "__main__":
    main()
