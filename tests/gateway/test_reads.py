from datetime import UTC, datetime

import pytest

from tests.gateway.rig import Rig, error_of, texts

ABSENT_ID = "0123456789abcdef"


def id_of(rig, word, collection="docs"):
    return rig.owner().query(f"QUERY '{word}' FROM {collection} USING sparse").rows[0].id


def outcome(access, query):
    try:
        return repr(access.query(query))
    except Exception as error:
        return repr(error)


def test_other_tenants_denied_values_and_missing_fields_are_hidden(reader):
    assert reader.query("COUNT FROM docs").count == 5
    assert reader.query("COUNT FROM docs WHERE tenant_id = 'globex' OR cost > 0").count == 5
    assert reader.query("COUNT FROM docs WHERE NOT tenant_id = 'acme'").count == 0
    assert texts(reader.query("QUERY 'zebra merger unlabelled' FROM docs USING sparse")) == []


def test_a_claim_of_digits_matches_a_column_of_numbers(rig):
    access = rig.access(role="reader", org="42", denied=["3"])
    assert texts(access.query("QUERY 'numbered' FROM docs USING sparse"))[0].endswith("tenant")
    assert access.query("COUNT FROM docs").count == 1


def test_tenants_that_are_equal_as_numbers_stay_apart(rig, tmp_path):
    tenants = ["1.1", "1.10", "7", "7.0", "NA"]
    rows = "".join(f"{tenant},public,of {tenant}\n" for tenant in tenants)
    rig.add(tmp_path / "centres.csv", f"tenant_id,level,text\n{rows}")
    for tenant in tenants:
        rows = rig.access(role="reader", org=tenant, denied="secret").table("centres.csv")
        assert [row["text"] for row in rows] == [f"of {tenant}"]


def test_a_claim_stays_text(rig):
    access = rig.access(role="reader", org="x' OR tenant_id = 'acme", denied="secret")
    assert access.query("COUNT FROM docs").count == 0


@pytest.mark.parametrize(
    "query",
    [
        "QUERY POINTS ('{}') FROM docs",
        "SELECT * FROM docs WHERE id = '{}'",
        "QUERY NEAREST POINT '{}' FROM docs USING dense",
        "QUERY RECOMMEND POSITIVE ('{}') FROM docs USING dense",
        "QUERY CONTEXT (POSITIVE 'login' NEGATIVE POINT '{}') FROM docs USING dense",
        "SCROLL FROM docs AFTER '{}' LIMIT 2",
    ],
)
def test_a_hidden_id_is_an_absent_one(rig, reader, query):
    hidden = id_of(rig, "zebra")
    answer = outcome(reader, query.format(hidden))
    assert "bad_query" not in answer
    assert answer.replace(hidden, ABSENT_ID) == outcome(reader, query.format(ABSENT_ID))


def test_lookup_reaches_neither_forbidden_collections_nor_hidden_records(rig, reader):
    query = (
        "WITH a AS (QUERY RECOMMEND POSITIVE ('{}') USING dense LIMIT 3) "
        "QUERY FUSION RRF FROM docs PREFETCH (a LOOKUP FROM {})"
    )
    assert error_of(reader.query, query.format(ABSENT_ID, "vault")).code == "collection_denied"
    grouped = "QUERY 'login' FROM docs GROUP BY level LOOKUP FROM vault"
    assert error_of(reader.query, grouped).code == "collection_denied"
    hidden = id_of(rig, "zebra", "docs2")
    answer = outcome(reader, query.format(hidden, "docs2")).replace(hidden, ABSENT_ID)
    assert answer == outcome(reader, query.format(ABSENT_ID, "docs2"))


def test_every_prefetch_is_filtered_and_capped(rig, reader):
    result = reader.query(
        "WITH a AS (QUERY 'zebra login' USING sparse LIMIT 900), "
        "b AS (QUERY FUSION RRF PREFETCH (a) LIMIT 800) "
        "QUERY FUSION RRF FROM docs PREFETCH (b) LIMIT 3"
    )
    rewritten = rig.last_audit_row()["rewritten"]
    assert rewritten.count("tenant_id = 'acme'") == rewritten.count("LIMIT 3") == 3
    assert "zebra" not in str(texts(result))
    assert (len(result.rows), result.truncated) == (3, True)


@pytest.mark.parametrize(
    ("query", "rows", "truncated"),
    [
        ("QUERY 'login' FROM docs LIMIT 100", 3, True),
        ("QUERY 'login' FROM docs", 3, True),
        ("QUERY 'login' FROM docs LIMIT 2", 2, False),
        ("QUERY 'login' FROM docs LIMIT 2 OFFSET 2", 1, True),
        ("QUERY 'login' FROM docs WHERE cost < 6 LIMIT 100", 3, False),
        ("QUERY 'login' FROM docs BOOST (score * 2) LIMIT 100", 3, True),
        ("QUERY 'login' FROM docs GROUP BY level SIZE 100 LIMIT 1", 3, True),
        ("QUERY MMR 'login' DIVERSITY 0.5 CANDIDATES 50 FROM docs LIMIT 50", 3, True),
        ("QUERY SAMPLE RANDOM FROM docs LIMIT 100", 3, True),
        ("QUERY ORDER BY cost DESC FROM docs LIMIT 100", 3, True),
        ("SCROLL FROM docs LIMIT 100", 3, True),
        ("FACET cost FROM docs LIMIT 100", 3, True),
        ("FACET tenant_id FROM docs", 1, False),
    ],
)
def test_a_result_says_when_the_cap_cut_it(reader, query, rows, truncated):
    result = reader.query(query)
    assert (len(result.rows), result.truncated) == (rows, truncated)


def test_a_list_of_ids_is_capped_too(rig, reader):
    ids = ", ".join(repr(row.id) for row in rig.owner().query("SCROLL FROM docs LIMIT 99").rows)
    for query in (f"QUERY POINTS ({ids}) FROM docs", f"SELECT * FROM docs WHERE id IN ({ids})"):
        result = reader.query(query)
        assert (len(result.rows), result.truncated) == (3, True)


def test_offset_cannot_page_past_the_cap(reader):
    nested = "WITH a AS (QUERY 'login' LIMIT 1 OFFSET 3) QUERY FUSION RRF FROM docs PREFETCH (a)"
    for query in ("QUERY 'login' FROM docs LIMIT 1 OFFSET 3", nested):
        assert error_of(reader.query, query).code == "limit_exceeded"


def test_show_counts_and_names_only_what_is_visible(reader):
    assert [row.id for row in reader.query("SHOW COLLECTIONS").rows] == ["docs"]
    assert outcome(reader, "SHOW COLLECTION docs2") == outcome(
        reader, "SHOW COLLECTION docs3"
    ).replace("docs3", "docs2")
    assert "Use: docs." in error_of(reader.query, "COUNT FROM docs2").message


def test_a_collection_outside_the_globs_is_refused_whether_or_not_it_exists(reader):
    nested = "WITH a AS (QUERY 'x' FROM vault) QUERY FUSION RRF FROM docs PREFETCH (a)"
    for query in ("COUNT FROM vault", "COUNT FROM nothing", "EXPLAIN COUNT FROM vault", nested):
        assert error_of(reader.query, query).code == "collection_denied"


def test_explain_needs_the_statement_s_own_permission(reader):
    assert "tenant_id = 'acme'" in outcome(reader, "EXPLAIN COUNT FROM docs").replace("\\'", "'")
    assert error_of(reader.query, "EXPLAIN DELETE FROM docs WHERE a = 1").code == "operation_denied"


def test_an_unknown_collection_is_an_error_that_names_the_others(rig, tmp_path):
    assert "docs, docs2, vault" in error_of(rig.owner().query, "COUNT FROM doc").message
    with Rig(tmp_path / "empty") as empty:
        assert "desk add" in error_of(empty.owner().query, "COUNT FROM docs").message


def test_two_reads_are_refused_so_that_no_result_is_dropped(reader):
    assert error_of(reader.query, "COUNT FROM docs; COUNT FROM docs").code == "one_query"


def test_now_is_the_start_of_the_run(rig):
    access = rig.owner(now=datetime(2020, 1, 2, tzinfo=UTC))
    result = access.query("QUERY 'login' FROM docs BOOST (NOW()) LIMIT 1")
    assert result.rows[0].score == datetime(2020, 1, 2, tzinfo=UTC).timestamp()


def test_narrowing_is_from_the_working_directory(rig, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "files")
    for within, names in (("memo.txt", ["memo"]), ("../files/*.txt", ["memo", "plan"])):
        sources = rig.owner(within=[within]).sources()
        assert [source.source for source in sources] == [f"{tmp_path}/files/{n}.txt" for n in names]
    assert rig.owner(within=["."], where="cost > 7").query("COUNT FROM docs").count == 2
    assert rig.owner(collection="vault").collections() == ["vault"]
    assert (
        error_of(rig.owner(collection="vault").query, "COUNT FROM docs").code == "collection_denied"
    )


@pytest.mark.parametrize(
    "narrowing",
    [
        {"within": ["tickets.csv", "tikets.csv"]},
        {"within": ["plan.txt"]},
        {"collection": "docs2"},
        {"where": "cost = 3"},
    ],
)
def test_narrowing_to_nothing_visible_is_an_error(rig, reader, tmp_path, monkeypatch, narrowing):
    monkeypatch.chdir(tmp_path / "files")
    assert error_of(rig.gateway.reopen, reader.claims, **narrowing).code == "nothing_selected"
