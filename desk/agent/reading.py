"""A small model reads one passage at a time: given several, it mixes them up.

An answer's merit is its passage's relevance, less the model's doubt in writing it. The figures were
set on data/questions/tuning-*.jsonl.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from desk.agent.evidence import Evidence, UnsupportedError
from desk.agent.gist import Gist, gist_of
from desk.agent.lookup import rerank_scores
from desk.agent.passages import Excerpt, Passage, excerpt_text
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

_ENOUGH = 0.5
_CONVINCING = 4.5
_PROMISING = 5.0
# A question in other words makes the right passage look unrelated, so relevance has a floor.
_FLOOR_FOR_A_NAME = 2.0
_FLOOR_FOR_THE_FIRST = 1.5

_LEAST_DOUBT = 1.0
_MOST_DOUBT_IN_WORDS = 1.8
_DOUBT_OF_NEW_WORDS = 3.0

_SENTENCE = Decoding(64, stop=("\n",))
_WORDS = Decoding(16, opening="FINAL(", stop=("\n",))


@dataclass(frozen=True)
class _Said:
    gist: Gist
    doubt: float


def look_up(run: Run, question: Question, hits: Sequence[Passage]) -> Outcome:
    asked, hits = question.in_full, hits[:_CANDIDATES]
    scores = relevances(asked, hits, rerank_scores(run, asked, hits))
    ranked = sorted(zip(scores, hits, strict=True), key=lambda pair: -pair[0])[:_MOST_PASSAGES]
    reader = _Reader(run, asked)
    for rank, (relevance, passage) in enumerate(ranked):
        if reader.merit >= min(_CONVINCING, max(relevance, _FLOOR_FOR_A_NAME) - _LEAST_DOUBT):
            break
        if rank == 0:
            translated = differ_in_language(asked, passage.text)
            relevance = max(relevance, _CONVINCING if translated else _FLOOR_FOR_THE_FIRST)
        reader.read([passage], relevance, insist=rank == 0 and relevance >= _PROMISING)
    # A passage that is clearly about the question may have its answer just beside it.
    for relevance, passage in ranked[:1]:
        if relevance >= _PROMISING and not reader.outcome.answer and run.access.may_scroll:
            reader.read(_with_neighbours(run, passage), relevance - _LEAST_DOUBT)
    run.record.first_answer = run.record.first_answer or "NOT FOUND"
    return reader.outcome


def _with_neighbours(run: Run, passage: Passage) -> Excerpt:
    with run.step("look"):
        rows = run.call("around", collection=passage.collection, id=passage.id, before=1, after=1)
    return [Passage.of_row(row) for row in rows]


class _Reader:
    """Keeps the best answer that the excerpts read so far bear out."""

    def __init__(self, run: Run, question: str) -> None:
        self._run, self._question = run, question
        self.merit = _ENOUGH
        self.outcome = Outcome("not_found", reason="No passage that was found answers it.")

    def read(self, excerpt: Excerpt, relevance: float, insist: bool = False) -> None:
        with self._run.step("look") as step:
            text = step.output = excerpt_text(excerpt)
            self._run.evidence.shown += excerpt
        said = self._ask("read_sentence", "passage", text, _SENTENCE)
        if insist and not said:
            # Asked for bare words, a model guesses more readily, so only a sure reply counts.
            said = self._ask("read_words", "task", text, _WORDS)
            said = said if said and said.doubt <= _MOST_DOUBT_IN_WORDS else None
        if not said:
            return
        merit = max(relevance, _FLOOR_FOR_A_NAME) if said.gist.names else relevance
        merit -= said.doubt + _DOUBT_OF_NEW_WORDS * self._share_unseen(said.gist.text, text)
        if merit > self.merit and (outcome := self._checked(said.gist.text, excerpt)):
            self.merit, self.outcome = merit, outcome

    def _ask(self, prompt: str, task: str, text: str, form: Decoding) -> _Said | None:
        run, question = self._run, self._question
        if run.record.turns >= run.settings.turns and self.outcome.answer:
            return None
        asked = Message("user", note(task, excerpts=text, question=question))
        reply = run.say([*preamble_in(language_of(question), prompt), asked], form)
        intent = read_reply(reply.text)
        sentence = intent.final or intent.prose
        gist = None if is_refusal(sentence) or reply.cut_short else gist_of(question, sentence)
        return _Said(gist, _doubt(reply, gist, max(reply.text.find(sentence), 0))) if gist else None

    def _share_unseen(self, answer: str, text: str) -> float:
        words = stems(answer) - stems(f"{self._question} yes no oui non")
        if not words or differ_in_language(self._question, text):
            return 0
        return len(words - stems(text)) / len(words)

    def _checked(self, answer: str, excerpt: Excerpt) -> Outcome | None:
        run = self._run
        run.record.first_answer = run.record.first_answer or answer
        with run.step("check", final=answer) as step:
            try:
                return Evidence(excerpt).check(self._question, answer, run.find)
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
