"""The commands, and the examples of docs/policies.md."""

import json
import os
import re
import subprocess
from pathlib import Path

from desk.settings import Settings
from tests.gateway.test_grep import found
from tests.support import DESK, ROOT, desk_json, run_desk

MANUAL = (ROOT / "docs/policies.md").read_text()


def block(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_the_manual_s_session_prints_what_it_shows(tmp_path):
    (tmp_path / "tickets.csv").write_text(block("csv"))
    (tmp_path / "home").mkdir()
    (tmp_path / "home/policies.yaml").write_text(block("yaml"))
    lines = block("console").splitlines()
    script = "\n".join(line[2:] for line in lines if line.startswith("$ "))
    path = f"{Path(DESK).parent}{os.pathsep}{os.environ['PATH']}"
    session = subprocess.run(
        ["bash", "-c", f"exec 2>&1\n{script}"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert session.stdout.splitlines() == [line for line in lines if not line.startswith("$ ")]


def test_the_manual_s_settings_load(tmp_path):
    (tmp_path / "desk.toml").write_text(block("toml"))
    assert Settings.load(tmp_path / "desk.toml").token_algorithm == "EdDSA"


def test_the_manual_s_patterns_find_what_it_says():
    examples = re.findall(
        r"^\| `(.+?)` \| `(.+?)`.* \| ", MANUAL.partition("## grep")[2], re.MULTILINE
    )
    assert len(examples) >= 3
    for pattern, text in examples:
        assert found(pattern, f"société {text}.") == [text]


def test_query_reads_standard_input_and_audit_prints_json_lines(rig):
    claims = ["role=guest", "role=other", "org=acme", "denied=secret"]
    token = run_desk("token", *(f"--claim={claim}" for claim in claims)).stdout.strip()
    result = desk_json("query", "-", "--token", token, input="\ufeffSCROLL FROM docs LIMIT 9")
    assert (len(result["rows"]), result["truncated"]) == (3, True)
    refused = run_desk("query", "COUNT FROM docs", "--json")
    assert (refused.returncode, json.loads(refused.stdout)["error"]["code"]) == (
        1,
        "token_required",
    )
    allowed, denied = map(json.loads, run_desk("audit").stdout.splitlines())
    assert (allowed["roles"], denied["query"]) == (["guest", "other"], "COUNT FROM docs")


def test_a_record_cannot_drive_the_terminal(rig):
    rig.owner().query("UPSERT INTO notes VALUES {id: 1, text: 'a\x1b[2Jb', 'k\x1b': 1}")
    shown = run_desk("query", "SCROLL FROM notes LIMIT 1", "--as-owner").stdout
    assert r"a\x1b[2Jb" in shown and "\x1b" not in shown
