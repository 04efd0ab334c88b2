import json
import subprocess

import pytest
from click.testing import CliRunner

from desk.api import Desk
from desk.cli import cli
from desk.testing import ScriptedModel
from tests.library.samples import pdf
from tests.support import DESK

SEARCH = "QUERY 'lighthouse' FROM docs USING sparse LIMIT 3"


def desk(*arguments, status=0):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


def test_add_ls_and_rm(folder):
    (folder / "a.csv").write_text("id,day\n1,01/02/2024\n")
    (folder / "\x1b[2J.txt").touch()
    report = json.loads(desk("add", folder, "--no-embed", "--set", "team=red", "--json"))
    assert (report["added"], report["unchanged"]) == (1, 0)
    assert report["skipped"] == [{"source": f"{folder}/\x1b[2J.txt", "reason": "an empty file"}]
    listing = desk("ls")
    for shown in ("team=red", "row_id, day", "0% embedded", "ambiguous", "\\x1b[2J.txt: an empty"):
        assert shown in listing
    assert desk("rm", folder / "a.csv") == "Removed 1 file, 1 record.\n"
    error = json.loads(desk("rm", folder / "b.csv", "--json", status=1))["error"]
    assert error["code"] == "not_in_library"


def test_a_file_deleted_on_disk_is_gone_from_everything_after_sync(folder):
    (folder / "a.txt").write_text("The lighthouse is red.")
    (folder / "b.txt").write_text("The pier is long.")
    with Desk(model=ScriptedModel(["FINAL(red)"])) as asking:

        def shows_it():
            found = [asking.query(SEARCH), asking.query(SEARCH.replace("sparse", "dense"))]
            shown = [*map(str, found), asking.exec("context").blocks[0].output]
            answer = asking.ask("What colour is the lighthouse?")
            return [*("lighthouse" in text for text in shown), answer.answer == "red"]

        desk("add", folder)
        assert all(shows_it())
        (folder / "a.txt").unlink()
        assert "1 removed" in desk("sync")
        assert not any(shows_it())


def test_a_fact_on_page_3_is_cited_there(folder):
    (folder / "a.pdf").write_bytes(pdf("One.", "Two.", "The lighthouse keeper is Wexcombe."))
    with Desk(model=ScriptedModel(["FINAL(Wexcombe)"])) as asking:
        asking.add(folder, embed=False)
        (citation,) = asking.ask("Who is the lighthouse keeper?").citations
    assert (citation.source, citation.place) == (str(folder / "a.pdf"), "page 3")


def test_paths_from_a_generator_are_embedded_too(folder):
    (folder / "a.txt").write_text("The lighthouse is red.")
    with Desk() as adding:
        adding.add(folder.glob("*.txt"))
        assert adding.ls().embedded == 1


def test_a_misspelt_narrowing_is_not_ignored():
    with Desk() as asking, pytest.raises(TypeError, match="wehre"):
        asking.query("SHOW COLLECTIONS", wehre="year = 2024")


def test_queries_work_while_two_other_processes_add(folder, tmp_path):
    for number in range(40):
        (folder / f"{number}.txt").write_text(f"The lighthouse keeper wrote page {number}. " * 300)
    with Desk() as asking:
        asking.add([folder / "0.txt"], embed=False)
        command = [DESK, "add", folder, "--no-embed"]
        adding = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
        while any(process.poll() is None for process in adding):
            assert asking.query(SEARCH).rows
        assert [process.returncode for process in adding] == [0, 0]
        sources = asking.ls().sources
    assert len(sources) == 40
    assert sum(source.characters for source in sources) == sum(
        f.stat().st_size for f in folder.iterdir()
    )
