"""Adds up each strategy's results, and words them for a table."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from desk.evaluation.scoring import Miss, Result

_Z_95 = 1.959964


@dataclass(frozen=True)
class Tally:
    count: int
    of: int

    def __str__(self) -> str:
        return f"{self.count}/{self.of}" if self.of else "-"


@dataclass(frozen=True)
class Summary:
    """One strategy's figures. Turns, tokens and seconds are medians; sub-calls a mean."""

    strategy: str
    right: Tally
    accuracy: float | None
    interval: tuple[float, float] | None
    right_as_first_given: Tally
    refused: Tally
    refused_as_first_given: Tally
    passage_shown: Tally
    unsupported: Tally
    misses: dict[Miss, int]
    turns: float
    sub_calls: float
    tokens_read: float
    tokens_written: float
    seconds: float

    def cells(self) -> dict[str, str]:
        """The strategy's row of the table, by heading."""
        accuracy = "-"
        if self.interval:
            accuracy = f"{self.accuracy:.0%} ({self.interval[0]:.0%} to {self.interval[1]:.0%})"
        return {
            "Strategy": self.strategy,
            "Right": str(self.right),
            "Accuracy": accuracy,
            "At first": str(self.right_as_first_given),
            "Refused": str(self.refused),
            "Shown": str(self.passage_shown),
            "Unsupported": str(self.unsupported),
            "Turns": f"{self.turns:g}",
            "Sub-calls": f"{self.sub_calls:.1f}",
            "Read": f"{self.tokens_read:,.0f}",
            "Written": f"{self.tokens_written:,.0f}",
            "Seconds": f"{self.seconds:.1f}",
        }


def summarize(results: Sequence[Result]) -> list[Summary]:
    strategies = dict.fromkeys(result.strategy for result in results)
    return [_summary([r for r in results if r.strategy == name]) for name in strategies]


def wilson_interval(share: float, trials: int) -> tuple[float, float]:
    """The 95% Wilson score interval, which stays honest for few trials and for 0 or 100%."""
    spread = _Z_95**2 / trials
    middle = share + spread / 2
    margin = math.sqrt(spread * share * (1 - share) + spread**2 / 4)
    return max(0.0, (middle - margin) / (1 + spread)), min(1.0, (middle + margin) / (1 + spread))


def _summary(results: Sequence[Result]) -> Summary:
    answerable = [result for result in results if result.answerable]
    absent = [result for result in results if not result.answerable]
    right = _tally(result.right for result in answerable)
    accuracy = right.count / right.of if right.of else None
    # Asking a question again is not a new trial: it tends to go the same way.
    questions = len({result.id for result in answerable})
    return Summary(
        strategy=results[0].strategy,
        right=right,
        accuracy=accuracy,
        interval=None if accuracy is None else wilson_interval(accuracy, questions),
        right_as_first_given=_tally(result.right_as_first_given for result in answerable),
        refused=_tally(result.right for result in absent),
        refused_as_first_given=_tally(result.right_as_first_given for result in absent),
        passage_shown=_tally(result.passage_shown for result in results),
        unsupported=_tally(bool(r.unsupported) for r in results if r.answer is not None),
        misses=dict(Counter(result.miss for result in results if result.miss).most_common()),
        turns=median(result.turns for result in results),
        sub_calls=fmean(result.sub_calls for result in results),
        tokens_read=median(result.tokens_read for result in results),
        tokens_written=median(result.tokens_written for result in results),
        seconds=median(result.seconds for result in results),
    )


def _tally(outcomes: Iterable[bool | None]) -> Tally:
    known = [outcome for outcome in outcomes if outcome is not None]
    return Tally(sum(known), len(known))
