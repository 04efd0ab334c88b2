"""Times retrieval at each size given: `python -m tests.bench.scale 2000 20000 200000 1000000`.

A library and its indexes are built on the first run and kept; `--build` stops there.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time

import numpy as np

from tests.bench.measure import header, row, timings
from tests.bench.scale_alternatives import Comparison
from tests.bench.synthetic import MODEL, POLICY, SyntheticLibrary, questions
from tests.support import DESK

VISIBLE = (1, 10, 100)
SELECTIVITIES = (0.01, 0.1, 1, 3, 5, 10, 30, 90)
KINDS = {
    "sparse": "QUERY '{q}' FROM docs USING sparse LIMIT 10",
    "dense": "QUERY '{q}' FROM docs USING dense LIMIT 10",
    "hybrid": "QUERY '{q}' FROM docs LIMIT 10",
    "BOOST": "QUERY '{q}' FROM docs BOOST (score * LN(2 + n)) LIMIT 10",
    "GROUP BY": "QUERY '{q}' FROM docs GROUP BY level SIZE 2 LIMIT 5",
    "MMR": "QUERY MMR '{q}' DIVERSITY 0.5 CANDIDATES 50 FROM docs LIMIT 10",
    "RECOMMEND": "QUERY RECOMMEND POSITIVE ('{id}') FROM docs LIMIT 10",
    "DISCOVER": "QUERY DISCOVER TARGET '{q}' CONTEXT (POSITIVE 'a' NEGATIVE 'b') FROM docs",
    "POINTS": "QUERY POINTS ('{id}') FROM docs",
    "ORDER BY": "QUERY ORDER BY n DESC FROM docs LIMIT 10",
    "SAMPLE": "QUERY SAMPLE RANDOM FROM docs LIMIT 10",
    "SCROLL": "SCROLL FROM docs WHERE n < {half} LIMIT 10",
    "COUNT": "COUNT FROM docs WHERE n >= {half}",
    "FACET": "FACET level FROM docs",
}
THROUGH_THE_CLI = ("sparse", "dense", "hybrid", "SCROLL", "COUNT", "FACET")
# A child's peak memory starts at its parent's, so a small process starts the one that is measured.
_MEASURE = (
    "import json, sys; from tests.bench.measure import process_cost; "
    "print(json.dumps(process_cost(sys.argv[1:])))"
)


def seconds_of(action):
    return timings(action, 1)[0]


def milliseconds(taken):
    return f"{1e3 * statistics.median(taken):.1f} / {1e3 * np.percentile(taken, 95):.1f} ms"


def each_timed(action, items):
    """One warm-up, then each item once, so that no result comes from a cache."""
    action(items[0])
    return [seconds_of(lambda item=item: action(item)) for item in items[1:]]


def build(library):
    """The seconds that each step took when the library was built."""
    record = library.home.with_name("built.json")
    if not record.exists():
        shutil.rmtree(library.home.parent, ignore_errors=True)
        library.write_files()
        with library.open() as desk:
            desk.home.policies.write_text(POLICY)
            taken = {"add, no embedding": seconds_of(lambda: desk.add(library.files, embed=False))}
            library.store_vectors(desk)
            for kind in ("sparse", "dense"):
                text = KINDS[kind].format(q="first")
                taken[f"first {kind} query, building its index"] = seconds_of(
                    lambda text=text: desk.query(text, as_owner=True)
                )
        record.write_text(json.dumps(taken))
    with library.open() as desk:
        desk.query("QUERY 'first' FROM docs", as_owner=True)
        for percent in shares(library):
            desk.query("QUERY 'first' FROM docs", token=desk.token(library.claims(percent)))
    return json.loads(record.read_text())


def shares(library):
    """At a million, the owner's indexes stand for 100%: a second copy would double the build."""
    return VISIBLE if library.size < 1_000_000 else VISIBLE[:-1]


def statements(desk, template, count):
    ids = [r.id for r in desk.query(f"SCROLL FROM docs LIMIT {count}", as_owner=True).rows]
    return [
        template.format(q=question, id=name, half=5_000 + index)
        for index, (question, name) in enumerate(zip(questions(count), ids, strict=True))
    ]


def time_kinds(desk, repeats):
    for question in questions(repeats):
        desk.models.embed_query(question)
    for kind, template in KINDS.items():
        texts = statements(desk, template, repeats)
        taken = each_timed(lambda text: desk.query(text, as_owner=True), texts)
        row(f"{kind}, Python", milliseconds(taken))


def time_identities(library, desk, repeats):
    asked = questions(repeats)
    for question in asked:
        desk.models.embed_query(question)
    comparison = Comparison(library, desk, asked[:20])
    callers = {f"{p}% visible": {"token": desk.token(library.claims(p))} for p in shares(library)}
    callers.setdefault("100% visible", {"as_owner": True})
    for name, caller in callers.items():

        def run(text, caller=caller):
            return desk.query(text, **caller)

        taken = each_timed(run, [KINDS["hybrid"].format(q=question) for question in asked])
        row(f"hybrid, {name}, token to audit row", milliseconds(taken))
        worst = max(
            (time_where(run, asked[: repeats // 3], percent) for percent in SELECTIVITIES),
            key=lambda pair: np.percentile(pair[1], 95),
        )
        row(f"the same with a WHERE; the slowest keeps {worst[0]}%", milliseconds(worst[1]))
        visible = int(name.partition("%")[0])
        comparison.report(run, visible, statistics.median(taken))


def time_where(run, asked, percent):
    width = round(100 * percent)
    texts = [
        f"QUERY '{question}' FROM docs WHERE n BETWEEN {low} AND {low + width - 1} LIMIT 10"
        for low, question in enumerate(asked)
    ]
    return percent, each_timed(run, texts)


def command_cost(library, *arguments, repeats=3):
    command = [sys.executable, "-c", _MEASURE, DESK, *map(str, arguments), "--home", library.home]
    environment = os.environ | {"DESK_EMBEDDING_MODEL": MODEL}
    costs = [json.loads(subprocess.check_output(command, env=environment)) for _ in range(repeats)]
    return statistics.median(cost[0] for cost in costs), max(cost[1] for cost in costs)


def report_command(name, cost):
    row(f"{name}, whole process", f"{cost[0]:.2f} s, {cost[1]:.0f} MB")


def time_commands(library, texts, new_token):
    for kind, text in texts.items():
        report_command(kind, command_cost(library, "query", text, "--as-owner"))
    before = set((library.home / "indexes").iterdir())
    first = command_cost(library, "query", texts["hybrid"], "--token", new_token, repeats=1)
    report_command(f"a new identity's first hybrid query, {new_share(library)}% visible", first)
    for path in set((library.home / "indexes").iterdir()) - before:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    report_command("sync, nothing changed", command_cost(library, "sync", repeats=1))


def new_share(library):
    """20,000 records, where the library has as many."""
    return min(100, 100 * 20_000 // library.size)


def time_one_more_file(library):
    path = library.home.with_name("new.md")
    path.write_text("The marmot sleeps under the glacier all winter.")
    found = "QUERY 'marmot' FROM docs LIMIT 1"
    added = command_cost(library, "add", path, repeats=1)
    report_command("add one file, embedding it", added)
    report_command(
        "then find it, hybrid", command_cost(library, "query", found, "--as-owner", repeats=1)
    )
    with library.open() as desk:
        row("rm it, Python", f"{seconds_of(lambda: desk.rm(path)):.2f} s")
        desk.query(found, as_owner=True)
        start = time.perf_counter()
        desk.add(path)
        assert desk.query(found, as_owner=True).rows[0].payload["source"] == str(path.resolve())
        row("add one file and find it, Python", f"{time.perf_counter() - start:.2f} s")
        row("sync, nothing changed, Python", f"{seconds_of(desk.sync):.2f} s")
        desk.rm(path)


def measure(library, built):
    header(f"{library.size:,} records", "Time (median / p95)")
    for step, seconds in built.items():
        row(f"{step} (when built)", f"{seconds:.1f} s")
    is_huge = library.size > 200_000
    with library.open() as desk:
        time_kinds(desk, 4 if is_huge else 11)
        time_identities(library, desk, 24 if is_huge else 61)
        texts = {kind: statements(desk, KINDS[kind], 1)[0] for kind in THROUGH_THE_CLI}
        new_token = desk.token(library.claims(new_share(library) + 1, first=-1))
    time_commands(library, texts, new_token)
    time_one_more_file(library)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[2_000, 20_000, 200_000])
    parser.add_argument(
        "--build", action="store_true", help="build the libraries, and time nothing"
    )
    options = parser.parse_args()
    for library in map(SyntheticLibrary, options.sizes):
        built = build(library)
        if not options.build:
            measure(library, built)


if __name__ == "__main__":
    main()
