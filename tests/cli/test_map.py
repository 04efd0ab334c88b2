import csv
import io
import json

import pytest

from desk import Desk, DeskError
from desk.agent.results import MappedRow
from desk.cli.map_input import read_examples
from desk.cli.map_output import as_csv
from desk.testing import ScriptedModel
from tests.in_process import invoke, invoke_json

MESSAGES = ['=HYPERLINK("prize")', "See you at noon", "+ win cash now"]
LABELLING = ["map", "Is this message spam?", "--labels", "spam, ham"]


@pytest.fixture
def messages(tmp_path):
    def add(*texts):
        rows = [{"message": text, "number": number} for number, text in enumerate(texts)]
        (tmp_path / "messages.jsonl").write_text("\n".join(map(json.dumps, rows)))
        with Desk() as desk:
            desk.add([tmp_path / "messages.jsonl"], embed=False)

    return add


@pytest.fixture
def model_says(monkeypatch):
    def script(reply, **options):
        monkeypatch.setattr(Desk, "chat_model", lambda *_: ScriptedModel([reply], **options))

    return script


def test_every_record_gets_a_label_and_formulas_stay_text(messages, tmp_path):
    messages(*MESSAGES)
    (tmp_path / "examples.csv").write_text("text,label\nFree prize!,spam\nOn my way,ham\n")
    mapped = invoke(*LABELLING, "--field", "message", "--examples", tmp_path / "examples.csv")
    rows = list(csv.DictReader(io.StringIO(mapped.stdout)))
    assert [row["text"] for row in rows] == [f"'{MESSAGES[0]}", MESSAGES[1], f"'{MESSAGES[2]}"]
    assert {row["value"] for row in rows} <= {"spam", "ham"}
    assert (mapped.exit_code, "3 of 3" in mapped.stderr) == (0, True)


def test_a_selection_is_extracted_to_json_lines(messages, model_says, tmp_path):
    model_says('{"urgent": true}')
    messages(*MESSAGES)
    schema = {
        "type": "object",
        "properties": {"urgent": {"type": "boolean"}},
        "required": ["urgent"],
    }
    mapped = invoke_json(
        *("map", "Is it urgent?", "--schema", json.dumps(schema), "--field", "message"),
        *("--select", "SCROLL FROM docs WHERE number = 0", "-o", tmp_path / "out.JSONL"),
    )
    (row,) = map(json.loads, (tmp_path / "out.JSONL").read_text().splitlines())
    assert mapped["rows"] == [row]
    assert (row["text"], row["value"]) == (MESSAGES[0], {"urgent": True})


def test_a_record_that_fails_keeps_its_row_and_fails_the_command(messages, model_says):
    messages("See you at noon", "1 " * 3000)
    model_says("ham", window=1024)
    mapped = invoke(*LABELLING, "--format", "jsonl")
    rows = [json.loads(line) for line in mapped.stdout.splitlines()]
    assert [row["value"] is None for row in rows] == [False, True]
    assert (mapped.exit_code, "1 of 2" in mapped.stderr) == (1, True)


def test_a_policy_limit_never_makes_a_part_pass_for_the_whole(messages, model_says):
    messages(*(f"Message {number}" for number in range(12)))
    model_says("ham")
    with Desk() as desk:
        rule = "{match: {claims: {sub: ann}}, allow: [QUERY, SCROLL], limits: {max_limit: 5}}"
        desk.home.policies.write_text(f"rules: [{rule}]")
        command = [*LABELLING, "--token", desk.token({"sub": "ann"})]
    assert len({row["id"] for row in invoke_json(*command)["rows"]}) == 12
    capped = invoke_json(*command, "--select", "QUERY 'message' FROM docs USING sparse LIMIT 12")
    assert capped["error"]["code"] == "truncated"


def test_a_refused_job_leaves_the_output_as_it_was(messages, model_says, tmp_path, monkeypatch):
    model_says("ham")
    messages(*MESSAGES)
    (tmp_path / "out.csv").write_text("earlier work")
    monkeypatch.setenv("DESK_MAP_TOKENS", "5")
    assert "error" in invoke_json(*LABELLING, "-o", tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.glob("*out.csv*")] == ["earlier work"]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (["--labels", "spam"], "bad_labels"),
        (["--labels", "a,b", "--schema", "{}"], "usage"),
        (["--schema", "{oops"], "bad_schema"),
        (["-o", "out.xlsx"], "usage"),
    ],
)
def test_a_bad_request_is_named(options, code):
    assert invoke_json("map", "Sort these.", *options)["error"]["code"] == code


def test_properties_get_columns_and_only_text_is_guarded():
    values = [{"text": " @cmd", "sum": -5, "tags": ["=a"]}, None]
    rows = [MappedRow("1", "/f", "row 2", "-a\r=b", value, "ok", None) for value in values]
    first, second = csv.DictReader(io.StringIO(as_csv(rows), newline=""))
    assert [first[f"value.{name}"] for name in values[0]] == ["' @cmd", "-5", '["=a"]']
    assert (second["text"], second["value.sum"]) == ("'-a\r=b", "")


@pytest.mark.parametrize(
    "saved",
    [
        b"text,label\nWin now,spam\nAt noon,ham\n",
        "My examples\r\n\r\nLabel;Text\r\nSPAM;Win now\r\n;\r\nHam;At noon\r\n".encode("utf-16"),
        b'{"text": "Win now", "label": "spam"}\n\n{"text": "At noon", "value": "ham"}',
        b'[{"text": "Win now", "label": "spam"},\n {"text": "At noon", "label": "ham"}]',
    ],
    ids=["csv", "spreadsheet", "jsonl", "json"],
)
def test_examples_are_read_however_they_were_saved(tmp_path, saved):
    (tmp_path / "examples").write_bytes(saved)
    examples = read_examples(tmp_path / "examples", ["spam", "ham"], None)
    assert examples == [("Win now", "spam"), ("At noon", "ham")]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("", "no rows"),
        ("Win now,spam\nAt noon,ham\n", "needs a `text`"),
        ("text,label\nWin now,junk\n", "row 2 has 'junk'"),
        ('{"text": "Win now", "label": "spam"}\n{"text": ', "line 2"),
    ],
)
def test_bad_examples_are_refused_with_the_cause(tmp_path, saved, cause):
    (tmp_path / "examples").write_text(saved)
    with pytest.raises(DeskError, match=cause):
        read_examples(tmp_path / "examples", ["spam", "ham"], None)
