"""Scores one journalled run against its question, and names the kind of a miss."""

import re
from dataclasses import dataclass
from enum import StrEnum

from desk.agent.reply import is_refusal
from desk.evaluation.questions import Question, matches, whole_value
from desk.journal.records import RunRecord, Step

_NUMBER = re.compile(r"(?<!\w)\d+(?:[.,]\d+)*")
_WORD = re.compile(r"[^\W\d_]{2,}")
_VERDICTS = {"yes", "no", "oui", "non"}


class Miss(StrEnum):
    FAILED = "failed"
    DOES_NOT_FIT = "does not fit"
    INVENTED = "answered the unanswerable"
    REJECTED = "rejected by the check"
    OUT_OF_BUDGET = "out of budget"
    MISCOMPUTED = "miscomputed"
    NEVER_LOOKED = "never looked"
    STOPPED_SHORT = "stopped short"
    MIXED = "mixed in memory"
    GAVE_UP = "gave up"
    MISREAD = "misread"


@dataclass(frozen=True)
class Result:
    """One question, asked once with one strategy."""

    id: str
    question: str
    strategy: str
    run: str
    answerable: bool
    status: str
    answer: str | None
    first_answer: str | None
    reason: str | None
    right: bool
    right_as_first_given: bool
    passage_shown: bool | None
    """None where there is no passage: the answer was computed, or does not exist."""
    miss: Miss | None
    unsupported: list[str]
    """The answer's names and numbers that its citations lack."""
    turns: int
    sub_calls: int
    tokens_read: int
    tokens_written: int
    seconds: float


def score(question: Question, strategy: str, run: RunRecord, steps: list[Step]) -> Result:
    shown = _shown(run, steps)
    has_passage = question.right is not None and run.computed is None
    passage_shown = matches(question.passage, shown) if has_passage else None
    # A run that could not be carried out has not refused, though it has no answer either.
    obstacle = _obstacle(run)
    ended = obstacle is None
    right = ended and question.is_right(run.answer)
    return Result(
        id=question.id,
        question=question.text,
        strategy=strategy,
        run=run.id,
        answerable=question.right is not None,
        status=run.status,
        answer=run.answer,
        first_answer=run.first_answer,
        reason=run.reason,
        right=right,
        right_as_first_given=ended and question.is_right(_as_first_given(run)),
        passage_shown=passage_shown,
        miss=None if right else obstacle or _miss(question, run, steps, passage_shown),
        unsupported=_unsupported(run, shown),
        turns=run.turns,
        sub_calls=run.sub_calls,
        tokens_read=run.tokens_read,
        tokens_written=run.tokens_written,
        seconds=run.seconds or 0.0,
    )


def _shown(run: RunRecord, steps: list[Step]) -> str:
    """All that the model was given to read, but for its instructions and the question."""
    messages = (message for step in steps for message in step.prompt or ())
    text = "\n".join(message["content"] for message in messages if message["role"] == "user")
    return text.replace(run.question, "")


def _as_first_given(run: RunRecord) -> str | None:
    return None if is_refusal(run.first_answer or "NOT FOUND") else run.first_answer


def _obstacle(run: RunRecord) -> Miss | None:
    if run.status == "failed":
        return Miss.FAILED
    return Miss.DOES_NOT_FIT if run.strategy == "whole" and not run.turns else None


def _miss(question: Question, run: RunRecord, steps: list[Step], shown: bool | None) -> Miss:
    """The first cause that applies."""
    looked = any(step.calls for step in steps if step.kind != "check")
    causes = {
        Miss.INVENTED: question.right is None,
        Miss.REJECTED: question.is_right(_as_first_given(run)),
        Miss.OUT_OF_BUDGET: run.status == "out_of_budget",
        Miss.MISCOMPUTED: run.computed is not None,
        Miss.NEVER_LOOKED: not looked and not shown,
        Miss.STOPPED_SHORT: not shown,
        Miss.MIXED: matches(question.wrong, run.answer or run.first_answer or ""),
        Miss.GAVE_UP: run.answer is None,
    }
    return next((miss for miss, applies in causes.items() if applies), Miss.MISREAD)


def _unsupported(run: RunRecord, shown: str) -> list[str]:
    """Literal on purpose, and apart from the agent's evidence check, which it is there to audit."""
    if run.answer is None or run.computed is not None:
        return []
    support = "\n".join([run.question, *(" ".join(cited.values()) for cited in run.citations)])
    # A capital makes a name, unless the text also has the word without one.
    ordinary = _VERDICTS.union(_WORD.findall(shown))
    words = _WORD.findall(run.answer)
    names = [word for word in words if word[0].isupper() and word.lower() not in ordinary]
    terms = dict.fromkeys(names + _NUMBER.findall(run.answer))
    pieces = " ".join([support, *_WORD.findall(support), *re.findall(r"\d+", support)])
    return [term for term in terms if not matches(whole_value(term), pieces)]
