import csv
import gzip

import pytest

from tests.library.samples import read

TRACE = """\
2024-03-01 09:30:00,120 ERROR payment failed
Traceback (most recent call last):
  File "pay.py", line 3, in charge
ValueError: card expired 2020-01-01 00:00:00
2024-03-01 09:30:01,000 INFO retrying after an ERROR
"""


@pytest.mark.parametrize("name", ["app.log", "app.log.1", "app.log.2.gz", "output.txt"])
def test_an_entry_holds_its_stack_trace(name):
    data = TRACE.encode() * 3
    document = read(name, gzip.compress(data) if name.endswith(".gz") else data)
    first, second, *_ = document.passages
    assert (document.kind, first.place, second.place) == ("log", "lines 1-4", "line 5")
    assert first.fields == {"line": 1, "timestamp": "2024-03-01T09:30:00.120000", "level": "ERROR"}
    assert second.fields["level"] == "INFO"
    assert "\n".join(passage.text for passage in document.passages) + "\n" == TRACE * 3


@pytest.mark.parametrize(
    ("line", "timestamp", "level"),
    [
        ('10.0.0.1 - - [10/Oct/2023:13:55:36 -0700] "GET /error"', "2023-10-10T20:55:36Z", None),
        ("[Sun Dec 04 04:47:44 2005] [core:warn] slow", "2005-12-04T04:47:44", "WARN"),
        ("Jun  4 15:16:01 host sshd[1]: no error here", "--06-04T15:16:01", None),
        ("time=2024-01-02T03:04:05Z level=debug msg=up", "2024-01-02T03:04:05Z", "DEBUG"),
        ("\x1b[32m2024-01-02 03:04:05\x1b[0m \x1b[1mINFO\x1b[0m up", "2024-01-02T03:04:05", "INFO"),
        ("WARNING: disk nearly full", None, "WARNING"),
        ("01/02/2024 10:00:00 INFO which month?", None, "INFO"),
    ],
)
def test_times_and_levels(line, timestamp, level):
    assert read("a.log", line).passages[0].fields == {
        "line": 1,
        "timestamp": timestamp,
        "level": level,
    }


@pytest.mark.parametrize("system", ["Apache", "HDFS", "OpenStack", "Zookeeper"])
def test_real_logs_agree_with_their_published_parse(shared_data, system):
    log = shared_data / "logs" / f"{system}_2k.log"
    with log.with_suffix(".log_structured.csv").open() as published:
        levels = [row["Level"].upper() for row in csv.DictReader(published)]
    entries = [passage.fields for passage in read(log.name, log.read_bytes()).passages]
    assert [entry["level"] for entry in entries] == levels
    assert all(entry["timestamp"] for entry in entries)
