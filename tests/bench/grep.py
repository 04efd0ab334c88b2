"""grep and whole documents over the French novels, beside Python's `re` on the same text."""

import re
import tempfile
from pathlib import Path

from desk import Desk
from desk.gateway import CONTEXT_SEPARATOR
from tests.bench.measure import header, median_seconds, process_cost, row, timings
from tests.support import DESK, SHARED_DATA

PATTERNS = [
    "Farragut",
    "Scotia",
    "frégate",
    r"deux\s+mille\s+dollars",
    r"\bîle\b",
    "Nemo|Aronnax",
    r"\d+\s+lieues",
    r"capitaine\s+\w+",
]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        with Desk(home) as desk:
            desk.add([SHARED_DATA / "verne-fr"], embed=False)
            access = desk.gateway.open()
            header("33 French novels", "ms")
            [first_listing] = timings(access.sources, 1)
            row("list the sources", _ms(first_listing))
            row("read every document", _ms(median_seconds(lambda: _documents(access))))
            [first_grep] = timings(lambda: access.grep(PATTERNS[0]), 1)
            row("a process's first grep, which reads and folds the text", _ms(first_grep))
            _compare(access, CONTEXT_SEPARATOR.join(_documents(access)))
        _through_the_command(home, Path(scratch, "block.py"))


def _documents(access):
    return [access.document(source.source) for source in access.sources()]


def _compare(access, context):
    header("Pattern, ignoring case", "grep, ms", "re, ms", "Times faster", "grep found", "re found")
    for pattern in PATTERNS:
        native = re.compile(pattern, re.IGNORECASE)
        ours = median_seconds(lambda pattern=pattern: access.grep(pattern))
        theirs = median_seconds(lambda native=native: native.findall(context), 3)
        counts = access.grep(pattern).total, len(native.findall(context))
        cell = "`" + pattern.replace("|", r"\|") + "`"
        row(cell, _ms(ours), _ms(theirs), f"{theirs / ours:.1f}", *counts)


def _through_the_command(home, block):
    header("`desk exec` of all the patterns, whole process", "Seconds")
    searches = {"grep": "grep(p).total", "re on context": "len(re.findall(p, context, re.I))"}
    for name, search in searches.items():
        block.write_text(f"import re\nprint([{search} for p in {PATTERNS!r}])")
        seconds, _ = min(process_cost([DESK, "exec", block, "--home", home]) for _ in range(2))
        row(name, f"{seconds:.2f}")


def _ms(seconds):
    return f"{seconds * 1000:.1f}"


if __name__ == "__main__":
    main()
