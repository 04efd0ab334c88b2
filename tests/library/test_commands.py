import json
import subprocess

from click.testing import CliRunner

from desk.api import Desk
from desk.cli import cli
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


def test_a_file_deleted_on_disk_is_gone_from_search_after_sync(folder):
    (folder / "a.txt").write_text("The lighthouse is red.")
    (folder / "b.txt").write_text("The pier is long.")
    desk("add", folder, "--no-embed")
    assert json.loads(desk("query", SEARCH, "--json"))["rows"]
    (folder / "a.txt").unlink()
    assert "1 removed" in desk("sync", "--no-embed")
    assert json.loads(desk("query", SEARCH, "--json"))["rows"] == []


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
