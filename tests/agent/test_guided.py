"""How a small model is led: one passage at a time, and code that it only completes."""

import pytest

from desk import Desk
from desk.agent.gist import gist_of
from desk.testing import ScriptedModel


def block(code):
    return f"```python\n{code}\n```"


@pytest.mark.parametrize(
    ("question", "sentence", "gist"),
    [
        ("Who owns the sledge?", "Mr. Harlick owns the sledge.", "Mr. Harlick"),
        ("Where does Ada live?", "Ada lives in Oslo.", "in Oslo"),
        ("What was the fee?", "The fee was more than $7,000.", "more than $7,000"),
        ("Comment s'appelle le chien ?", "Le chien s'appelle Volchik.", "Volchik"),
        ("Who signed?", "Ada did not sign, but Boyd did.", "Ada did not sign, but Boyd did."),
        ("Why did it stop?", "It stopped as Ada left.", "It stopped as Ada left."),
        ("Who is the guide?", "The guide is Orumbe, a word that means Thunder.", "Orumbe"),
        ("Is the gate open?", "Yes.", "Yes."),
        ("Which judge sentenced Ada?", "The judge sentenced Ada.", None),
        ("Who is Ada's aunt?", "Ada's aunt is not mentioned.", None),
        ("Qui est sa tante ?", "Le texte ne le dit pas.", None),
    ],
)
def test_a_sentence_is_cut_to_what_it_adds_unless_that_changes_its_sense(question, sentence, gist):
    found = gist_of(question, sentence)
    assert (found and found.text) == gist


def test_a_look_up_reads_one_passage_and_cites_it(ask):
    answer = ask("Commander Wexcombe commanded the frigate.", guided=True)
    assert (answer.answer, answer.turns) == ("Commander Wexcombe", 1)
    assert "Wexcombe" in answer.citations[0].quote


@pytest.mark.parametrize("reply", ["Captain Farragut commanded it.", "The text does not say.", ""])
def test_a_name_from_memory_or_a_silence_is_not_found(ask, reply):
    assert ask(reply, guided=True).status == "not_found"


def test_a_count_is_shown_only_the_columns_that_it_touches(ask):
    code = "FINAL(sum(1 for r in tables['orders.csv'] if r['city'] == 'Lima'))"
    answer = ask(block(code), question="How many rows are from lima?", guided=True)
    assert answer.answer == "50"
    assert "'city' (text): 'Lima'" in ask.told
    assert "Oslo" not in ask.told and "price" not in ask.told


def test_code_that_keeps_failing_is_asked_for_afresh_with_every_column(ask):
    broken, right = block("FINAL(rows['x'])"), block("FINAL(len(tables['orders.csv']) // 4)")
    answer = ask(broken, broken, right, question="How many rows are from Lima?", guided=True)
    assert answer.answer == "50"
    assert "price" in ask.told and "failed" not in ask.told


def test_a_follow_up_is_still_a_count(home):
    count = "FINAL(sum(1 for r in tables['orders.csv'] if r['city'] == {!r}))"
    model = ScriptedModel([block(count.format(city)) for city in ("Lima", "Oslo")], guided=True)
    with Desk(home, model=model) as desk, desk.chat() as chat:
        chat.ask("How many rows are from Lima?")
        assert chat.ask("And from Oslo?").answer == "150"


def test_a_quality_that_no_column_records_is_counted_by_llm_map(tmp_path):
    notes = [f"visitor number {n} wrote a few words here" for n in range(12)]
    (tmp_path / "notes.csv").write_text("\n".join(["day,note", *(f"Mon,{n}" for n in notes)]))
    code = (
        "items = [r['note'] for r in tables['notes.csv']]\n"
        "FINAL(llm_map('Is this note rude?', items, labels=['rude', 'not rude']).count('rude'))"
    )
    model = ScriptedModel([block(code), "Yes", "No", "Yes", "No"], guided=True)
    with Desk(tmp_path / "home", model=model) as desk:
        desk.add([tmp_path / "notes.csv"], embed=False)
        answer = desk.ask("How many of these notes are rude?")
    assert "takes judgement" in model.prompts[0][-1].content
    assert (answer.answer, answer.sub_calls) == ("2", 1)


def test_the_real_model_gives_a_cited_answer_and_gives_it_again(home):
    with Desk(home) as desk:
        answer = desk.ask("From where did the frigate leave?")
        assert "Brooklyn" in answer.answer
        assert "Brooklyn" in answer.citations[0].quote
        assert desk.replay(answer.run, live=True).identical


def test_an_answer_just_beside_the_likeliest_passage_is_found(tmp_path):
    filler = "Gulls wheeled over the grey water all that long morning. " * 9
    text = f"It was called Halcyon. {filler}\n\nThe ferry that sank in the harbour storm. {filler}"
    (tmp_path / "log.txt").write_text(text)
    model = ScriptedModel(["The ferry that sank was Halcyon."], guided=True)
    with Desk(tmp_path / "home", model=model) as desk:
        desk.add([tmp_path / "log.txt"], embed=False)
        answer = desk.ask("Which ferry sank in the harbour storm?")
    assert (answer.answer, answer.turns) == ("Halcyon", 2)
    assert "Halcyon" in answer.citations[0].quote
