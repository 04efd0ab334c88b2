import json
from itertools import islice

import pytest

from desk import Desk, DeskError
from desk.evaluation.chart import chart_page
from desk.evaluation.questions import read_questions
from desk.evaluation.runner import Evaluation
from desk.evaluation.scoring import Miss, score
from desk.evaluation.summary import summarize, wilson_interval
from desk.testing import ScriptedModel
from tests.in_process import invoke, invoke_json

LEASE = "The lease of the north mill was signed by Ada Marsh. Tom Reed saw the lease signed."
SIGNER = {"question": "Who signed the lease?", "answer": "Ada Marsh", "wrong": "reed"}
INSURER = {"question": "Who insured the north mill?", "answer": None}
KEEPER = {"question": "Who signed the lease?", "answer": "Ivo Lund"}
OPEN_POLICY = "rules: [{match: {claims: {sub: [a, b]}}, allow: [QUERY, SCROLL, COUNT]}]"


@pytest.fixture(autouse=True)
def library(tmp_path):
    (tmp_path / "lease.txt").write_text(LEASE)
    (tmp_path / "harbour.txt").write_text("Harbour keeper: Ivo Lund.")
    with Desk() as desk:
        desk.add([tmp_path / "lease.txt", tmp_path / "harbour.txt"], embed=False)


@pytest.fixture
def question_file(tmp_path):
    def write(*rows):
        path = tmp_path / "questions.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


@pytest.fixture
def evaluate(question_file):
    """Gives the results, and how many times the model was called."""

    def run(rows, replies, strategy="auto", stop_after=None, settings=None, window=8192, **options):
        model, questions = (
            ScriptedModel(replies, window=window),
            read_questions(question_file(*rows)),
        )
        with Desk(model=model, **settings or {}) as desk:
            evaluation = Evaluation(desk, questions, [strategy], **options)
            return list(islice(evaluation, stop_after)), len(model.prompts)

    return run


@pytest.mark.parametrize(
    ("question", "strategy", "reply", "miss"),
    [
        (SIGNER, "auto", "FINAL(Ada Marsh)", None),
        (INSURER, "auto", "FINAL(NOT FOUND)", None),
        (INSURER, "auto", "FINAL(Ada Marsh)", Miss.INVENTED),
        (SIGNER, "auto", "FINAL(Ada Marsh of Zanzibar)", Miss.REJECTED),
        (SIGNER, "auto", "FINAL(Ada Marsh and Tom Reed)", Miss.MIXED),
        (SIGNER, "auto", "FINAL(NOT FOUND)", Miss.GAVE_UP),
        (SIGNER | {"wrong": None}, "auto", "FINAL(Tom Reed)", Miss.MISREAD),
        (KEEPER | {"file": "lease.txt"}, "auto", "FINAL(Ada Marsh)", Miss.STOPPED_SHORT),
        (SIGNER, "rlm", "FINAL(Jo March)", Miss.NEVER_LOOKED),
        (
            {"question": "How many words?", "answer": 3},
            "rlm",
            "```\nFINAL(len(context))\n```",
            Miss.MISCOMPUTED,
        ),
    ],
)
def test_each_miss_has_its_kind(evaluate, question, strategy, reply, miss):
    (result,), _ = evaluate([question], [reply], strategy)
    assert (result.right, result.miss) == (miss is None, miss)


def test_answers_are_also_scored_as_first_given(evaluate):
    results, _ = evaluate([SIGNER, INSURER], ["FINAL(Ada Marsh of Zanzibar)"])
    (summary,) = summarize(results)
    assert [str(summary.right), str(summary.right_as_first_given)] == ["0/1", "1/1"]
    assert [str(summary.refused), str(summary.refused_as_first_given)] == ["1/1", "0/1"]
    assert str(summary.passage_shown) == "1/1"


def test_not_found_is_a_refusal_as_first_given_too(evaluate):
    (result,), _ = evaluate([INSURER], ["FINAL(NOT FOUND)"])
    assert result.right_as_first_given


def test_a_text_that_does_not_fit_is_no_refusal(evaluate):
    (result,), _ = evaluate([INSURER], ["FINAL(NOT FOUND)"], "whole", window=8)
    assert (result.right, result.miss) == (False, Miss.DOES_NOT_FIT)


def test_a_failed_run_is_no_refusal_and_is_tried_again(evaluate, monkeypatch):
    def breaks(*_):
        raise DeskError("model", "Out of memory.")

    with monkeypatch.context() as patch:
        patch.setattr(ScriptedModel, "reply", breaks)
        results, _ = evaluate([INSURER, SIGNER], ["FINAL(NOT FOUND)"])
    assert [(result.right, result.miss) for result in results] == [(False, Miss.FAILED)] * 2
    assert evaluate([INSURER], ["FINAL(NOT FOUND)"])[0][0].right


def test_names_and_numbers_that_the_citations_lack_are_listed(evaluate, question_file):
    (result,), _ = evaluate([SIGNER], ["FINAL(The lease was signed by Ada Marsh.)"])
    assert result.right
    assert result.unsupported == []
    with Desk() as desk:
        run, steps = desk.journal.run(result.run), desk.journal.steps(result.run)
    run.answer = "Farragut and Ada Marsh, in 1867"
    (question,) = read_questions(question_file(SIGNER))
    assert score(question, "auto", run, steps).unsupported == ["Farragut", "1867"]


def test_it_resumes_and_scores_a_corrected_answer_without_asking(evaluate):
    script = ["FINAL(Ada Marsh)"]
    (first,), _ = evaluate([SIGNER, INSURER], script, stop_after=1)
    results, calls = evaluate([SIGNER, INSURER], script)
    assert (results[0], calls) == (first, 1)
    (corrected,), calls = evaluate([KEEPER], script)
    assert (corrected.run, corrected.right, calls) == (first.run, False, 0)


@pytest.mark.parametrize(
    "change",
    [
        {"replies": ["FINAL(Marsh)"]},
        {"strategy": "whole"},
        {"settings": {"turns": 3}},
        {"settings": {"seed": 1}},
        {"caller": {"collection": "docs"}},
        {"fresh": True},
    ],
    ids=str,
)
def test_nothing_is_reused_under_other_conditions(evaluate, change):
    (before,), _ = evaluate([SIGNER], ["FINAL(Ada Marsh)"])
    (after,), _ = evaluate([SIGNER], **{"replies": ["FINAL(Ada Marsh)"]} | change)
    assert after.run != before.run


def test_nothing_is_reused_for_another_identity_or_library(evaluate, tmp_path):
    def run_as(subject):
        with Desk() as desk:
            desk.sync(embed=False)
            caller = {"token": desk.token({"sub": subject})}
        return evaluate([SIGNER], ["FINAL(Ada Marsh)"], caller=caller)[0][0].run

    (tmp_path / "home" / "policies.yaml").write_text(OPEN_POLICY)
    first = run_as("a")
    assert run_as("a") == first != run_as("b")
    (tmp_path / "harbour.txt").write_text("The harbour is closed.")
    assert run_as("a") != first


def test_repeats_use_new_seeds_and_do_not_narrow_the_interval(evaluate):
    results, calls = evaluate([SIGNER], ["FINAL(Ada Marsh)"], repeats=3)
    assert len({result.run for result in results}) == calls == 3
    assert summarize(results)[0].interval == wilson_interval(1, 1)


@pytest.mark.parametrize(
    ("right", "of", "interval"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (1, 29, (0.0061, 0.1718))],
)
def test_wilson_intervals(right, of, interval):
    assert wilson_interval(right / of, of) == pytest.approx(interval, abs=1e-4)


def test_a_file_that_the_library_lacks_is_refused_before_anything_is_asked(evaluate):
    with pytest.raises(DeskError, match=r"'ease\.txt' is not in the library"):
        evaluate([SIGNER, INSURER | {"file": "ease.txt"}], ["FINAL(Ada Marsh)"])
    assert invoke_json("log")["runs"] == []


def test_the_chart_keeps_markup_as_text_and_holds_no_answer(evaluate):
    results, _ = evaluate(
        [SIGNER | {"question": "Who signed <b>the lease</b>?"}], ["FINAL(Ada Marsh)"]
    )
    page = chart_page("questions", "scripted", results)
    assert "Who signed &lt;b&gt;the lease" in page
    assert page.count("<circle") == 1
    assert "Marsh" not in page


def test_the_command_on_a_real_model(question_file, tmp_path):
    command = ["eval", question_file(SIGNER), "--strategy", "whole", "--html", tmp_path / "c.html"]
    report = invoke_json(*command)
    assert report["strategies"][0]["passage_shown"] == {"count": 1, "of": 1}
    assert report["results"][0]["tokens_read"] > 0
    assert "<svg" in (tmp_path / "c.html").read_text()

    again = invoke(*command)
    assert "1 of these were answered earlier" in again.stderr
    assert again.stdout.splitlines()[2].startswith("| whole ")
