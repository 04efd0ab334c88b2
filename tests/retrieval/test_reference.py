"""Through the public API and with real models: the manual's examples, and other people's QQL."""

import re
import subprocess
import sys
from contextlib import suppress

import pytest

from desk import Desk, DeskError
from desk.qql import parse, to_qql
from tests.support import ROOT

MANUAL = (ROOT / "docs" / "qql.md").read_text(encoding="utf-8")
EXAMPLES = [
    example.rpartition("\n-- gives ")[::2]
    for block in re.findall(r"```sql\n(.*?)\n```", MANUAL, re.DOTALL)
    for example in block.split("\n\n")
]


def outcome(result):
    return ", ".join(str(row.id) for row in result.rows) or str(result.count)


def test_the_manuals_examples_give_what_it_says():
    conditions = re.findall(r"^\| `(.+)` \| ([\d, ]+) \|$", MANUAL, re.MULTILINE)
    examples = EXAMPLES + [(f"SCROLL FROM notes WHERE {text}", ids) for text, ids in conditions]
    assert len(conditions) > 10
    with Desk() as desk:
        assert [(text, outcome(desk.query(text))) for text, _ in examples] == examples


def test_an_agents_way_through_an_incident():
    """The dialect as agents write it: an empty search, clauses in any order, BOOST, Unix times."""
    boost = "BOOST (CASE WHEN environment = 'production' THEN score * 2.5 ELSE score END)"
    with Desk() as desk:
        desk.query("""UPSERT INTO logs VALUES
            {id: 1, text: 'sys_timeout_err in auth', environment: 'test', timestamp: 1781878000},
            {id: 2, text: 'auth gateway timeout', environment: 'production', timestamp: 1781879000},
            {id: 3, text: 'cache warmed', environment: 'test', timestamp: '2026-06-20T05:12:04Z'}
        """)
        fused = f"""
            WITH meaning AS (QUERY 'auth failures' USING dense LIMIT 30),
                 tokens AS (QUERY 'sys_timeout_err' USING sparse LIMIT 50)
            QUERY '' FROM logs LIMIT 2 PREFETCH (meaning, tokens) FUSION RRF {boost}"""
        assert outcome(desk.query(fused)) == "2, 1"
        recent = f"QUERY 'auth timeout' FROM logs WHERE timestamp >= 1781878400 {boost} LIMIT 5"
        assert outcome(desk.query(recent)) == "2, 3"
        named = "QUERY TEXT 'cache' MODEL 'all-MiniLM-L6-v2' FROM logs LIMIT 1"
        assert outcome(desk.query(named)) == "3"


def test_every_conformance_statement_runs_or_is_refused_clearly(shared_data):
    statements = [
        statement
        for path in sorted((shared_data / "qql" / "valid").iterdir())
        for statement in parse(path.read_text(encoding="utf-8"), strict=True)
    ]
    ran = 0
    with Desk() as desk:
        records = ", ".join(f"{{id: {n}, text: 'search test {n}'}}" for n in (1, 2, 3, 4, 42))
        for statement in statements:
            if name := getattr(statement, "collection", None):
                desk.query(f"UPSERT INTO {name} VALUES {records}")
            with suppress(DeskError):
                desk.query(to_qql(statement))
                ran += 1
    assert ran > 120


@pytest.mark.parametrize("query", ["QUERY 'fox' FROM docs USING sparse", "FACET level FROM docs"])
def test_keywords_and_counts_import_no_vector_library(query):
    with Desk() as desk:
        desk.query("UPSERT INTO docs VALUES {id: 1, text: 'a fox', level: 'info'}")
    script = (
        "import sys; from desk import Desk; assert Desk().query(sys.argv[1]).rows; "
        "print(*{'qdrant_client', 'qdrant_edge', 'llama_cpp'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, query], text=True).strip() == ""
