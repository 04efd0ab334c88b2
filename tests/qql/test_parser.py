import pytest

from desk import DeskError
from desk.qql import ast, parse, parse_filter, to_qql
from desk.qql.errors import EXAMPLES
from desk.qql.limits import MAX_CHARACTERS, MAX_PREFETCHES, MAX_STATEMENTS

CTES = "WITH a AS (QUERY 'x' USING dense LIMIT 30), b AS (QUERY 'y' USING sparse LIMIT 50)"
DOUBLED = "CASE WHEN env = 'live' THEN $score * 2.5 ELSE $score END"

DIALECT_AND_V1 = [
    ("QUERY 'x' LIMIT 5 WHERE a = 1 FROM d", "QUERY 'x' FROM d WHERE a = 1 LIMIT 5"),
    (
        f"{CTES} QUERY '' FROM d LIMIT 5 PREFETCH (a, b) FUSION RRF",
        f"{CTES} QUERY FUSION RRF FROM d PREFETCH (a, b) LIMIT 5",
    ),
    (
        f"{CTES} QUERY '' FROM d LIMIT 5 PREFETCH (a, b) FUSION RRF"
        f" BOOST ({DOUBLED.replace('$', '')})",
        f"{CTES}, c AS (QUERY FUSION RRF PREFETCH (a, b))"
        f" QUERY FORMULA {DOUBLED} FROM d PREFETCH (c) LIMIT 5",
    ),
    (
        f"QUERY 'x' FROM d WHERE t >= 17 BOOST ({DOUBLED}) LIMIT 5 -- a comment",
        f"QUERY FORMULA {DOUBLED} FROM d PREFETCH (QUERY 'x' WHERE t >= 17) LIMIT 5",
    ),
    (
        f"{CTES} QUERY 'z' FROM d USING dense PREFETCH (a) FUSION DBSF",
        f"{CTES} QUERY FUSION DBSF FROM d PREFETCH (a, QUERY 'z' USING dense)",
    ),
    ("QUERY 'x' FROM d FUSION DBSF", "QUERY HYBRID 'x' FUSION DBSF FROM d"),
    ("COUNT FROM d WHERE a == 1 OR b <> 2", "COUNT FROM d WHERE a = 1 OR b ≠ 2"),
    ("COUNT FROM d WHERE année = 1", "COUNT FROM d WHERE 'année' = 1"),
    (
        "QUERY FORMULA CASE WHEN a = 1 THEN 1 WHEN a = 2 THEN 2 ELSE 0 END FROM d",
        "QUERY FORMULA CASE WHEN a = 1 THEN 1 ELSE CASE WHEN a = 2 THEN 2 ELSE 0 END END FROM d",
    ),
]


def refusal(text, **options):
    with pytest.raises(DeskError) as caught:
        parse(text, **options)
    return caught.value


@pytest.mark.parametrize(("dialect", "v1"), DIALECT_AND_V1)
def test_the_dialect_means_what_v1_spells_out(dialect, v1):
    assert parse(dialect) == parse(v1, strict=True)
    assert "QQL v1" in refusal(dialect, strict=True).message


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("EXPLAIN COUNT FROM d", ast.Explain(ast.Count("d"))),
        ("FACET level FROM d LIMIT 3", ast.Facet("level", "d", limit=3)),
        ("SELECT * FROM d WHERE id = 'a'", ast.Select("d", ast.HasId(("a",)))),
        ("SCROLL FROM d", ast.Scroll("d")),
    ],
)
def test_statements_that_only_the_dialect_has(text, statement):
    assert parse(text) == [statement]
    assert "QQL v1" in refusal(text, strict=True).message


def test_a_cte_is_written_out_with_its_collection_and_added_filter():
    [query] = parse(
        "WITH Near AS (QUERY 'x' WHERE a = 1), far AS (QUERY 'y' FROM other)"
        " QUERY FUSION RRF FROM d PREFETCH (near WHERE b = 2 SCORE THRESHOLD 0.5, far)"
    )
    near, far = query.prefetch
    assert (near.collection, far.collection) == ("d", "other")
    assert (near.filter, near.threshold) == (parse_filter("a = 1 AND b = 2"), 0.5)


def test_a_cte_ends_with_its_statement():
    text = f"{CTES} QUERY 'x' FROM d; QUERY FUSION RRF FROM d PREFETCH (a)"
    assert "no WITH above defines" in refusal(text).message


def test_not_binds_tighter_than_and_which_binds_tighter_than_or():
    a, b, c = (ast.Compare(name, "=", 1) for name in "abc")
    assert parse_filter("a = 1 OR NOT b = 1 AND c = 1") == ast.Or((a, ast.And((ast.Not(b), c))))


@pytest.mark.parametrize("word", ["count", "limit", "text", "score", "from", "group", "true", "in"])
def test_a_keyword_can_name_a_field_or_a_collection(word):
    [count] = parse(f"COUNT FROM {word} WHERE {word} > 1")
    assert count == ast.Count(word, ast.Compare(word, ">", 1))


def test_only_a_bare_id_is_the_records_id():
    assert parse_filter("id != 7") == ast.Not(ast.HasId((7,)))
    assert parse_filter('"id" > 7') == ast.Compare("id", ">", 7)
    assert parse_filter("ID = 7") == ast.Compare("ID", "=", 7)
    assert parse_filter("NESTED('a', id = 7)") == ast.Nested("a", ast.In("id", (7,)))


@pytest.mark.parametrize(
    "text", ["a = 1; DROP COLLECTION d", "a = 1) OR (b = 2", "a = 1 LIMIT 2", ""]
)
def test_a_filter_is_only_a_filter(text):
    with pytest.raises(DeskError, match="Example: COUNT FROM docs WHERE"):
        parse_filter(text)


@pytest.mark.parametrize(
    ("text", "start", "example"),
    [
        ("QUERY 'x' FROM d\n  LIMIT five", "Line 2, column 9: expected a number", "LIMIT 5"),
        ("QUERY 'x' FROM d LIMIT5", "Line 1, column 18: expected BOOST, ", "QUERY"),
        ("QUERY 'x' FROM d LIMIT 0", "Line 1, column 24: expected a whole number from 1", "LIMIT"),
        ("QUERY 'x' FROM d LIMIT 1 LIMIT 2", "Line 1, column 26: expected one LIMIT", "LIMIT"),
        ("QUERY 'é' FROM", "Line 1, column 15: expected a name or a quoted string, found the", ""),
        ("QUERY 'x FROM d", "Line 1, column 7: expected a closing '", "it''s"),
        (r"QUERY 'C:\data' FROM d", "Line 1, column 7: expected one of the escapes", r"C:\\logs"),
        ("COUNT FROM d WHERE a LIKE 'x'", "Line 1, column 22: expected BETWEEN, ", "WHERE"),
        ("COUNT FROM d WHERE id > 3", "Line 1, column 20: expected =, != or IN", "row_id >"),
        ("COUNT FROM d WHERE a = 1e999", "Line 1, column 24: expected a number that fits", ""),
        ("QUERY FUSION RRF FROM d", "Line 1, column 1: expected a PREFETCH", "PREFETCH (a, b)"),
        ("QUERY 'x' FROM d BOOST (cos(1))", "Line 1, column 25: expected ABS, SQRT", "BOOST"),
        ("SELECT * FROM d WHERE a = 1", "Line 1, column 17: expected id =", "WHERE id = 42"),
        ("DELETE FROM d SHARD 'a'", "Line 1, column 1: expected a WHERE", "DELETE FROM"),
        ("QUERY '\udc80' FROM d", "Line 1, column 8: expected UTF-8", "QUERY"),
    ],
)
def test_an_error_gives_the_place_what_was_expected_and_an_example(text, start, example):
    error = refusal(text)
    assert error.code == "bad_query"
    assert error.message.startswith(start)
    assert example in error.message.split(" Example: ")[1]


@pytest.mark.parametrize("example", sorted(set(EXAMPLES.values())))
def test_every_example_is_right(example):
    [statement] = parse(example)
    assert parse(to_qql(statement)) == [statement]


def doubling(times):
    ctes = [f"c{n + 1} AS (QUERY FUSION RRF PREFETCH (c{n}, c{n}))" for n in range(times)]
    return f"WITH c0 AS (QUERY 'x'), {', '.join(ctes)} QUERY 'x' FROM d PREFETCH (c{times})"


def prefetching(times):
    return "QUERY FUSION RRF FROM d PREFETCH (" + ", ".join(["QUERY 'x'"] * times) + ")"


PAST_A_LIMIT = {
    "length": f"QUERY '{'x' * MAX_CHARACTERS}' FROM d",
    "statements": "SHOW COLLECTIONS;" * (MAX_STATEMENTS + 1),
    "brackets": "COUNT FROM d WHERE " + "(" * 100_000,
    "lists": "UPSERT INTO d VALUES {id: 1, a: " + "[" * 100_000,
    "negations": "COUNT FROM d WHERE " + "NOT " * 2_000 + "a = 1",
    "sum": "QUERY FORMULA 1" + " + 1" * 2_000 + " FROM d",
    "branches": "QUERY FORMULA CASE " + "WHEN a = 1 THEN 1 " * 500 + "ELSE 0 END FROM d",
    "prefetches": prefetching(MAX_PREFETCHES + 1),
    "doubling": doubling(200),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_query_past_a_limit_is_refused(name):
    assert refusal(PAST_A_LIMIT[name]).code == "query_too_large"


def test_a_query_at_the_limits_is_read():
    assert len(parse("SHOW COLLECTIONS;" * MAX_STATEMENTS)) == MAX_STATEMENTS
    assert len(parse(prefetching(MAX_PREFETCHES))[0].prefetch) == MAX_PREFETCHES
    assert len(parse_filter(" OR ".join(["a = 1"] * 1_000)).operands) == 1_000
