"""QQL v1's own fixtures."""

import json
import re

import pytest

from desk import DeskError
from desk.qql import ast, parse, to_qql, walk


@pytest.fixture(scope="module")
def valid(shared_data):
    files = sorted((shared_data / "qql" / "valid").glob("*.qql"))
    return {file.stem: file.read_text(encoding="utf-8") for file in files}


def expected(shared_data, name):
    file = shared_data / "qql" / "expected" / f"{name}.json"
    return json.loads(file.read_text(encoding="utf-8"))["statements"]


def test_every_valid_statement_parses_the_same_in_both_dialects(valid, shared_data):
    total = 0
    for name, text in valid.items():
        statements = parse(text, strict=True)
        assert len(statements) == len(expected(shared_data, name)), name
        assert statements == parse(text), name
        total += len(statements)
    assert total == 249


def test_every_valid_statement_prints_as_v1_and_parses_back(valid):
    for text in valid.values():
        for statement in parse(text, strict=True):
            assert parse(to_qql(statement), strict=True) == [statement]


def test_strings_decode_as_the_reference_decodes_them(valid, shared_data):
    reference = [
        dict(statement["Upsert"]["points"][0]["payload"])["text"]["Str"]
        for statement in expected(shared_data, "string-delimiters")
    ]
    nodes = (node for statement in parse(valid["string-delimiters"]) for node in walk(statement))
    assert [node.payload["text"] for node in nodes if isinstance(node, ast.Record)] == reference


def test_every_invalid_case_is_rejected(shared_data):
    files = (shared_data / "qql" / "invalid").glob("*.qql")
    texts = (file.read_text(encoding="utf-8") for file in files)
    cases = [case for text in texts for case in re.split(r"(?m)^(?=-- @case )", text)[1:]]
    assert len(cases) == 53
    for case in cases:
        with pytest.raises(DeskError, match=r"^Line \d+, column \d+: expected .* Example: "):
            parse(case, strict=True)
