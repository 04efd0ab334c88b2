"""The long run of the property test: `python -m tests.bench.hidden [REQUESTS]`."""

import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.bench.measure import header, row
from tests.gateway.twins import compare

REQUESTS_PER_WORLD = 500


def main(requests=100_000):
    started = time.perf_counter()
    tally = Counter()
    worlds = range(-(-requests // REQUESTS_PER_WORLD))
    with ProcessPoolExecutor() as processes:
        for answered in processes.map(partial(compare, count=REQUESTS_PER_WORLD), worlds):
            tally += answered
            print(f"{tally.total():,} requests agree", file=sys.stderr, flush=True)
    found, empty = tally["something"], tally["nothing"]
    header("Libraries", "Requests, all identical", "With results", "Empty", "Errors", "Seconds")
    seconds = round(time.perf_counter() - started)
    row(len(worlds), tally.total(), found, empty, tally.total() - found - empty, seconds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
