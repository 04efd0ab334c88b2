"""No answer without evidence: it rests on quotes that were shown, or on a computed value."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from desk.agent.passages import Passage, sentences
from desk.agent.provenance import Origin
from desk.agent.results import Citation, Computed, Outcome
from desk.agent.terms import VERDICTS, Term, differ_in_language, keys_of, names_and_numbers, stems

Find = Callable[[str, bool], Passage | None]
"""Given a regex and whether case matters, the library's first match."""

_MOST_CITATIONS = 8
_MOST_ATTEMPTS = 24
_SHORTEST_QUOTE = 120
_VERDICTS = stems(" ".join([*VERDICTS, "true false none correct"]))
# Words kept on each side of the answer when printed text is looked up in the library.
_REACHES = ((14, 14), (4, 4), (0, 6), (6, 0), (1, 1), (0, 2), (2, 0))


class UnsupportedError(Exception):
    """The answer has no evidence. The message says what it lacks."""


@dataclass(frozen=True)
class Output:
    """Text that code put before a model, which may or may not be the library's own."""

    text: str
    origin: Origin = field(default_factory=Origin)
    computed: Computed | None = None

    @property
    def is_computed(self) -> bool:
        return bool(self.computed) and self.origin.library and not self.origin.model

    @property
    def written_keys(self) -> frozenset[str]:
        """What the code spelled out itself. Every counter starts at 0."""
        return frozenset().union(*map(keys_of, self.origin.literals)) - {"0"}


@dataclass(frozen=True)
class _Candidate:
    text: str
    within: Passage | Output
    span: tuple[int, int]


@dataclass
class _Claim:
    """What an answer adds to its question, and so what the evidence has to hold."""

    terms: list[Term]
    words: frozenset[str]
    question: frozenset[str]

    @classmethod
    def of(cls, question: str, answer: str) -> "_Claim":
        asked, terms = keys_of(question), names_and_numbers(answer)
        new_terms = [term for term in terms if not term.is_in(asked)]
        new_words = stems(answer) - asked - _VERDICTS
        if new_terms or new_words:
            return cls(new_terms, new_words, stems(question))
        # A yes, a no or a choice: the evidence has to be about what was asked.
        return cls(terms, stems(question), stems(question))


class Evidence:
    """All that a model was shown, and the check of an answer against it."""

    def __init__(self, shown: Iterable[Passage] = ()) -> None:
        self.shown = list(shown)
        self.outputs: list[Output] = []
        self.fetched: list[Passage] = []
        """Records that code received. They place a quote, but only count once printed."""

    def check_value(self, question: str, value: Output, find: Find) -> Outcome:
        """For what code passed to FINAL."""
        claim, written = _Claim.of(question, value.text), value.written_keys - keys_of(question)
        spelled_out = any(term.is_in(written) for term in claim.terms) or (
            not claim.terms and claim.words and claim.words <= written
        )
        if value.is_computed and not spelled_out:
            return Outcome("answered", value.text, computed=value.computed)
        return self.check(question, value.text, find)

    def check(self, question: str, answer: str, find: Find, share: float = 0.4) -> Outcome:
        """Every new name and number must be cited; if there is none, `share` of the new words."""
        claim = _Claim.of(question, answer)
        candidates = list(self._candidates())
        if not candidates:
            raise UnsupportedError("nothing from the library has been read")
        translated = differ_in_language(question, candidates[-1].within.text)
        claim.terms = [_as_written_there(t, candidates, translated) for t in claim.terms]
        citations, computed, held = self._cover(claim, candidates, find)

        missing = [term for term in claim.terms if not term.is_in(held)]
        ordinary = [term for term in missing if _is_ordinary_word(term, held, find)]
        if lacking := [term.written for term in missing if term not in ordinary]:
            raise UnsupportedError(f"the text that was read does not hold {', '.join(lacking)}")
        names_held = len(claim.terms) > len(ordinary)
        if translated and not (citations or computed) and self.shown:
            first = self.shown[0]
            citations = [Citation(first.source, first.place, first.text.strip())]
        needed = share * len(claim.words) if share > 0.5 or not (names_held or translated) else 0
        if len(claim.words & held) < needed or not (citations or computed):
            raise UnsupportedError("the text that was read does not say so")
        return Outcome("answered", answer, citations=citations, computed=computed)

    def _candidates(self) -> Iterator[_Candidate]:
        # Of two that hold the same, the first wins: a printed count beats a like number in a quote.
        places: list[Passage | Output] = [*reversed(self.outputs), *self.shown]
        for within in places:
            for start, end in sentences(within.text):
                yield _Candidate(within.text[start:end], within, (start, end))

    def _cover(
        self, claim: _Claim, candidates: list[_Candidate], find: Find
    ) -> tuple[list[Citation], Computed | None, frozenset[str]]:
        """Takes the sentences that hold most of what is still unsupported, until none adds any."""
        citations: list[Citation] = []
        computed = None
        held: frozenset[str] = frozenset()

        def gain(keys: frozenset[str]) -> tuple[int, int]:
            terms = sum(term.is_in(keys) and not term.is_in(held) for term in claim.terms)
            return terms, len(claim.words & keys - held)

        def merit(candidate: _Candidate) -> tuple[int, bool, float]:
            keys, within = keys_of(candidate.text), candidate.within
            terms, words = gain(keys)
            nearby = claim.question & stems(within.text) if isinstance(within, Passage) else ()
            is_result = isinstance(within, Output) and within.is_computed and len(within.text) < 200
            return terms, is_result, 2 * words + len(claim.question & keys) + len(nearby)

        for _ in range(_MOST_ATTEMPTS):
            # Once something is cited, one stray word is no reason for another quote.
            least = (0, 2 if citations or computed else 1)
            candidates = [each for each in candidates if gain(keys_of(each.text)) >= least]
            if not candidates or len(citations) == _MOST_CITATIONS:
                break
            best = max(candidates, key=merit)
            candidates.remove(best)
            quote = self._quote(best, claim, find)
            if quote and gain(keys_of(quote.text)) >= (0, 1):
                citations.append(Citation(quote.source, quote.place, quote.text))
                held |= keys_of(quote.text)
            elif isinstance(best.within, Output) and best.within.is_computed:
                computed = computed or best.within.computed
                held |= keys_of(best.text) - best.within.written_keys
        return citations, computed, held

    def _quote(self, candidate: _Candidate, claim: _Claim, find: Find) -> Passage | None:
        if isinstance(candidate.within, Passage):
            return replace(candidate.within, text=_widened(candidate, claim.question))
        for pattern in _patterns(candidate.text, claim):
            for passage in self.fetched:
                if found := re.search(pattern, passage.text):
                    return replace(passage, text=found[0])
            if passage_found := find(pattern, False):
                return passage_found
        return None


def _widened(candidate: _Candidate, question: frozenset[str]) -> str:
    """The sentence, with the neighbours that a reader needs to see what it is about."""
    text, (start, end) = candidate.within.text, candidate.span
    for other in sorted(sentences(text), key=lambda span: abs(span[0] - candidate.span[0])):
        adds = question & stems(text[slice(*other)]) - stems(text[start:end])
        touches = other[1] == start or other[0] == end
        if touches and (adds or end - start < _SHORTEST_QUOTE):
            start, end = min(start, other[0]), max(end, other[1])
    return text[start:end].strip()


def _patterns(printed: str, claim: _Claim) -> Iterable[str]:
    """Ever shorter runs of the printed words around the answer, as regexes."""
    words = re.findall(r"\w+", re.sub(r"\\[nrt]|\\x[0-9a-f]{2}", " ", printed))
    holds = [any(term.is_in(keys_of(word)) for term in claim.terms) for word in words]
    marks = holds if any(holds) else [bool(claim.words & stems(word)) for word in words]
    at = marks.index(True) if any(marks) else len(words) // 2
    runs = [words[max(0, at - before) : at + after + 1] for before, after in _REACHES]
    return dict.fromkeys(r"\W+".join(run) for run in runs if sum(map(str.isalpha, run)) >= 3)


def _as_written_there(term: Term, candidates: list[_Candidate], translated: bool) -> Term:
    """In another language a name may be spelled a little otherwise: Atlantide, Atlantis."""
    if not (translated and term.written.isalpha()):
        return term
    names = {name for each in candidates for name in re.findall(r"\b[A-ZÀ-Ý]\w+", each.text)}
    near = difflib.get_close_matches(term.written, sorted(names), n=1, cutoff=0.75)
    return replace(term, keys=term.keys | keys_of(near[0])) if near else term


def _is_ordinary_word(term: Term, held: frozenset[str], find: Find) -> bool:
    if not term.opens_sentence:
        return False
    return stems(term.written) <= held or bool(find(rf"\b{term.written.lower()}", True))
