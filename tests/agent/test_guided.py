"""How a small model is led: one passage at a time, and code that it only completes."""

from contextlib import closing

import pytest

from desk import Desk
from desk.agent.choices import grammar_of_names
from desk.agent.gist import gist_of
from desk.agent.question import Question
from desk.inference import Models
from desk.inference.chat import Decoding, Message
from desk.settings import Settings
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
        ("Is the gate open or shut?", "It is open.", "It is open."),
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


@pytest.mark.parametrize(
    "reply",
    ["Captain Farragut commanded it.", "The text does not say.", "", "Answer:", "Answer: No"],
)
def test_a_name_from_memory_or_a_silence_is_not_found(ask, reply):
    assert ask(reply, guided=True).status == "not_found"


def test_a_reply_that_only_repeats_the_question_is_asked_for_again(ask):
    answer = ask("Answer: the frigate", "Answer: Wexcombe", guided=True)
    assert (answer.answer, answer.turns) == ("Wexcombe", 2)
    assert ask.prompts[0] == ask.prompts[1]


def test_a_few_words_are_the_answer_as_they_stand(ask):
    question = "How many dollars were set apart?"
    answer = ask("Answer: seven thousand dollars", question=question, guided=True)
    assert answer.answer == "seven thousand dollars"


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ('Ada said "hi" to \\ Boyd\'s aunt.', ["Boyd"]),
        ("Ada was led by Mr. Hale.", ["Mr. Hale"]),
        ("Ada left at 10:30.", ["10:30"]),
        ("Ada paya trente-huit francs d'or.", ["trente-huit", "trente-huit francs"]),
        ("Later, Ada met one man. He owed 1,450.", ["1,450"]),
    ],
)
def test_the_second_try_can_only_be_a_new_name_or_number_of_the_text(text, allowed):
    grammar = grammar_of_names("What about Ada?", text)
    with closing(Models(Settings(model="smollm2-135m", window=4096))) as models:
        prompt = [Message("user", "Say hello.")]
        reply = models.chat().reply(prompt, Decoding(16, opening="Answer:", grammar=grammar))
    assert reply.text.removeprefix("Answer: ") in allowed
    assert grammar_of_names("What about Ada?", "Ada was there.") is None


@pytest.mark.parametrize(
    ("question", "is_yes_or_no"),
    [
        ("May the tenant sublet?", True),
        ("Isn't the gate open?", True),
        ("Le locataire peut-il sous-louer ?", True),
        ("Est-ce que la porte est ouverte ?", True),
        ("Is the gate open or shut?", False),
        ("Can you name the tenant?", False),
        ("Does the lease say when it ends?", False),
        ("Où le locataire habite-t-il ?", False),
        ("Qu'a-t-il acheté ?", False),
        ("Is the tenant liable when the boiler fails?", True),
        ("According to the lease, can't the tenant sublet?", True),
        ("And did he pay?", True),
        ("Puis-je sous-louer ?", True),
        ("A-t-il trouvé de l'or ?", True),
        ("En 1867, qu'a-t-il acheté ?", False),
        ("Name the single sign-on provider.", False),
        ("Can I get the invoice number?", False),
        ("Who, in the end, did sign?", False),
    ],
)
def test_a_question_for_yes_or_no_is_told_from_others(question, is_yes_or_no):
    assert Question(question).is_yes_or_no == is_yes_or_no


def test_a_verdict_is_given_on_one_sentence_and_quotes_it(ask):
    answer = ask("Answer: No", question="Did the frigate leave Brooklyn in May?", guided=True)
    sentence = "The frigate left Brooklyn on the 3rd of July, 1867."
    assert (answer.answer, answer.citations[0].quote) == (f"No: “{sentence}”", sentence)
    assert "Wexcombe" not in ask.told


def test_a_follow_up_has_the_form_of_the_question_that_it_asks_again():
    assert Question("And in July?", continues="Did it leave in May?").is_yes_or_no
    assert not Question("Who mended it?", referent="Why did it stop?").takes_a_sentence
    assert Question("Is it red or blue?").takes_a_sentence


def test_a_question_in_the_text_is_judged_with_its_reply(tmp_path):
    (tmp_path / "faq.txt").write_text("Rent is due monthly. Can tenants sublet? No, never.")
    with Desk(tmp_path / "home", model=ScriptedModel(["Answer: No"], guided=True)) as desk:
        desk.add([tmp_path / "faq.txt"], embed=False)
        assert desk.ask("Can tenants sublet?").answer == "No: “Can tenants sublet? No, never.”"


def test_one_row_does_not_speak_for_a_table(ask):
    code = block("FINAL(any(r['price'] > 300 for r in tables['orders.csv']))")
    answer = ask(code, question="Did any order have a price over 300?", guided=True)
    assert (answer.answer, bool(answer.computed)) == ("yes", True)


def test_no_verdict_is_given_on_what_the_text_does_not_touch(ask):
    assert ask("Answer: Yes", question="Is the frigate's cook a vegan?", guided=True).turns == 0
    unknown = ask("Answer: Unknown", question="Was the harbour pilot tall?", guided=True)
    assert (unknown.status, unknown.turns) == ("not_found", 1)


def test_with_tools_a_small_model_looks_and_answers_by_turns(home):
    look = "print(grep({!r})[0]['text'])"
    replies = [block(look.format("pilot")), "Answer: NOT FOUND"]
    replies += [block(look.format("commanded")), "Answer: Wexcombe"]
    model = ScriptedModel(replies, guided=True)
    with Desk(home, model=model) as desk:
        answer = desk.ask("Who commanded the frigate?", strategy="agent")
    assert (answer.answer, answer.turns) == ("Wexcombe", 4)
    assert model.prompts[1][-1].content.endswith("Question: Who commanded the frigate?")
    assert "Look again" in model.prompts[2][-1].content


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
        answer = desk.ask("Why did the voyage end early?")
        assert "boiler" in answer.answer
        assert "boiler" in answer.citations[0].quote
        assert desk.replay(answer.run, live=True).identical


def test_an_answer_just_beside_the_likeliest_passage_is_found(tmp_path):
    filler = "Gulls wheeled over the grey water all that long morning. " * 9
    text = f"It was called Halcyon. {filler}\n\nThe ferry that sank in the harbour storm. {filler}"
    (tmp_path / "log.txt").write_text(text)
    model = ScriptedModel(["The ferry that sank was Halcyon."], guided=True)
    with Desk(tmp_path / "home", model=model) as desk:
        desk.add([tmp_path / "log.txt"], embed=False)
        answer = desk.ask("Which ferry sank in the harbour storm?")
    assert answer.answer == "Halcyon"
    assert "Halcyon" not in model.prompts[0][-1].content
    assert "Halcyon" in answer.citations[0].quote
