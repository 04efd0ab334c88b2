"""Shown a passage, a small model says yes to anything. So it judges one sentence, and quotes it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import exp

from desk.agent.guided import ANSWER
from desk.agent.passages import Passage, sentences
from desk.agent.question import Question
from desk.agent.relevance import by_relevance, shares_words
from desk.agent.results import Citation, Outcome, unanswered
from desk.agent.run import Run
from desk.agent.terms import language_of
from desk.agent.wording import note, preamble
from desk.inference.chat import Decoding, Message
from desk.text import one_line

_MOST_PASSAGES = 3
# Above any score that a sentence can have without a reranker.
_RELEVANT = 3.0
# It still leans to yes.
_SURE = {"Yes": 0.75, "No": 0.5}
_FORM = Decoding(4, opening=ANSWER.opening, grammar='root ::= " Yes" | " No" | " Unknown"')


def yes_or_no(run: Run, question: Question, hits: Sequence[Passage]) -> Outcome:
    asked = question.in_full
    run.record.first_answer = "NOT FOUND"
    if not (sentence := _sentence_on(run, asked, hits)):
        return unanswered()
    with run.step("look") as step:
        text = step.output = one_line(sentence.text)
        run.evidence.shown.append(sentence)
    task = Message("user", note("read_words", excerpts=text, question=asked))
    reply = run.say([*preamble("read_verdict"), task], _FORM)
    verdict = reply.text.removeprefix(_FORM.opening).strip()
    if verdict not in _SURE:
        return unanswered()
    answer = f"“{text}”"
    if exp(sum(chance for _, chance in reply.chances)) >= _SURE[verdict]:
        in_french = language_of(asked) == "fr"
        answer = note(verdict.lower() + "_fr" * in_french, quote=answer)
    run.record.first_answer = answer
    citation = Citation(sentence.source, sentence.place, sentence.text)
    return Outcome("answered", answer, citations=[citation])


def _sentence_on(run: Run, question: str, hits: Sequence[Passage]) -> Passage | None:
    """The sentence of the likeliest passages that bears most on the question, if one does."""
    parts = [
        replace(passage, text=text)
        for _, passage in by_relevance(run, question, hits)[:_MOST_PASSAGES]
        for text in _statements(passage.text)
    ]
    for relevance, part in by_relevance(run, question, parts, in_search_order=False)[:1]:
        if relevance >= _RELEVANT or shares_words(question, part.text):
            return part
    return None


def _statements(text: str) -> Iterator[str]:
    """Its sentences; but a question, as in a FAQ, stays with the reply that follows it."""
    start = 0
    for _, end in sentences(text):
        statement = text[start:end].strip()
        if statement and not statement.endswith("?"):
            yield statement
            start = end
