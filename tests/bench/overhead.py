"""The share of a warm `ask` that is spent outside llama.cpp, on one novel."""

import time

from desk import Desk
from desk.inference.native import Context
from tests.bench.measure import header, row
from tests.bench.needles import Haystack
from tests.support import SHARED_DATA


def covered(spans) -> float:
    """The reranker runs on several threads, so the spans overlap."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


def main():
    haystack = Haystack(SHARED_DATA / "needles-en.jsonl")
    first, *asked = [needle["question"] for needle in haystack.needles[:5]]
    inside = []
    call = Context._call

    def timed(*arguments, **options):
        start = time.perf_counter()
        result = call(*arguments, **options)
        inside.append((start, time.perf_counter()))
        return result

    with Desk(haystack.home("T2", embed=True)) as desk:
        desk.ask(first)
        Context._call = timed
        start = time.perf_counter()
        for question in asked:
            desk.ask(question)
        seconds = time.perf_counter() - start
    header("Warm questions", "Seconds each", "Outside llama.cpp")
    row(len(asked), f"{seconds / len(asked):.2f}", f"{1 - covered(inside) / seconds:.1%}")


if __name__ == "__main__":
    main()
