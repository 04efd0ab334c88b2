"""A small model reads one passage at a time: given several, it mixes them up.

An answer's merit is its passage's relevance, plus how far the model was from refusing, less its
doubt in writing the answer. The figures were set on data/questions/tuning-*.jsonl.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from desk.agent.choices import grammar_of_names
from desk.agent.evidence import Evidence, UnsupportedError
from desk.agent.gist import Gist, gist_of, is_silence
from desk.agent.guided import ANSWER
from desk.agent.passages import Excerpt, Passage, excerpt_text
from desk.agent.question import Question
from desk.agent.relevance import by_relevance, shares_words
from desk.agent.reply import is_refusal, read_reply
from desk.agent.results import Outcome, unanswered
from desk.agent.run import Run
from desk.agent.terms import VERDICTS, differ_in_language, language_of, stems
from desk.agent.wording import note, preamble_in
from desk.inference.chat import Decoding, Message, Reply

_MOST_PASSAGES = 4
_MOST_BELOW_THE_FIRST = 4.0

_ENOUGH = 0.5
_CONVINCING = 4.0
_PROMISING = 3.0
# A passage on many subjects, or a question in other words, scores low though it holds the answer.
_LEAST_RELEVANCE = 0.5

_MOST_ASSURANCE = 2.5
_HIGH_CONFIDENCE = 2.0
_ASSURANCE_OF_A_MARGIN = 0.5
# Where a model refuses readily, that it answered at all says something.
_ASSURANCE_OF_AN_ANSWER = 1.5
_DOUBT_OF_NEW_WORDS = 3.0
_DOUBT_OF_A_FORCED_NAME = 1.0

_FEW_WORDS = 4
_SENTENCE = Decoding(64, stop=("\n",))
_WORDS = Decoding(48, opening=ANSWER.opening, stop=ANSWER.stop, refusal=" NOT FOUND")


def look_up(run: Run, question: Question, hits: Sequence[Passage]) -> Outcome:
    ranked = by_relevance(run, question.in_full, hits)[:_MOST_PASSAGES]
    reader = _Reader(run, question)
    for relevance, passage in ranked:
        if reader.is_settled(relevance) or relevance < ranked[0][0] - _MOST_BELOW_THE_FIRST:
            break
        reader.read([passage], relevance)
    # A passage that is clearly about the question may have its answer just beside it.
    for relevance, passage in ranked[:1]:
        if relevance >= _PROMISING and not reader.is_settled(relevance) and _runs_on(run, passage):
            reader.read(_with_neighbours(run, passage), relevance - 1)
    run.record.first_answer = run.record.first_answer or "NOT FOUND"
    return reader.outcome


def _runs_on(run: Run, passage: Passage) -> bool:
    """The rows beside a row are about other things."""
    kinds = {source.source: source.kind for source in run.access.sources()}
    return run.access.may_scroll and kinds.get(passage.source) == "prose"


def _with_neighbours(run: Run, passage: Passage) -> Excerpt:
    with run.step("look"):
        rows = run.call("around", collection=passage.collection, id=passage.id, before=1, after=1)
    return [Passage.of_row(row) for row in rows]


class _Reader:
    """Keeps the best answer that the excerpts read so far bear out."""

    def __init__(self, run: Run, question: Question) -> None:
        self._run, self._question = run, question.in_full
        self._in_a_sentence = question.takes_a_sentence
        self._merit = -inf
        self.outcome = unanswered()

    def is_settled(self, relevance: float) -> bool:
        """Whether a passage of this relevance is too weak to beat the answer in hand."""
        if self._in_a_sentence:
            # The doubts of sentences of different lengths cannot be compared.
            return bool(self.outcome.answer)
        return self._merit >= min(_CONVINCING, relevance + _HIGH_CONFIDENCE)

    def read(self, excerpt: Excerpt, relevance: float) -> None:
        if self._must_stop:
            return
        is_first = not self._run.record.turns
        with self._run.step("look") as step:
            text = step.output = excerpt_text(excerpt)
            self._run.evidence.shown += excerpt
        if self._in_a_sentence and is_first and self._is_on_topic(text):
            # A sentence can be put in many ways, so even a right one is written with doubt.
            relevance = max(relevance, _PROMISING)
        reply = self._ask(text, _SENTENCE if self._in_a_sentence else _WORDS)
        said = _said(reply)
        # A bare yes or no is the model's guess, here. See verdict.py.
        if is_refusal(said) or is_silence(said) or said.lower().rstrip(".") in VERDICTS:
            return
        if self._weigh(reply, excerpt, relevance) or self._in_a_sentence:
            return
        # It repeated the question, translated, or drew on memory: let it pick from the text.
        has_hope = self._wins(relevance, _assurance(reply) - _DOUBT_OF_A_FORCED_NAME)
        if has_hope and not self._must_stop and (names := grammar_of_names(self._question, text)):
            self._weigh(self._ask(text, replace(_WORDS, grammar=names)), excerpt, relevance)

    def _is_on_topic(self, text: str) -> bool:
        return shares_words(self._question, text) or differ_in_language(self._question, text)

    @property
    def _must_stop(self) -> bool:
        """One more turn would end the run as out of budget, and lose the answer in hand."""
        return self._run.record.turns >= self._run.settings.turns and bool(self.outcome.answer)

    def _ask(self, text: str, form: Decoding) -> Reply:
        run, question = self._run, self._question
        prompt = "read_sentence" if self._in_a_sentence else "read_words"
        asked = Message("user", note(prompt, excerpts=text, question=question))
        return run.say([*preamble_in(language_of(question), prompt), asked], form)

    def _weigh(self, reply: Reply, excerpt: Excerpt, relevance: float) -> bool:
        """Keeps the answer if it is the best so far. False if it is not the excerpt's own."""
        said = _said(reply)
        gist = None if reply.cut_short else gist_of(self._question, said)
        if not gist:
            return False
        confidence = _assurance(reply) - _doubt(reply, gist, max(reply.text.find(said), 0))
        unseen = self._share_unseen(gist.text, excerpt_text(excerpt))
        confidence -= _DOUBT_OF_NEW_WORDS * unseen
        answer = said if len(said.split()) <= _FEW_WORDS else gist.text
        outcome = self._checked(answer, excerpt)
        if self._wins(relevance, confidence):
            self._run.record.first_answer = self._run.record.first_answer or answer
            if outcome:
                self._merit, self.outcome = relevance + confidence, outcome
        return outcome is not None and unseen <= 0.5

    def _wins(self, relevance: float, confidence: float) -> bool:
        is_enough = max(relevance, _LEAST_RELEVANCE) + confidence > _ENOUGH
        return is_enough and relevance + confidence > self._merit

    def _share_unseen(self, answer: str, text: str) -> float:
        words = stems(answer) - stems(" ".join([self._question, *VERDICTS]))
        if not words or differ_in_language(self._question, text):
            return 0
        return len(words - stems(text)) / len(words)

    def _checked(self, answer: str, excerpt: Excerpt) -> Outcome | None:
        run = self._run
        with run.step("check", final=answer) as step:
            try:
                return Evidence(excerpt).check(self._question, answer, run.find)
            except UnsupportedError as error:
                step.error = str(error)
                return None


def _said(reply: Reply) -> str:
    intent = read_reply(reply.text)
    return intent.final or intent.prose


def _assurance(reply: Reply) -> float:
    if reply.refusal_margin is None:
        return _ASSURANCE_OF_AN_ANSWER
    return min(_ASSURANCE_OF_A_MARGIN * reply.refusal_margin, _MOST_ASSURANCE)


def _doubt(reply: Reply, gist: Gist, offset: int) -> float:
    """Most of it is in the first word that the question does not supply."""
    doubt, start = 0.0, 0
    for end, chance in reply.chances:
        decides = end > offset + gist.start and start < offset + gist.end
        doubt -= chance * (2.0 if decides else 0.4)
        start = end
    return doubt
