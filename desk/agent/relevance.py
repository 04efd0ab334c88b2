"""How likely each passage is to hold a question's answer, before a model has read it."""

import re
from collections.abc import Sequence
from math import log

from desk.agent.gist import NAMING
from desk.agent.lookup import rerank_scores
from desk.agent.passages import Passage
from desk.agent.run import Run
from desk.agent.terms import names_and_numbers, stems

# On the scale of a cross-encoder's logit. The weights were set on data/questions/tuning-*.jsonl.
_WEIGHT = 0.5
_UNSCORED = 1.5
# A reranker's low scores are mostly noise, and there the search's own order should decide.
_COST_OF_RANK = 0.4


def by_relevance(
    run: Run, question: str, hits: Sequence[Passage], in_search_order: bool = True
) -> list[tuple[float, Passage]]:
    """The likeliest first, each after its score."""
    scores = _relevances(question, hits, rerank_scores(run, question, hits))
    if in_search_order:
        scores = [score - _COST_OF_RANK * log(rank / 2) for rank, score in enumerate(scores, 1)]
    return sorted(zip(scores, hits, strict=True), key=lambda pair: -pair[0])


def shares_words(question: str, text: str) -> bool:
    """The text has at least half of the question's words."""
    return 2 * len(stems(question) & stems(text)) >= len(stems(question))


def _relevances(
    question: str, hits: Sequence[Passage], scores: Sequence[float] | None
) -> list[float]:
    """A search is drawn to a question's names, so this adds what the question asks about them."""
    named = [term.written for term in names_and_numbers(question) if not term.opens_sentence]
    names = stems(" ".join(named))
    topic = stems(question) - names - NAMING
    in_order = [stem for word in re.findall(r"\w+", question) for stem in sorted(stems(word))]
    sought = frozenset([stem for stem in in_order if stem in topic][:1])

    def share(wanted: frozenset[str], hit: Passage) -> float:
        return len(wanted & stems(hit.text)) / len(wanted) if wanted else 1.0

    def overlap(hit: Passage) -> float:
        return share(topic, hit) + share(sought, hit) + share(names, hit) - 1

    scored = zip(hits, scores or [_UNSCORED] * len(hits), strict=True)
    return [score + _WEIGHT * overlap(hit) for hit, score in scored]
