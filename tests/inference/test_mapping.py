"""The llm_map engine."""

import pytest

from desk import DeskError
from desk.inference.mapping import map_items
from desk.testing import ScriptedModel

ITEMS = [f"message {number}" for number in range(20)]
PERSON = {
    "type": "object",
    "properties": {"name": {"enum": ['Zoé "Z"', "a\\b"]}, "adult": {"type": "boolean"}},
}


@pytest.fixture
def run(tmp_path):
    def mapped(model, items, instruction="Sort this.", **options):
        defaults = {"budget_tokens": 50_000, "store": tmp_path / "maps.db", "identity": "owner"}
        return map_items(model, instruction, items, **defaults | options)

    return mapped


def values(mapped):
    return [result.value for result in mapped.results]


def test_a_real_model_labels_by_meaning(run, smol):
    examples = [("Toulouse", "town"), ("carrot", "food"), ("bread", "food"), ("Madrid", "town")]
    items = ["London", "cheese", "Berlin", "soup"]
    mapped = run(
        smol, items, "Is this a town or a food?", labels=["town", "food"], examples=examples
    )
    assert values(mapped) == ["town", "food", "town", "food"]


def test_even_random_weights_give_valid_results(run, qwen):
    assert set(values(run(qwen, ITEMS, labels=[1, 10, True]))) <= {1, 10}
    for person in values(run(qwen, ITEMS[:3], schema=PERSON)):
        assert person["name"] in PERSON["properties"]["name"]["enum"]
        assert isinstance(person["adult"], bool)


def test_equal_items_are_asked_once_and_each_has_its_own_status(run, qwen):
    mapped = run(qwen, ["a", "x" * 5000, {"row": 1}, "a"], labels=["p", "q"])
    assert [result.status for result in mapped.results] == ["ok", "failed", "ok", "ok"]
    assert "window" in mapped.results[1].error
    assert mapped.calls == 3


def test_an_interrupted_job_resumes_for_its_own_identity_and_task(run, qwen):
    def interrupt(label, done, total):
        if done == 12:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(qwen, ITEMS, labels=["p", "q"], progress=interrupt)
    assert run(qwen, ITEMS, labels=["p", "q"]).calls == 8
    assert run(qwen, ITEMS, labels=["p", "q"], budget_tokens=0).tokens_used == 0
    assert run(qwen, ITEMS, labels=["p", "q"], identity="another").calls == 20
    assert run(qwen, ITEMS, labels=["p", "r"]).calls == 20


def test_a_job_over_its_budget_is_refused_before_it_starts(run, qwen):
    with pytest.raises(DeskError, match="budget is 300"):
        run(qwen, ITEMS, labels=["p", "q"], budget_tokens=300)
    assert qwen.context.evaluated == 0
    mapped = run(qwen, ITEMS, labels=["p", "q"], budget_tokens=1000)
    assert mapped.tokens_used <= 1000 < mapped.tokens_read


def test_a_job_past_its_deadline_is_never_reported_as_whole(run, qwen):
    with pytest.raises(DeskError, match="after 1 of 20 items"):
        run(qwen, ITEMS, labels=["p", "q"], deadline=0)


def test_a_rule_that_no_grammar_holds_fails_the_item(run):
    mapped = run(ScriptedModel(["7", "70"]), ["a", "b"], schema={"type": "integer", "maximum": 10})
    assert values(mapped) == [7, None]
    assert "maximum" in mapped.results[1].error


def test_free_text_that_was_cut_says_so(run, qwen):
    [result] = run(qwen, ["a"]).results
    assert (result.status, bool(result.value)) == ("truncated", True)


@pytest.mark.parametrize(
    "task",
    [
        {"instruction": " "},
        {"labels": "a,b"},
        {"labels": ["a", "a"]},
        {"labels": ["a", "b"], "schema": PERSON},
        {"labels": ["a", "b"], "examples": [("text", "c")]},
        {"labels": ["a", "b"], "examples": ["text"]},
        {"schema": "integer"},
        {"schema": {"type": "whole number"}},
        {"schema": {"name": "string"}},
        {"schema": {"$ref": "other.json"}},
        {"schema": {"$ref": "#/$defs/absent"}},
        {"schema": {"type": "string", "pattern": "^a+$"}},
    ],
)
def test_a_bad_task_is_refused(run, task):
    with pytest.raises(DeskError) as failure:
        run(ScriptedModel(["a"]), ["item"], **task)
    assert failure.value.code == "bad_map"
