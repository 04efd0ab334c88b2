import re
import sqlite3
from contextlib import closing

import pytest

from desk import Desk
from desk.journal.history import find_runs
from desk.testing import ScriptedModel
from tests.in_process import invoke, invoke_json
from tests.journal.tenants import FACT
from tests.support import ROOT


def test_runs_are_listed_newest_first_and_searched(asked, token):
    with Desk(model=ScriptedModel(["FINAL(NOT FOUND)"])) as desk:
        refused = desk.ask("Is 100% of the boiler insured?", token=token).run

        def found(*arguments, **columns):
            runs, truncated = find_runs(desk.journal, *arguments, **columns)
            return [run.id for run in runs], truncated

        assert found(2) == ([refused, asked], False)
        assert found(1) == ([refused], True)
        assert found(9, "ORINOCO why") == found(9, "cafe acme.txt") == ([asked], False)
        assert found(9, "%") == found(9, status="not_found") == ([refused], False)
        assert found(9, "place") == found(9, "' OR 1 --") == found(9, kind="map") == ([], False)
    assert [run["run"] for run in invoke_json("log", "--search", "pump")["runs"]] == [asked]
    assert invoke("log").stdout.splitlines()[1].endswith("-> Valve Orinoco was left shut")


def test_a_run_is_shown_with_its_steps_and_queries(asked):
    shown = invoke("log", asked[:5]).stdout
    for part in ("print(context)", FACT, "Run as", "tenant_id = 'acme'", "as ann"):
        assert part in shown
    assert "\x1b" not in shown
    assert "[system]" not in shown
    assert "[system]" in invoke("log", "last", "--prompts").stdout

    run = invoke_json("log", asked)
    assert run["run"] == asked
    assert [step["code"] for step in run["steps"] if step["code"]] == ["print(context)"]
    assert any(query["filters_injected"] for query in run["queries"])


def test_mistakes_are_named(asked, tmp_path):
    assert invoke_json("log", "nothing")["error"]["code"] == "unknown_run"
    assert invoke("log", "--html", tmp_path / "page.html").exit_code == 2
    refused = invoke_json("log", asked, "--html", tmp_path / "no" / "page.html")
    assert refused["error"]["code"] == "bad_output"


def test_a_purged_run_shows_nothing_that_it_read(asked, tmp_path):
    with Desk() as desk:
        desk.rm([tmp_path / "acme.txt"], purge=True)
    invoke("log", asked, "--html", tmp_path / "page.html")
    for text in (invoke("log", asked).stdout, (tmp_path / "page.html").read_text()):
        assert "was erased" in text
        assert "Orinoco" not in text


@pytest.mark.parametrize(
    "qql", ["SCROLL FROM docs WITH PAYLOAD INCLUDE (text)", "FACET text FROM docs"]
)
def test_purge_finds_text_that_was_read_without_its_source(token, tmp_path, qql):
    with Desk() as desk:
        by_acme = desk.exec(f"qql({qql!r})", as_owner=True, within=tmp_path / "acme.txt").run
        desk.exec(f"qql({qql!r})", as_owner=True, within=tmp_path / "rival.txt")
        assert desk.rm(tmp_path / "acme.txt", purge=True).quoted_by == [by_acme]
        assert b"Orinoco" not in desk.home.journal.read_bytes()


def test_purge_finds_text_that_a_replay_quoted_as_a_difference(token, tmp_path):
    with Desk() as desk:
        run = desk.exec("print(context)", as_owner=True).run
        desk.rm(tmp_path / "acme.txt")
        assert "Orinoco" in desk.replay(run).difference
        desk.rm(tmp_path / "acme.txt", purge=True)
        assert b"Orinoco" not in desk.home.journal.read_bytes()


def test_replay_exits_with_1_and_names_the_file_that_changed(asked, tmp_path):
    same = invoke("replay", asked)
    assert (same.exit_code, "is identical" in same.stdout) == (0, True)

    (tmp_path / "acme.txt").write_text("The pump failed because of rust.")
    with Desk() as desk:
        desk.sync(embed=False)
    other = invoke("replay", asked)
    assert other.exit_code == 1
    assert "acme.txt was changed" in other.stdout


def test_the_manual_names_every_column_and_its_queries_run(asked, tmp_path):
    manual = (ROOT / "docs" / "journal.md").read_text(encoding="utf-8")
    every_column = """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table'"""
    with closing(sqlite3.connect(tmp_path / "home" / "journal.db")) as journal:
        for table, column in journal.execute(every_column).fetchall():
            assert f"`{column}`" in manual.partition(f"### {table}\n")[2].partition("\n#")[0]
        queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
        assert queries
        assert all(journal.execute(query).fetchall() for query in queries)
