"""exec, grep, ask, map and log on the synthetic libraries: `just bench commands 2000 20000`.

The chat model is the 135M one, so that the rows show what desk itself adds as a library grows.
"""

import itertools
import subprocess
import sys
import time

from desk import Desk
from tests.bench.measure import header, median_seconds, process_cost, row
from tests.bench.scale import build
from tests.bench.synthetic import MODEL, SyntheticLibrary, questions
from tests.support import DESK

CHAT = "smollm2-135m"
BLOCKS = {"exec, a COUNT": "qql('COUNT FROM docs')", "exec, a grep": "grep(r'bab\\w+k').total"}
SELECTION = "SCROLL FROM docs LIMIT 4"


def measure(library):
    # A map's results are kept, so each repeat has to ask something new.
    instructions = (f"Is this about {time.time()}?" for _ in itertools.count())
    asked = iter(questions(9))
    header(f"{library.size:,} records", "Python, warm (s)", "Whole process (s)")

    def report(name, in_python, *arguments):
        in_python()
        warm = median_seconds(in_python, 3)
        whole, _ = process_cost(
            [DESK, "--home", library.home, *arguments], stderr=subprocess.DEVNULL
        )
        row(name, f"{warm:.3f}", f"{whole:.2f}")

    with Desk(library.home, model=CHAT, embedding_model=MODEL) as desk:
        for name, code in BLOCKS.items():
            (file := library.home.with_name("block.py")).write_text(code)
            report(name, lambda c=code: desk.exec(c, as_owner=True), "exec", file, "--as-owner")
        as_owner = ["--as-owner", "--model", CHAT]
        report("ask", lambda: desk.ask(next(asked), as_owner=True), "ask", next(asked), *as_owner)
        report(
            "map, 4 records",
            lambda: desk.map(
                next(instructions), select=SELECTION, labels=["a", "b"], as_owner=True
            ),
            *("map", next(instructions), "--select", SELECTION, "--labels", "a,b", *as_owner),
        )
        report("log", lambda: desk.journal.steps(desk.journal.run("last").id), "log", "last")


def main():
    for library in map(SyntheticLibrary, map(int, sys.argv[1:] or [2_000, 20_000, 200_000])):
        build(library)
        measure(library)


if __name__ == "__main__":
    main()
