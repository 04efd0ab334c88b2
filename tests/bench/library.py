"""Reading files in: novels to the first hit, an idle sync, a large table, ordinary documents."""

import argparse
import csv
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from desk.api import Desk
from tests.bench.measure import header, median_seconds, process_cost, row
from tests.support import DESK, SHARED_DATA

FIRST_HIT = "QUERY 'capitaine Nemo' FROM docs USING sparse LIMIT 5"
MARKITDOWN = """
import contextlib, sys
from markitdown import MarkItDown
converter = MarkItDown()
for path in sys.argv[1:]:
    with contextlib.suppress(Exception):
        converter.convert(path)
"""


def add(home, *paths):
    return process_cost([DESK, "add", *paths, "--no-embed", "--home", home])


def novels(scratch, copies):
    """Seconds and megabytes from `add` to the first keyword hit."""
    folder, home = scratch / f"novels-{copies}", scratch / f"novels-{copies}-home"
    folder.mkdir()
    for copy in range(copies):
        for novel in (SHARED_DATA / "verne-fr").iterdir():
            # Every copy reads differently, so that no two share their records' texts.
            text = novel.read_text().replace(" de ", f" de{copy or ''} ")
            (folder / f"{copy}-{novel.name}").write_text(text)
    costs = add(home, folder), process_cost([DESK, "query", FIRST_HIT, "--home", home])
    with Desk(home) as desk:
        assert desk.query(FIRST_HIT).rows
    return sum(seconds for seconds, _ in costs), max(megabytes for _, megabytes in costs)


def idle_sync(scratch, files):
    folder, home = scratch / "notes", scratch / "notes-home"
    for number in range(files):
        path = folder / str(number % 100) / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"Note {number} says that the tide turns at noon.\n")
    row(f"add {files:,} small files", f"{add(home, folder)[0]:.1f} s", "")
    whole = median_seconds(lambda: process_cost([DESK, "sync", "--no-embed", "--home", home]), 3)
    row(f"sync of {files:,} unchanged files, whole process", f"{whole:.2f} s", "1.5 s")
    with Desk(home) as desk:
        seconds = median_seconds(lambda: desk.sync(embed=False), 3)
    row("the same from Python", f"{seconds:.2f} s", "")


def large_table(scratch, rows):
    path = scratch / "orders.jsonl"
    with path.open("w") as file:
        for n in range(rows):
            order = {
                "tenant": f"t{n % 10}",
                "amount": n % 997 / 4,
                "day": f"2024-03-{n % 28 + 1:02}",
            }
            print(json.dumps(order | {"text": f"Order {n} left the depot on time."}), file=file)
    seconds, megabytes = add(scratch / "orders-home", path)
    row(f"add a table of {rows:,} rows", f"{seconds:.1f} s, {megabytes:.0f} MB", "")


def ordinary_documents(scratch):
    """Without the scan, which markitdown cannot read and desk would spend its time on."""
    with (SHARED_DATA / "files" / "files.tsv").open() as listing:
        names = [line["file"] for line in csv.DictReader(listing, delimiter="\t")]
    files = [SHARED_DATA / "files" / name for name in names if name != "testOCR.pdf"]
    ours = median_seconds(lambda: add(tempfile.mkdtemp(dir=scratch), *files), 3)
    row(f"add {len(files)} ordinary documents, whole process", f"{ours:.2f} s", "")

    uv = shutil.which("uv") or Path(sys.executable).with_name("uv")
    command = [uv, "run", "--quiet", "--isolated", "--no-project", "--python", sys.executable]
    command += ["--with", "markitdown[pdf,docx,pptx,xlsx]", "python", "-c"]
    # Timed from inside its environment, after a first run that compiles its bytecode.
    timer = (
        "import statistics, subprocess, sys, timeit\n"
        "run = lambda: subprocess.run([sys.executable, '-c', *sys.argv[1:]], check=True)\n"
        "print(statistics.median(timeit.repeat(run, number=1, repeat=4)[1:]))"
    )
    theirs = float(subprocess.check_output([*command, timer, MARKITDOWN, *files]))
    row(
        "markitdown, converting them only", f"{theirs:.2f} s ({theirs / ours:.1f} times)", "2 times"
    )


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="only check that it runs")
    copies, files, rows = (
        (2, 500, 5_000) if parser.parse_args(arguments).small else (10, 10_000, 200_000)
    )
    header("Measure", "Result", "Target")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        once, megabytes = novels(scratch, 1)
        row(
            "33 novels, to the first keyword hit",
            f"{once:.1f} s, {megabytes:.0f} MB",
            "10 s, 600 MB",
        )
        seconds, megabytes = novels(scratch, copies)
        result = f"{seconds:.1f} s ({seconds / once:.1f} times), {megabytes:.0f} MB"
        row(f"{copies} times that library", result, "12 times, 1,500 MB")
        idle_sync(scratch, files)
        large_table(scratch, rows)
        ordinary_documents(scratch)


if __name__ == "__main__":
    main(sys.argv[1:])
