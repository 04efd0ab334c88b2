"""The long run of the property test: `python -m tests.bench.hidden [REQUESTS]`."""

import sys
import time
from collections import Counter

from tests.bench.measure import header, row
from tests.gateway.twins import compare

REQUESTS_PER_WORLD = 500


def main(requests=100_000):
    started = time.process_time()
    tally = Counter()
    worlds = range(-(-requests // REQUESTS_PER_WORLD))
    for seed in worlds:
        tally += compare(seed, REQUESTS_PER_WORLD)
        print(f"{tally.total():,} requests agree", file=sys.stderr, flush=True)
    found, empty = tally["something"], tally["nothing"]
    header("Libraries", "Requests, all identical", "With results", "Empty", "Errors", "CPU seconds")
    seconds = round(time.process_time() - started)
    row(len(worlds), tally.total(), found, empty, tally.total() - found - empty, seconds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
