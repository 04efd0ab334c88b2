"""A small model reads one passage at a time: given several, it mixes them up.

An answer's merit is its passage's relevance, less the model's doubt in writing it. The figures were
set on data/questions/tuning-*.jsonl.
"""

from collections.abc import Sequence

from desk.agent.evidence import Evidence, UnsupportedError
from desk.agent.gist import Gist, gist_of
from desk.agent.lookup import rerank_scores
from desk.agent.passages import Passage, one_line
from desk.agent.question import Question
from desk.agent.relevance import relevances
from desk.agent.reply import is_refusal, read_reply
from desk.agent.results import Outcome
from desk.agent.run import Run
from desk.agent.terms import differ_in_language, language_of, stems
from desk.agent.wording import note, preamble_in
from desk.inference.chat import Decoding, Message, Reply

_CANDIDATES = 16
_MOST_PASSAGES = 4
_WORTH_READING = 1.6
_WORTH_ASKING_AGAIN = 5.0
_ENOUGH = 0.5
_CONVINCING = 4.5
_LEAST_DOUBT = 1.0
_MOST_DOUBT_IN_WORDS = 1.8
_DOUBT_OF_NEW_WORDS = 3.0


_SENTENCE = Decoding(64, stop=("\n",))
_WORDS = Decoding(16, opening="FINAL(", stop=("\n",))


def look_up(run: Run, question: Question, hits: Sequence[Passage]) -> Outcome:
    asked = question.in_full
    best, outcome = _ENOUGH, Outcome("not_found", reason="No passage that was found answers it.")
    for rank, (relevance, passage) in enumerate(_ranked(run, asked, hits)):
        hopeless = relevance < _WORTH_READING or best >= relevance - _LEAST_DOUBT
        if hopeless or best >= _CONVINCING or run.record.turns >= run.settings.turns:
            break
        insist = rank == 0 and relevance >= _WORTH_ASKING_AGAIN and run.settings.turns > 1
        if read := _read(run, asked, passage, insist):
            answer, doubt = read
            doubt += _DOUBT_OF_NEW_WORDS * _share_of_new_words(answer, asked, passage)
            if relevance - doubt > best and (checked := _checked(run, asked, answer, passage)):
                best, outcome = relevance - doubt, checked
    run.record.first_answer = run.record.first_answer or "NOT FOUND"
    return outcome


def _ranked(run: Run, question: str, hits: Sequence[Passage]) -> list[tuple[float, Passage]]:
    hits = hits[:_CANDIDATES]
    scores = relevances(question, hits, rerank_scores(run, question, hits))
    ranked = sorted(zip(scores, hits, strict=True), key=lambda pair: -pair[0])[:_MOST_PASSAGES]
    # Other words, or another language, make the right passage look unrelated: read one anyway.
    for relevance, passage in ranked[:1]:
        floor = _CONVINCING if differ_in_language(question, passage.text) else _WORTH_READING
        ranked[0] = max(relevance, floor), passage
    return ranked


def _read(run: Run, question: str, passage: Passage, insist: bool) -> tuple[str, float] | None:
    """The model's answer, and its doubt."""
    with run.step("look") as step:
        text = step.output = one_line(passage.text)
        run.evidence.shown.append(passage)
    task = note("passage", text=text, question=question)
    if (read := _ask(run, question, "read_sentence", task, _SENTENCE)) or not insist:
        return read
    # Asked for bare words, a model guesses more readily, so only a sure reply counts.
    read = _ask(run, question, "read_words", note("task", excerpts=text, question=question), _WORDS)
    return read if read and read[1] <= _MOST_DOUBT_IN_WORDS else None


def _ask(
    run: Run, question: str, prompt: str, task: str, form: Decoding
) -> tuple[str, float] | None:
    reply = run.say([*preamble_in(language_of(question), prompt), Message("user", task)], form)
    said = read_reply(reply.text)
    sentence = said.final or said.prose
    gist = None if is_refusal(sentence) or reply.cut_short else gist_of(question, sentence)
    return (gist.text, _doubt(reply, gist, max(reply.text.find(sentence), 0))) if gist else None


def _share_of_new_words(answer: str, question: str, passage: Passage) -> float:
    words = stems(answer) - stems(f"{question} yes no oui non")
    if not words or differ_in_language(question, passage.text):
        return 0
    return len(words - stems(passage.text)) / len(words)


def _checked(run: Run, question: str, answer: str, passage: Passage) -> Outcome | None:
    run.record.first_answer = run.record.first_answer or answer
    with run.step("check", final=answer) as step:
        try:
            return Evidence([passage]).check(question, answer, run.find)
        except UnsupportedError as error:
            step.error = str(error)
            return None


def _doubt(reply: Reply, gist: Gist, offset: int) -> float:
    """Most of it is in the first word that the question does not supply."""
    doubt, start = 0.0, 0
    for end, chance in reply.chances:
        decides = end > offset + gist.start and start < offset + gist.end
        doubt -= chance * (1.8 if decides else 0.3)
        start = end
    return doubt
