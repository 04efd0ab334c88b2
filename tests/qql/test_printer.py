import pytest
from hypothesis import given
from hypothesis import strategies as st

from desk.qql import all_of, ast, parse, parse_filter, quote, to_qql, transform, walk
from desk.qql.tables import load_parser

awkward = st.text("'\"\\`r $-\n;()é") | st.text()


@given(awkward, awkward)
def test_any_text_stays_text(field, value):
    node = ast.Compare(field, "=", value)
    assert parse_filter(to_qql(node)) == node
    assert parse(f"QUERY {quote(value)} FROM d")[0].search == ast.Nearest(ast.Text(value))


def test_a_name_that_is_a_keyword_round_trips_in_every_position():
    text = (
        'WITH "{0}" AS (QUERY \'x\' USING "{0}" WHERE "{0}" = 1) QUERY FORMULA "{0}" FROM "{0}"'
        ' PREFETCH ("{0}") GROUP BY "{0}";'
        ' UPSERT INTO d VALUES {{id: 1}} USING DENSE ON FIELD "{0}"'
    )
    spellings = [terminal.pattern.value for terminal in load_parser().terminals]
    for keyword in filter(str.isidentifier, spellings):
        statements = parse(text.format(keyword.lower()))
        assert parse(";".join(map(to_qql, statements))) == statements


@pytest.mark.parametrize(
    "text",
    [
        "COUNT FROM d WHERE (a = 1 OR b != 2) AND NOT (c < 3 AND d IS NOT NULL)",
        "QUERY FORMULA a - (b - c) * - - $score[1] / (d / e) [DEFAULT = 1] FROM d",
        "WITH near AS (QUERY 'x'), near_2 AS (QUERY 'y') QUERY FUSION RRF FROM d"
        " PREFETCH (near, near_2 LOOKUP FROM e)",
    ],
)
def test_tidy_text_is_printed_as_it_was_written(text):
    assert to_qql(parse(text)[0]) == text


def test_what_the_gateway_adds_is_shown_at_every_depth():
    policy = ast.Injected(all_of(parse_filter("tenant = 'a'"), ast.Excludes("level", ("secret",))))
    [query] = parse("QUERY 'x' FROM d WHERE a = 1 OR b = 2 BOOST (score)")

    def inject(node):
        if not isinstance(node, ast.Query):
            return node
        return ast.Query(**vars(node) | {"filter": all_of(node.filter, policy)})

    rewritten = transform(query, inject)
    shown = "tenant = 'a' AND level IS NOT EMPTY AND level NOT IN ('secret')"
    assert to_qql(rewritten) == (
        f"WITH candidates AS (QUERY 'x' WHERE (a = 1 OR b = 2) AND {shown})"
        f" QUERY FORMULA $score FROM d PREFETCH (candidates) WHERE {shown}"
    )
    assert list(walk(rewritten)).count(policy) == 2
    assert policy not in walk(parse(to_qql(rewritten))[0])
