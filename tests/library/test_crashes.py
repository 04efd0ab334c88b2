import random
import signal
import subprocess
import sys

from desk.home import Home
from desk.library import Library
from tests.library.samples import payloads

# `desk add`, forked from one warm process for each point: it is killed at that SQL statement.
KILLED_ADDS = """
import os, signal, sqlite3, sys
import desk.api, desk.gateway, desk.inference, desk.journal, desk.library.readers, desk.retrieval
from desk.cli import cli
from desk.library import intake

desk.library.readers.read_documents("warm.txt", b"Loads the detectors once.", "", ())
intake._COMMIT_SECONDS = 0
folder, homes, *points = sys.argv[1:]
connect, statements = sqlite3.connect, 0

def count(sql):
    global statements
    statements += 1
    if statements == int(point):
        os.kill(os.getpid(), signal.SIGKILL)

def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(count)
    return connection

sqlite3.connect = traced
for point in points:
    if not os.fork():
        cli(["add", folder, "--no-embed", "--home", f"{homes}/{point}"], standalone_mode=False)
        print(statements, file=sys.stderr, flush=True)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), file=sys.stderr, flush=True)
"""


def add_killed_at(folder, homes, points):
    command = [sys.executable, "-c", KILLED_ADDS, folder, homes, *map(str, points)]
    return [
        int(line)
        for line in subprocess.run(command, capture_output=True, check=True).stderr.split()
    ]


def contents(library):
    fields = library.db.execute(
        "SELECT key, value, id FROM fields LEFT JOIN records ON number = record ORDER BY 1, 2, 3"
    )
    return payloads(library), fields.fetchall(), library.listing()


def test_add_killed_at_twenty_points_completes_to_the_same_library(folder, tmp_path):
    for number in range(3):
        (folder / f"{number}.txt").write_text(f"Tale {number} goes on and on. " * 100)
        (folder / f"{number}.csv").write_text("n,word\n" + f"{number},tern\n" * 4)
    (folder / "empty.txt").touch()
    statements, _ = add_killed_at(folder, tmp_path, [0])
    clean = contents(Library(Home.open(tmp_path / "0")))
    assert len(clean[0]) > 20

    points = random.Random(5).sample(range(1, statements), 20)
    assert add_killed_at(folder, tmp_path, points) == [-signal.SIGKILL] * 20
    for point in points:
        library = Library(Home.open(tmp_path / str(point)))
        assert library.db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        if library.collections():
            library.sync()
        else:
            library.add(folder)
        assert contents(library) == clean
        library.close()
