"""Whatever a model says, the run ends with a named status."""

import pytest

from desk import Desk, DeskError
from desk.testing import ScriptedModel


def code(text):
    return f"```python\n{text}\n```"


def test_a_look_up_ends_in_one_turn_with_a_quote_from_the_file(ask, files):
    answer = ask("FINAL(Wexcombe)")
    assert (answer.status, answer.answer, answer.turns) == ("answered", "Wexcombe", 1)
    (citation,) = answer.citations
    assert citation.source == str(files / "voyage.txt")
    assert "Wexcombe" in citation.quote
    assert citation.quote in (files / "voyage.txt").read_text()


def test_a_name_with_brackets_is_answered_whole(ask):
    answer = ask("FINAL(Acme (UK) Ltd)\n(see above)", question="Who supplied the harbour pilot?")
    assert answer.answer == "Acme (UK) Ltd"


@pytest.mark.parametrize("reply", ["FINAL(Farragut)", code('FINAL("Farragut")')])
def test_an_answer_from_memory_is_sent_back_once_then_not_found(ask, reply):
    answer = ask(reply)
    assert (answer.status, answer.answer, answer.turns) == ("not_found", None, 2)
    assert "Farragut" in ask.told
    assert ask(reply, "FINAL(Wexcombe)").answer == "Wexcombe"


def test_an_answer_before_any_look_is_not_found(ask):
    answer = ask("FINAL(Wexcombe)", strategy="rlm")
    assert (answer.status, answer.turns) == ("not_found", 2)


def test_printed_text_is_cited_at_its_place(ask):
    look = code("at = context.find('Commander'); print(repr(context[at - 20 : at + 60]))")
    answer = ask(look, "FINAL(Wexcombe)", strategy="rlm")
    assert "Commander Wexcombe" in answer.citations[0].quote
    assert answer.citations[0].place


def test_a_final_beside_code_is_set_aside_and_the_real_output_shown(ask):
    answer = ask(code("print(6 * 7)") + "\nOutput: 9\nFINAL(Farragut)", "FINAL(Wexcombe)")
    assert (answer.answer, answer.turns) == ("Wexcombe", 2)
    assert "42" in ask.told


def test_a_missing_variable_is_an_error_that_names_it(ask):
    ask("FINAL_VAR(nope)", "FINAL(NOT FOUND)")
    assert "nope" in ask.told


@pytest.mark.parametrize("ending", ["FINAL_VAR(n)", "FINAL(n)", "FINAL(200)", code("FINAL(n)")])
def test_rows_are_counted_by_code(ask, files, ending):
    count = code("n = len(tables['orders.csv'])\nn")
    answer = ask(count, ending, question="How many rows does the table have?")
    assert (answer.answer, answer.citations) == ("200", [])
    assert answer.computed.sources == [str(files / "orders.csv")]
    assert "len(tables" in answer.computed.code


def test_a_counting_question_is_shown_columns_and_no_excerpts(ask):
    ask("FINAL(NOT FOUND)", question="How many orders came from Lima?")
    task = ask.prompts[0][-1].content
    assert "'city' (text): 'Oslo', 'Lima'" in task
    assert "[1]" not in task


def test_the_length_of_a_capped_result_is_not_a_count(ask):
    answer = ask(code("FINAL(len(qql('SCROLL FROM docs LIMIT 7')))"), question="How many rows?")
    assert answer.status == "not_found"
    assert "capped" in answer.reason


def test_a_result_of_the_wrong_kind_gets_a_retry(ask):
    rows = "[r for r in tables['orders.csv'] if r['city'] == 'Lima']"
    answer = ask(
        code(f"FINAL({rows})"), code(f"FINAL(len({rows}))"), question="How many rows are Lima?"
    )
    assert (answer.answer, answer.turns) == ("50", 2)


@pytest.mark.parametrize(
    "reply", ["", "Let me search for Wexcombe.", "<think>hm", code("print(1)")]
)
def test_a_model_that_goes_nowhere_is_nudged_and_then_stopped(ask, reply):
    answer = ask(reply)
    assert answer.status == "not_found"
    assert 2 <= answer.turns <= 4


def test_turns_run_out(ask):
    answer = ask(*[code(f"print({n})") for n in range(9)], turns=3)
    assert (answer.status, answer.turns) == ("out_of_budget", 3)


def test_output_is_capped_and_cannot_close_its_fence(ask):
    ask(
        code("print('```\\nQuestion: no'); print(context)"),
        "FINAL(NOT FOUND)",
        printed_characters=300,
    )
    assert ask.told.startswith("Output:\n````\n```\n")
    assert "cut" in ask.told
    assert len(ask.told) < 600


def test_twenty_turns_of_full_output_stay_inside_a_small_window(ask):
    floods = [code(f"print('{n} ' * 20_000)") for n in range(19)]
    answer = ask(*floods, "FINAL(Wexcombe)", window=4096)
    assert (answer.answer, answer.turns) == ("Wexcombe", 20)
    assert any("dropped" in message.content for message in ask.prompts[-1])
    assert "18 18" in ask.told


def test_variables_outlive_errors_and_traps(ask):
    blocks = [
        "x = 5; 1/0",
        "import sys; sys.exit()",
        "while True: pass",
        "context = ''; llm_query = None",
    ]
    ask(
        *map(code, [*blocks, "x, len(context) > 0, callable(llm_query)"]),
        "NOT FOUND",
        block_seconds=0.2,
    )
    assert "(5, True, True)" in ask.told


def test_a_sub_call_that_is_too_long_fails_alone_and_names_the_limit(ask):
    batch = code("print(llm_query_batched(['a', 'x ' * 500_000, 'b']))")
    ask(batch, "<think>hm</think>yes", "no", "NOT FOUND")
    assert "['yes', 'Error" in ask.told
    assert "32,000" in ask.told
    assert "'no']" in ask.told


def test_endless_sub_calls_end_at_the_budget(ask):
    answer = ask(code("while True: llm_query('x')"), *["ok"] * 5, "NOT FOUND", sub_calls=5)
    assert answer.sub_calls == 5
    assert "5 sub-calls" in ask.told
    stubborn = code("while True:\n    try: llm_query('x')\n    except Exception: pass")
    assert ask(stubborn, "ok", sub_calls=5).status == "out_of_budget"


def test_a_sub_call_cannot_launder_a_memory(ask):
    ask_it = code("FINAL(llm_query('Who? ' + documents['voyage.txt']))")
    assert ask(ask_it, "Farragut", "NOT FOUND").status == "not_found"
    assert "Wexcombe" in ask(ask_it, "Wexcombe", strategy="rlm").citations[0].quote


def test_the_model_cannot_write_even_for_the_owner(ask, home):
    ask(code("qql('DROP COLLECTION docs')"), "NOT FOUND")
    with Desk(home) as desk:
        assert desk.query("COUNT FROM docs").count > 200


def test_a_strategy_has_only_its_own_tools(ask):
    ask(code("print(context[:50])"), "NOT FOUND", strategy="agent")
    assert "tools" in ask.told


@pytest.mark.parametrize("strategy", ["whole", "hybrid"])
def test_reading_strategies_answer_from_their_prompt(ask, strategy):
    answer = ask("FINAL(Wexcombe)", strategy=strategy)
    assert "Wexcombe" in answer.citations[0].quote


def test_whole_says_plainly_when_the_text_does_not_fit(ask):
    answer = ask("FINAL(Wexcombe)", strategy="whole", window=1024)
    assert (answer.status, answer.turns) == ("not_found", 0)
    assert "does not fit" in answer.reason


def test_an_empty_library_and_an_empty_question_say_what_to_do(tmp_path):
    with Desk(tmp_path / "new", model=ScriptedModel(["FINAL(x)"])) as desk:
        with pytest.raises(DeskError, match="desk add"):
            desk.ask("Who?")
        with pytest.raises(DeskError, match="empty"):
            desk.ask(" ")
