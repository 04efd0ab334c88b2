"""A block behaves as it would in a REPL."""

import pytest

from wasm_sandbox import Final


def test_a_bare_last_expression_is_shown_and_carried(sandbox):
    block = sandbox.run("print('first')\n1 + 1\n'a' * 3")
    assert (block.output, block.value) == ("first\n'aaa'\n", Final("aaa", "aaa"))


@pytest.mark.parametrize("code", ["", "# nothing", "x = 1", "None", "print(end='')"])
def test_a_block_with_nothing_to_show(sandbox, code):
    block = sandbox.run(code)
    assert (block.output, block.error, block.value, block.final) == ("", None, None, None)


@pytest.mark.parametrize("code", ["len", "list(range(10**5))", "10**5000 > 0 and object()"])
def test_only_modest_data_is_carried(sandbox, code):
    block = sandbox.run(code)
    assert block.output
    assert (block.error, block.value) == (None, None)


def test_showing_an_iterator_does_not_use_it_up(sandbox, value_of):
    sandbox.run("numbers = iter([1, 2])\nnumbers")
    assert value_of("list(numbers)") == [1, 2]


def test_variables_set_before_an_error_stay(sandbox, value_of):
    assert sandbox.run("x = 5; 1/0").error.endswith("ZeroDivisionError: division by zero")
    assert value_of("x") == 5


def test_a_traceback_has_only_the_blocks_own_lines(sandbox):
    sandbox.run("def parse(text):\n    return json.loads(text)")
    assert sandbox.run("\nparse('{')").error.splitlines() == [
        "Traceback (most recent call last):",
        "  line 2: parse('{')",
        "  line 2 of an earlier block: return json.loads(text)",
        "json.decoder.JSONDecodeError: Expecting property name enclosed in double quotes: "
        "line 1 column 2 (char 1)",
    ]


@pytest.mark.parametrize(
    "code", ["def f(): f()\nf()", "raise ValueError('x' * 10**6)", "1/0 # " + "x" * 10**5]
)
def test_errors_are_short(sandbox, code):
    assert 0 < len(sandbox.run(code).error) < 2000


@pytest.mark.parametrize("fault", ["x = (", "return 1", "(yield)", "\0"])
def test_a_block_with_a_syntax_error_does_nothing(sandbox, fault):
    block = sandbox.run(f"print('ran')\n{fault}")
    assert block.output == ""
    assert "SyntaxError" in block.error


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("import sys; sys.exit()", None),
        ("exit(0)", None),
        ("quit('no data')", "SystemExit: no data"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("input()", "EOFError: EOF when reading a line"),
    ],
)
def test_leaving_ends_only_the_block(sandbox, value_of, code, error):
    block = sandbox.run(f"x = 1\n{code}\nx = 2")
    assert (block.error and block.error.splitlines()[-1]) == error
    assert value_of("x") == 1


def test_reserved_names_come_back(sandbox, value_of):
    sandbox.run("context = ''; llm_query = FINAL = tables = None; __builtins__.clear()")
    assert value_of("[context[:5], llm_query('a'), len(tables)]") == ["L’île", "a#1", 1]
    assert sandbox.run("FINAL(1)").final.value == 1


def test_printing_survives_a_block_that_took_it_away(sandbox):
    sandbox.run("import sys, io; sys.stdout.close(); sys.stdout = io.StringIO()")
    assert sandbox.run("print('a'); print('b', file=sys.stderr)").output == "a\nb\n"


def test_common_names_need_no_import_and_may_be_reused(sandbox, value_of):
    code = "re.sub('a', 'b', json.dumps(Counter('aa'))), math.floor(statistics.mean([1, 4]))"
    assert value_of(code) == ['{"b": 2}', 2]
    assert value_of("collections.defaultdict is defaultdict") is True
    sandbox.run("statistics = {'mine': 1}")
    assert value_of("statistics") == {"mine": 1}


def test_output_is_capped_and_says_how_much_was_cut(make_sandbox):
    sandbox = make_sandbox(output_characters=10)
    block = sandbox.run("print('é' * 2000); print('more'); FINAL(1)")
    assert block.output == "é" * 10 + "\n[truncated: 1,996 more characters were cut. Print less.]\n"
    assert (block.cut, block.error, block.final.value) == (1996, None, 1)
    assert sandbox.run("print('123456789')").output == "123456789\n"


def test_half_a_character_does_not_break_the_way_out(sandbox):
    block = sandbox.run("print('a\\ud800', '\ud800'); FINAL('\\udc00')")
    assert (block.output, block.final.text) == ("a? ?\n", "?")


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ("x = 42; FINAL(x)", 42, "42"),
        ("FINAL(0.1 + 0.2)", 0.1 + 0.2, "0.3"),
        ("FINAL(84 / 2)", 42.0, "42"),
        ("FINAL(1234567890123.45)", 1234567890123.45, "1234567890123.45"),
        ("FINAL(0.00001)", 0.00001, "0.00001"),
        ("FINAL(float('nan'))", "nan", "nan"),
        ("FINAL(2 > 1)", True, "yes"),
        ("FINAL({'b', 'a'})", ["a", "b"], "a, b"),
        ("FINAL([])", [], "none"),
        ("FINAL(n * n for n in (1, 2))", [1, 4], "1, 4"),
        ("FINAL(Counter('aab').most_common())", [["a", 2], ["b", 1]], "a: 2, b: 1"),
        ("FINAL({(1, 2): [3, 4], 5: 6})", {"1, 2": [3, 4], "5": 6}, "1, 2: 3, 4; 5: 6"),
        ("FINAL(re.search('b+', 'abbc'))", "bb", "bb"),
        ("import datetime; FINAL(datetime.date(2024, 1, 2))", "2024-01-02", "2024-01-02"),
        ("from decimal import Decimal; FINAL(Decimal('19.99'))", 19.99, "19.99"),
        ("from decimal import Decimal; FINAL(Decimal('1' * 20))", "1" * 20, "1" * 20),
        ("x = 'Nemo'; FINAL_VAR('x')", "Nemo", "Nemo"),
        ("x = 'Nemo'; FINAL_VAR(x)", "Nemo", "Nemo"),
        ("def f():\n    y = 3\n    FINAL_VAR('y')\nf()", 3, "3"),
        ("try:\n    FINAL(1)\nexcept:\n    FINAL(2)", 1, "1"),
    ],
)
def test_final(sandbox, code, value, text):
    block = sandbox.run(f"{code}\nprint('after')")
    assert (block.final, block.error, block.output) == (Final(value, text), None, "")


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("total = 1; FINAL_VAR('nope')", "called 'nope'. Assign it first. Variables: total"),
        ("FINAL('x' * 10**7)", "over the limit of 1,000,000 characters"),
        ("import itertools; FINAL(itertools.repeat('x' * 999))", "over the limit"),
        ("a = []; a.append(a); FINAL(a)", "nested more than 30 deep"),
        ("FINAL(10**5000)", "too many digits"),
        ("import pandas as pd", "tables[name] is a list of dicts"),
        ("from numpy.linalg import norm", "statistics and math"),
        ("import requests", "There is no network"),
        ("open('Sales.csv')", "Use documents[name] or tables[name]"),
        ("tables['Sales.csv']['city']", "[row[name] for row in rows]"),
        ("#" * 1_000_001, "at most 1,000,000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_says_what_to_do(sandbox, code, advice):
    block = sandbox.run(code)
    assert advice in block.error
    assert block.final is None
