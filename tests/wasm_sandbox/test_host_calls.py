"""The names through which a block reaches the library and the model."""

import threading

import pytest

from tests.wasm_sandbox.hosts import refuse


def test_nothing_is_fetched_until_it_is_used(sandbox, host):
    sandbox.run("def later(): return context\n'context tables'\nfor context in 'ab': context")
    assert host.calls == []
    sandbox.run("list(documents), 'Sales.csv' in tables, [documents]")
    assert host.names == ["sources"]
    sandbox.run("tables['Sales.csv']")
    assert host.names == ["sources", "table"]


def test_context_is_a_real_string_of_every_document(value_of, host):
    assert value_of("type(context) is str and eval('context')") == "\n\n".join(
        host.documents.values()
    )
    assert value_of("dict(documents)") == host.documents
    assert host.names.count("document") == 3


def test_a_block_names_the_sources_it_took_even_when_they_were_at_hand(sandbox, host):
    assert sandbox.run("len(context)").sources == list(host.documents)
    assert sandbox.run("len(documents['a/notes.txt'])").sources == ["/lib/a/notes.txt"]
    assert sandbox.run("1").sources == []


def test_context_is_complete_or_raises(sandbox, host):
    host.results["document"] = lambda source: refuse() if "Sales" in source else "part"
    for _ in range(2):
        assert sandbox.run("len(context)").error.endswith("HostError: You may not SCROLL.")


@pytest.mark.parametrize("name", ["/lib/Sales.csv", "Sales.csv", "./lib/Sales.csv", "sales"])
def test_a_source_is_found_by_its_name(value_of, host, name):
    assert value_of(f"tables[{name!r}]") == host.rows


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("tables['ales.csv']", "no 'ales.csv' in tables; there are: ['Sales.csv']"),
        ("tables[0]", "no 0 in tables; there are: ['Sales.csv']"),
        (
            "documents['notes.txt']",
            "'notes.txt' fits several documents: ['a/notes.txt', 'b/notes.txt']",
        ),
        ("tables['sales'][0]['City']", "no column 'City'; the columns are ['city', 'units']"),
    ],
)
def test_a_wrong_key_names_the_right_ones(sandbox, code, message):
    assert sandbox.run(code).error.endswith(f"KeyError: {message}")


def test_rows_are_dicts(sandbox):
    block = sandbox.run("row = tables['sales'][0]\nisinstance(row, dict), row, row.get('x')")
    assert block.output == "(True, {'city': 'Lyon', 'units': 3}, None)\n"


def test_a_table_that_one_block_edits_is_whole_in_the_next(sandbox, value_of, host):
    sandbox.run("rows = tables['sales']; rows.pop(); rows[0]['units'] = 0")
    assert value_of("tables['sales']") == host.rows


def test_qql_gives_flat_rows_and_says_when_they_are_not_all(sandbox, host):
    rows = [{"id": "r1", "score": 0.5, "payload": {"text": "a", "score": 97}}]
    host.results["qql"] = {"rows": rows, "truncated": True, "notes": ["keywords only"]}
    block = sandbox.run("rows = qql('Q'); FINAL([rows, rows.truncated])")
    assert block.final.value == [[{"id": "r1", "_score": 0.5, "text": "a", "score": 97}], True]
    assert block.output.splitlines() == [
        "[keywords only]",
        "[truncated: qql() gave only the first 1 rows; more match]",
    ]


def test_a_count_is_a_number(value_of, host):
    host.results["qql"] = {"count": 0}
    assert value_of("qql('COUNT') + 1") == 1


def test_grep_says_how_many_it_left_out(sandbox, host):
    host.results["grep"] = {"matches": [{"match": "a"}], "total": 9, "truncated": True}
    block = sandbox.run("grep(re.compile('a'), limit=1).total")
    assert block.output == "[truncated: grep() gave 1 of 9 matches; see .total]\n9\n"
    assert host.calls[0][1] == {"pattern": "a", "limit": 1, "source": None, "ignore_case": True}


@pytest.mark.parametrize(
    ("code", "arguments"),
    [
        ("search('a')", {"query": "a", "limit": 5}),
        ("read('a', 3)", {"source": "a", "offset": 3, "length": 2000}),
        ("summarize(focus='a')", {"source": None, "focus": "a"}),
        ("expand('a')", {"id": "a"}),
    ],
)
def test_other_results_come_back_as_they_are(value_of, host, code, arguments):
    host.results[code.partition("(")[0]] = lambda **given: given
    assert value_of(code) == arguments


def test_one_failed_prompt_raises_alone_and_not_in_a_batch(sandbox, value_of):
    assert value_of("llm_query_batched(p for p in ['a', 'x' * 10**6, 'b'])") == [
        "a#1",
        "Error: the prompt is over the limit of 100 characters",
        "b#1",
    ]
    assert "over the limit of 100" in sandbox.run("llm_query('x' * 10**6)").error


def test_llm_map_says_how_many_failed(sandbox, host):
    host.results["llm_map"] = [
        {"value": "spam", "status": "ok", "error": None},
        {"value": None, "status": "failed", "error": "too long"},
    ]
    block = sandbox.run("v = llm_map('Label', ('a', 'b'), {'spam', 'ham'}); FINAL([v, v.statuses])")
    assert block.final.value == [["spam", None], ["ok", "failed"]]
    assert "1 of 2 items failed" in block.output
    assert host.calls[0][1]["labels"] == ["ham", "spam"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("qql(None)", "qql(): text must be text, not None."),
        ("grep('a', limit=-1)", "limit must be a whole number, 0 or more, not -1."),
        ("search('a', 10**30)", "limit must be a whole number"),
        ("llm_query_batched('abc')", "prompts must be a list of texts, not 'abc'."),
        ("llm_map('Label', 'abc')", "items must be a list, not 'abc'."),
        ("llm_query('x' * 60_000_000)", "over the limit of 50,000,000 characters"),
    ],
)
def test_bad_arguments_never_reach_the_host(sandbox, host, code, message):
    assert message in sandbox.run(code).error
    assert host.calls == []


def test_code_can_catch_a_refusal(value_of, host):
    host.results["qql"] = refuse
    code = "try:\n    qql('')\nexcept Exception as error:\n    seen = str(error)\nseen"
    assert value_of(code) == "You may not SCROLL."


@pytest.mark.parametrize("exception", [KeyboardInterrupt, ZeroDivisionError])
def test_any_other_exception_passes_out_and_code_cannot_catch_it(sandbox, host, exception):
    def fail(text):
        raise exception

    host.results["qql"] = fail
    sandbox.run("x = 1")
    with pytest.raises(exception):
        sandbox.run("x = 2\nwhile True:\n    try: qql('')\n    except: pass")
    assert sandbox.run("x").output == "1\n"


def test_the_host_is_called_on_the_callers_thread(value_of, host):
    host.results["search"] = lambda **_: threading.get_ident()
    assert value_of("search('a')") == threading.get_ident()


def test_a_sheet_is_found_by_its_own_name_or_its_workbooks(sandbox, host):
    sheets = ["/one.xlsx#Only", "/two.xlsx#Costs", "/two.xlsx#Sales"]
    host.results["sources"] = [{"source": sheet, "kind": "table"} for sheet in sheets]
    assert sandbox.run("tables['one.xlsx'], tables['costs']").sources == sheets[:2]
    assert "fits several tables" in sandbox.run("tables['two.xlsx']").error
