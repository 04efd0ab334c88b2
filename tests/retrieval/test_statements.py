"""Fusion, formulas, paging, grouping, the other reads, and writes."""

import math

import pytest
from qdrant_client import models
from qdrant_client.hybrid import fusion

from desk import DeskError
from desk.qql import parse

RECORDS = {
    1: {"text": "red fox", "kind": "wild", "size": 3, "day": "2026-01-03", "tags": ["a", "b"]},
    2: {"text": "red hen", "kind": "farm", "size": 1, "day": "2026-01-01", "tags": ["a"]},
    3: {"text": "grey fox den", "kind": "wild", "size": 3, "spot": {"lat": 1, "lon": 0}},
    4: {"text": "owl", "kind": "wild", "size": 0, "day": "2026-01-02T12:00:00Z"},
    5: {"text": "a red red barn", "kind": "farm"},
}
RED, FOX = "QUERY 'red' USING sparse LIMIT 9", "QUERY 'fox' USING dense LIMIT 4"


@pytest.fixture
def zoo(rig):
    rig.put(RECORDS)
    return rig


def test_fusion_scores_are_qdrants(zoo):
    rankings = [
        [
            models.ScoredPoint(id=name, score=score, version=0)
            for name, score in zoo.scores(f"{query} FROM docs").items()
        ]
        for query in (RED, FOX)
    ]
    for clauses, expected in {
        "RRF": fusion.reciprocal_rank_fusion(rankings, 9, 61),
        "DBSF": fusion.distribution_based_score_fusion(rankings, 9),
        "RRF PARAMS (rrf_k = 3, rrf_weights = [2, 0.5])": fusion.reciprocal_rank_fusion(
            rankings, 9, 4, [2, 0.5]
        ),
    }.items():
        found = zoo.scores(
            f"WITH a AS ({RED}), b AS ({FOX}) QUERY FUSION {clauses} FROM docs PREFETCH (a, b)"
        )
        assert found == pytest.approx({point.id: point.score for point in expected})
        assert list(found.values()) == sorted(found.values(), reverse=True)


def test_a_search_above_a_prefetch_ranks_only_its_hits(zoo):
    inner = f"WITH a AS ({RED}), b AS (QUERY 'hen fox' USING sparse PREFETCH (a) LIMIT 9)"
    assert zoo.ids(f"{inner} QUERY 'fox' FROM docs USING dense PREFETCH (b)") == [1, 2]
    assert zoo.ids(f"{inner} QUERY 'fox' FROM docs USING dense PREFETCH (b) WHERE size = 1") == [2]


def test_the_outer_filter_holds_before_a_prefetch_is_cut(zoo):
    text = "QUERY FUSION RRF FROM docs PREFETCH (QUERY 'fox' USING sparse LIMIT 1) WHERE id = 3"
    assert zoo.ids(text) == [3]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("-size + 2 * POW(size, 2) - ABS(-1)", 14),
        ("SQRT(size) * LN(EXP(2)) + LOG(100)", 2 * math.sqrt(3) + 2),
        ("size / (size - 3) [DEFAULT = 7]", 7),
        ("CASE WHEN kind = 'wild' AND tags = 'b' THEN 5 ELSE 1 / 0 END", 5),
        ("EXP_DECAY(size, TARGET = 1, SCALE = 1)", 0.25),
        ("GAUSS_DECAY(size, TARGET = 1, SCALE = 1, MIDPOINT = 0.1)", 1e-4),
        ("LIN_DECAY(size, SCALE = 6)", 0.75),
        ("EXP_DECAY(DATETIME_KEY('day'), TARGET = DATETIME('2026-01-04'), SCALE = 86400)", 0.5),
        ("GEO_DISTANCE(0, 0, spot) DEFAULTS (spot = {lat: 0, lon: 1})", 111_195.08),
        ("views + $score DEFAULTS (views = 4, score = 0.5)", 4.5),
    ],
)
def test_formulas(zoo, formula, expected):
    assert zoo.scores(f"QUERY FORMULA {formula} FROM docs WHERE id = 1") == {
        1: pytest.approx(expected)
    }


def test_boost_reaches_beyond_the_page(zoo):
    plain = zoo.scores("QUERY 'red' FROM docs USING sparse")
    boost = "BOOST (CASE WHEN size = 1 THEN score * 9 ELSE score END)"
    assert zoo.scores(f"QUERY 'red' FROM docs USING sparse {boost} LIMIT 1") == {2: 9 * plain[2]}


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("size", "DEFAULTS"),
        ("kind", "CASE WHEN"),
        ("1 / 0", "finite"),
        ("LN(0)", "finite"),
        ("POW(10, 999)", "finite"),
    ],
)
def test_a_formula_without_a_value_says_how_to_mend_it(zoo, formula, advice):
    with pytest.raises(DeskError, match=advice):
        zoo.run(f"QUERY FORMULA {formula} FROM docs")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("QUERY ORDER BY size DESC FROM docs", [1, 3, 2, 4]),
        ("QUERY ORDER BY day FROM docs LIMIT 2 OFFSET 1", [4, 1]),
        ("QUERY ORDER BY tags DESC FROM docs", [1, 2]),
        ("QUERY POINTS (4, 99, 1, 4) FROM docs", [4, 1]),
        ("SELECT * FROM docs WHERE id = 2", [2]),
        ("SCROLL FROM docs WHERE kind = 'wild' AFTER 2 LIMIT 9", [3, 4]),
        ("QUERY 'red fox' FROM docs USING dense SCORE THRESHOLD 0.99", [1]),
        ("QUERY 'red' FROM docs USING sparse LIMIT 9223372036854775807", [5, 1, 2]),
        ("QUERY 'red' FROM docs OFFSET 4000000000 LIMIT 1", []),
        ("QUERY 'red' FROM nowhere", []),
    ],
)
def test_reads(zoo, text, expected):
    assert zoo.ids(text) == expected


def test_counts(zoo):
    assert zoo.run("COUNT FROM docs WHERE size >= 1").as_json() == {"count": 3}
    facets = zoo.run("FACET size FROM docs").rows
    assert [tuple(row.payload.values()) for row in facets] == [(3, 2), (0, 1), (1, 1)]
    shown = zoo.retriever.describe("docs", parse("COUNT FROM docs WHERE id = 5")[0].filter).rows[0]
    assert (shown.payload["records"], shown.payload["fields"][3:]) == (1, ["kind"])


@pytest.mark.parametrize(
    ("where", "policy", "note"),
    [
        ("Kind = 'wild'", None, "Did you mean 'kind'?"),
        ("kind = 'WILD'", None, "Did you mean kind = 'wild'?"),
        ("size = '3'", None, "Did you mean size = 3?"),
        ("spot.lat > 0", "kind = 'farm'", "No record has the field 'spot.lat'."),
        ("kind = 'WILD'", "kind = 'farm'", None),
        ("size > 99", None, None),
    ],
)
def test_an_empty_result_points_at_a_slip_but_not_at_hidden_records(zoo, where, policy, note):
    result = zoo.run(f"COUNT FROM docs WHERE {where}", policy)
    assert result.count == 0
    assert note in result.notes[0] if note else result.notes == []


@pytest.mark.parametrize(
    ("statement", "note"),
    [
        ("COUNT FROM docs WHERE id = 7", "is the field row_id"),
        ("COUNT FROM docs WHERE score > 1", "is the field row_score"),
        ("COUNT FROM docs WHERE source = 'a.csv'", "/files/a.csv'?"),
        ("COUNT FROM docs WHERE day = '2024-01-15'", "day BETWEEN '2024-01-15' AND"),
        ("FACET cty FROM docs", "Did you mean 'city'?"),
        ("QUERY ORDER BY cty FROM docs", "Did you mean 'city'?"),
        ("QUERY 'Oslo' FROM docs USING sparse GROUP BY cty", "Did you mean 'city'?"),
    ],
)
def test_a_slip_about_a_table_is_never_a_silent_zero(rig, statement, note):
    rig.add("a.csv", "id,score,city,day\n7,3,Oslo,2024-01-15 09:30\n")
    (given,) = rig.run(statement).notes
    assert note in given
    if " = " in statement and "Did you mean" in given:
        meant = given.partition("Did you mean ")[2].removesuffix("?")
        assert rig.run(f"COUNT FROM docs WHERE {meant}").count == 1


def test_setting_a_vector_leaves_the_payload_as_it_was(rig):
    rig.run("UPSERT INTO docs VALUES {id: 1, text: 'yak', score: 5, source: 'web'}")
    before = rig.run("SCROLL FROM docs").rows
    rig.run(f"UPDATE docs SET VECTOR = {rig.models.given.vector('ox').tolist()} WHERE id = 1")
    assert rig.run("SCROLL FROM docs").rows == before


def test_groups_are_filled_from_deep_in_the_ranking(rig):
    rig.put(
        {n: {"text": "fox " + "x " * (n // 100), "den": n // 150} for n in range(310)}, embed=False
    )
    rig.put({2: "the last den"}, "dens", embed=False)
    rows = rig.run("QUERY 'fox' FROM docs USING sparse GROUP BY den SIZE 2 LOOKUP FROM dens").rows
    assert [(row.group, row.id) for row in rows] == [
        (0, 0),
        (0, 1),
        (1, 150),
        (1, 151),
        (2, 300),
        (2, 301),
    ]
    assert (rows[0].payload["lookup"], rows[-1].payload["lookup"]["text"]) == (None, "the last den")


def test_a_sample_is_repeatable_and_ignores_hidden_records(rig):
    rig.put({n: {"tenant": "a"} for n in range(50)}, embed=False)
    drawn = rig.ids("QUERY SAMPLE RANDOM FROM docs LIMIT 8", "tenant = 'a'")
    assert len(set(drawn)) == 8
    assert drawn != sorted(drawn)
    rig.put({"hidden": {"tenant": "b"}}, embed=False)
    assert rig.ids("QUERY SAMPLE RANDOM FROM docs LIMIT 4 OFFSET 4", "tenant = 'a'") == drawn[4:]


@pytest.mark.parametrize("text", ["QUERY 'fox' FROM docs", "SCROLL FROM docs", "FACET n FROM docs"])
def test_only_a_default_limit_that_cut_says_truncated(rig, text):
    rig.put({n: {"text": "fox", "n": n} for n in range(10)})
    assert not rig.run(text).truncated
    rig.put({10: {"text": "fox", "n": 10}})
    assert rig.run(text).truncated
    chosen = rig.run(f"{text} LIMIT 10")
    assert (chosen.truncated, chosen.more) == (False, True)


def test_payload_and_vector_selection(zoo):
    def row(clause):
        return zoo.run(f"QUERY POINTS (3) FROM docs {clause}").rows[0]

    assert row("WITH PAYLOAD INCLUDE (kind, spot.lat)").payload == {
        "kind": "wild",
        "spot": {"lat": 1},
    }
    assert set(row("WITH PAYLOAD EXCLUDE (text, spot)").payload) == {
        "source",
        "place",
        "kind",
        "size",
    }
    assert row("WITH PAYLOAD false").as_json() == {"id": 3, "score": None, "payload": {}}
    assert row("WITH VECTOR true").vector == zoo.models.given.vector("grey fox den").tolist()


def test_explain_shows_the_plan_and_changes_nothing(zoo):
    plan = zoo.texts(
        f"EXPLAIN WITH a AS ({RED}) QUERY FUSION RRF FROM docs PREFETCH (a) WHERE size > 0"
    )
    assert "3 of 5 visible records" in plan[0]
    assert "BM25" in plan[0]
    zoo.run("EXPLAIN DELETE FROM docs WHERE size > 0")
    assert zoo.run("COUNT FROM docs").count == 5


def test_writes(zoo):
    assert zoo.run("UPSERT INTO docs VALUES {id: 'x', text: 'marmot', a: {b: 1, c: 2}}").count == 1
    assert zoo.ids("QUERY 'marmot' FROM docs USING dense LIMIT 1") == ["x"]
    zoo.run("UPDATE docs SET PAYLOAD = {text: 'ibex', seen: true} WHERE a.b = 1")
    zoo.run("DELETE PAYLOAD a.b FROM docs WHERE id = 'x'")
    (row,) = zoo.run("QUERY 'ibex marmot' FROM docs USING sparse").rows
    assert (row.payload["text"], row.payload["a"], row.payload["seen"]) == ("ibex", {"c": 2}, True)
    zoo.run(f"UPDATE docs SET VECTOR = {zoo.models.given.vector('yak').tolist()} WHERE id = 'x'")
    assert zoo.texts("QUERY 'yak' FROM docs USING dense SCORE THRESHOLD 0.99") == ["ibex"]
    zoo.run("CLEAR PAYLOAD FROM docs WHERE kind = 'farm'")
    assert zoo.run("DELETE FROM docs WHERE kind IS EMPTY").count == 3
    zoo.run("DROP COLLECTION docs")
    zoo.run("CREATE COLLECTION notes (dense VECTOR(64, COSINE), sparse SPARSE)")
    assert zoo.library.collections() == ["notes"]


def test_an_upsert_replaces_a_visible_id_and_never_a_hidden_one(zoo):
    for name in (1, 2, 1):
        zoo.run(
            f"UPSERT INTO docs VALUES {{id: {name}, text: 'new', kind: 'farm'}}", "kind = 'farm'"
        )
    assert zoo.texts("QUERY POINTS (1, 2) FROM docs", "kind = 'farm'") == ["new", "new"]
    assert zoo.texts("QUERY POINTS (1) FROM docs", "kind = 'wild'") == ["red fox"]


@pytest.mark.parametrize(
    "write",
    [
        "DELETE FROM docs WHERE id = '{}'",
        "UPDATE docs SET PAYLOAD = {{a: 1}} WHERE id = '{}'",
        "UPSERT INTO docs VALUES {{id: '{}', text: 'mine'}}",
    ],
)
def test_a_files_records_cannot_be_written(rig, write):
    rig.add("note.txt", "From a file.")
    with pytest.raises(DeskError, match="came from a file"):
        rig.run(write.format(*rig.ids("SCROLL FROM docs")))
    assert rig.texts("SCROLL FROM docs") == ["From a file."]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("COUNT FROM docs SHARD 'a'", "SHARD"),
        ("CREATE SHARD KEY 'a' ON COLLECTION docs", "CREATE SHARD KEY"),
        ("CREATE INDEX ON COLLECTION docs FOR kind TYPE keyword", "CREATE INDEX"),
        ("ALTER COLLECTION docs WITH HNSW (m = 32)", "ALTER COLLECTION"),
        ("CREATE COLLECTION c WITH QUANTIZATION (type = 'scalar')", "QUANTIZATION"),
        ("CREATE COLLECTION c (dense VECTOR(64, EUCLID))", "EUCLID"),
        ("QUERY IMAGE 'a.png' FROM docs", "IMAGE"),
        ("QUERY 'a' FROM docs USING colbert AS MULTI", "MULTIVECTOR"),
        ("QUERY 'a' FROM docs USING title_vector", "title_vector"),
        ("QUERY 'a' FROM docs PARAMS (hnsw_ef = 64)", "hnsw_ef"),
        ("QUERY TEXT 'a' MODEL 'nomic' FROM docs", "nomic"),
        ("QUERY POINT 1 FROM docs USING sparse", "USING sparse"),
        ("EXPLAIN DELETE VECTOR dense FROM docs WHERE id = 1", "DELETE VECTOR"),
        ("UPSERT INTO docs VALUES {id: 1, title: 'a'} EMBED title INTO dense", "title"),
    ],
)
def test_what_has_no_meaning_here_is_refused_by_name(rig, text, name):
    with pytest.raises(DeskError, match=name) as raised:
        rig.run(text)
    assert raised.value.code == "unsupported"
