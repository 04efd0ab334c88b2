"""A query and a block of code through MCP, beside Python and the command line."""

import argparse
import os
import tempfile
import time
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from desk import Desk
from tests.bench.measure import header, median_seconds, process_cost, row
from tests.support import DESK

QUERY = "QUERY 'pump 17 overheated' FROM docs USING sparse LIMIT 10"
CODE = "print(qql(\"COUNT FROM docs WHERE level = 'ERROR'\"))"


def build(folder: Path, records: int) -> Path:
    faults = ("overheated", "restarted", "lost pressure", "was inspected", "ran dry")
    lines = [
        f"{'INFO' if n % 10 else 'ERROR'},pump {n % 97} {faults[n % 5]} in hall {n}"
        for n in range(records)
    ]
    (folder / "events.csv").write_text("\n".join(["level,message", *lines]))
    (folder / "block.py").write_text(CODE)
    with Desk(folder / "home") as desk:
        desk.add([folder / "events.csv"], embed=False)
    return folder / "home"


def report(interface: str, repeats: int, *actions) -> None:
    for action in actions:
        action()
    row(interface, *(f"{median_seconds(action, repeats) * 1000:.1f}" for action in actions))


def through_mcp(home: Path) -> float:
    """Reports its row, and gives the seconds that connecting took."""
    arguments = ["mcp", "--home", str(home)]
    client = Client(StdioServerParameters(command=DESK, args=arguments, env=dict(os.environ)))
    start = time.perf_counter()
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        connecting = time.perf_counter() - start

        def call(tool, **arguments):
            assert not portal.call(client.call_tool, tool, arguments).is_error

        report("MCP", 30, lambda: call("query", qql=QUERY), lambda: call("exec", code=CODE))
    return connecting


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=20_000)
    records = parser.parse_args().records
    with tempfile.TemporaryDirectory() as scratch:
        home = build(Path(scratch), records)
        header(f"Interface, {records:,} records", "Keyword query, ms", "exec, ms")
        with Desk(home) as desk:
            report("Python", 30, lambda: desk.query(QUERY), lambda: desk.exec([CODE]))
        connecting = through_mcp(home)
        report(
            "Command, whole process",
            5,
            lambda: process_cost([DESK, "--home", home, "query", QUERY]),
            lambda: process_cost([DESK, "--home", home, "exec", Path(scratch) / "block.py"]),
        )
        print(f"\nStarting the server and connecting: {connecting:.2f} s")


if __name__ == "__main__":
    main()
