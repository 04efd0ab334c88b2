"""How likely each passage is to hold a question's answer, before a model has read it."""

import re
from collections.abc import Sequence

from desk.agent.gist import NAMING
from desk.agent.passages import Passage
from desk.agent.terms import names_and_numbers, stems

# On the scale of a cross-encoder's logit. The weights were set on data/questions/tuning-*.jsonl.
_WEIGHT = 2.0
_UNSCORED = 3.0
_COST_OF_A_RANK = 0.3


def relevances(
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

    scores = scores or [_UNSCORED - _COST_OF_A_RANK * rank for rank in range(len(hits))]
    return [
        score + _WEIGHT * (share(topic, hit) + share(sought, hit) + share(names, hit) - 1)
        for hit, score in zip(hits, scores, strict=True)
    ]
