"""A first day with desk, in a network namespace with no interface and from an empty home folder."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import DESK

# Every Python process of the session loads this. It sees what never reaches the kernel's counters.
WATCHER = """
import os, sys

def watch(event, arguments):
    if event.startswith(("socket.connect", "socket.send", "socket.getaddr", "socket.gethostby")):
        with open(os.environ["ATTEMPTS"], "a") as log:
            print(event, arguments, file=log)

sys.addaudithook(watch)
"""
CALL_OWN_SOCKET = """
import socket
listener = socket.create_server(("", 0))
socket.socket().connect_ex(("127.0.0.1", listener.getsockname()[1]))
"""


class AirGap:
    """Runs each command in a new namespace, and keeps what the command tried to reach."""

    def __init__(self, folder: Path):
        self.folder, self.unrouted = folder, 0
        (folder / "home").mkdir()
        (folder / "watcher").mkdir()
        (folder / "watcher" / "sitecustomize.py").write_text(WATCHER)
        self.attempts = folder / "attempts"
        self.attempts.touch()
        kept = ("PATH", "DESK_MODELS", "DESK_MODEL", "DESK_EMBEDDING_MODEL", "DESK_RERANKING_MODEL")
        self.environment = {name: os.environ[name] for name in kept} | {
            "HOME": str(folder / "home"),
            "PYTHONPATH": str(folder / "watcher"),
            "ATTEMPTS": str(self.attempts),
            "DESK_THREADS": "1",
            "DESK_TURNS": "2",
            "DESK_OUTPUT_TOKENS": "32",
        }

    def run(self, *command):
        # The kernel counts each connection that finds no route, native code's included.
        script = '"$@"; status=$?; cat /proc/net/snmp* > counters; exit $status'
        done = subprocess.run(
            ["unshare", "--map-root-user", "--net", "sh", "-c", script, "sh", *command],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        counters = (self.folder / "counters").read_text()
        names, values = (line.split() for line in re.findall(r"(?m)^Ip: .*", counters))
        self.unrouted += int(values[names.index("OutNoRoutes")])
        self.unrouted += sum(map(int, re.findall(r"Ip6OutNoRoutes\s+(\d+)", counters)))
        return done.stdout

    def desk(self, *arguments):
        return json.loads(self.run(DESK, *arguments, "--json"))


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    try:
        subprocess.run(["unshare", "--map-root-user", "--net", "true"], check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs Linux's unshare, and permission to make a user namespace")
    gap = AirGap(tmp_path_factory.mktemp("offline"))
    (gap.folder / "boiler.txt").write_text("The boiler was last serviced in March 2021.\n")
    (gap.folder / "block.py").write_text("print(context.count('boiler'))")
    results = {
        "add": gap.desk("add", "boiler.txt"),
        "ask": gap.desk("ask", "When was the boiler last serviced?"),
        "query": gap.desk("query", "QUERY 'heating repair' FROM docs USING dense"),
        "exec": gap.desk("exec", "block.py"),
    }
    run = results["ask"]["run"]
    return gap, results | {"log": gap.desk("log", run), "replay": gap.desk("replay", run)}


def test_every_command_works_with_no_network(day):
    _, results = day
    assert results["add"]["added"] == 1
    assert results["ask"]["tokens_written"] > 0
    assert results["ask"]["status"] != "failed"
    assert "March 2021" in results["query"]["rows"][0]["payload"]["text"]
    assert results["exec"]["blocks"][0]["output"].strip() == "1"
    assert "When was the boiler last serviced?" in json.dumps(results["log"])
    assert results["replay"]["identical"] is True


def test_no_connection_is_even_attempted(day):
    gap, _ = day
    assert (gap.attempts.read_text(), gap.unrouted) == ("", 0)

    # Both watchers do notice an attempt.
    gap.run(sys.executable, "-c", CALL_OWN_SOCKET)
    assert "socket.connect" in gap.attempts.read_text()
    assert gap.unrouted > 0
