import pytest

from desk import Desk, DeskError
from desk.agent.memory import points_back
from desk.testing import ScriptedModel
from tests.support import ROOT


def test_sixty_turns_fit_a_small_window_and_the_first_comes_back_verbatim(home):
    first = "Who commanded the frigate,   exactly — and “why”?"
    model = ScriptedModel(
        ["FINAL(Wexcombe)"] * 59 + ["```python\nprint(expand('t1'))\n```", "FINAL(Wexcombe)"],
        window=4096,
    )
    with Desk(home, model=model) as desk, desk.chat() as chat:
        questions = [first] + [f"Who commanded the frigate on day {n}?" for n in range(2, 61)]
        assert {chat.ask(question).answer for question in questions} == {"Wexcombe"}
        assert chat.expand("t1").startswith(first)
        assert "[t1-t4]" in chat.expand("t1-t16")
    assert first in model.prompts[-1][-1].content
    assert not any(first in message.content for message in model.prompts[-2])
    assert any("[t1-t16]" in message.content for message in model.prompts[-2])


def test_a_follow_up_extends_the_last_prompt_and_searches_for_its_referent(home):
    model = ScriptedModel(["FINAL(Wexcombe)", "FINAL(a good seaman)"])
    with Desk(home, model=model) as desk, desk.chat() as chat:
        chat.ask("Who commanded the frigate?")
        answer = chat.ask("What was he?")
    assert "good" in answer.citations[0].quote
    assert model.prompts[1][: len(model.prompts[0])] == model.prompts[0]


def test_variables_survive_a_resume_without_repeating_a_sub_call(home):
    counting = (
        "```python\nrows = tables['orders.csv']; word = llm_query('x'); FINAL(len(rows))\n```"
    )
    with Desk(home, model=ScriptedModel([counting, "abc"])) as desk, desk.chat() as chat:
        assert chat.ask("How many rows?").answer == "200"
    model = ScriptedModel(["```python\nFINAL(len(rows) * len(word))\n```"])
    with Desk(home, model=model) as desk, desk.chat(chat.id) as resumed:
        answer = resumed.ask("And what is the total?")
        assert (answer.answer, len(model.prompts)) == ("600", 1)
        assert desk.replay(answer.run).identical


def test_only_the_identity_that_began_a_chat_resumes_it(tmp_path, files):
    with Desk(tmp_path / "shared", model=ScriptedModel(["FINAL(Wexcombe)"])) as desk:
        desk.add([files], fields={"tenant_id": "a"}, embed=False)
        desk.home.policies.write_text((ROOT / "data/demo/policies.yaml").read_text())
        claims = {"role": "analyst", "tenant": "a"}
        chat = desk.chat(token=desk.token(claims))
        assert chat.ask("Who commanded the frigate?").answer == "Wexcombe"
        assert "Wexcombe" in desk.chat(chat.id, token=desk.token(claims, 99)).expand("t1")
        with pytest.raises(DeskError, match="no chat"):
            desk.chat(chat.id, token=desk.token(claims | {"tenant": "b"}))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Where was he born?", True),
        ("And in March?", True),
        ("Où est-elle née ?", True),
        ("What did Nemo call his ship?", False),
        ("How many rows are there?", False),
    ],
)
def test_pronouns_point_back_unless_the_question_has_its_own_name(question, expected):
    assert points_back(question) == expected
