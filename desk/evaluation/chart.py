"""An evaluation as a page: accuracy against time, the table, and each question's outcome."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from desk.evaluation.scoring import Result
from desk.evaluation.summary import Summary, summarize
from desk.journal.html import render

LEFT, RIGHT, TOP, BOTTOM = 56, 620, 20, 340
_LABEL_HEIGHT = 17


@dataclass(frozen=True)
class Point:
    """A strategy, in the chart's pixels."""

    summary: Summary
    x: float
    y: float
    low: float
    high: float
    label_y: float


def chart_page(title: str, model: str, results: Sequence[Result]) -> str:
    """It holds the questions and the scores, and no answer or text of the library."""
    summaries = summarize(results)
    ticks = time_ticks(max(summary.seconds for summary in summaries))
    by_question: dict[str, list[Result]] = {}
    for result in results:
        by_question.setdefault(result.id, []).append(result)
    return render(
        "desk.evaluation",
        "chart.html",
        title=title,
        model=model,
        summaries=summaries,
        by_question=by_question,
        points=_points(summaries, ticks[-1]),
        x_ticks={f"{tick:g}": _x(tick / ticks[-1]) for tick in ticks},
        y_ticks={f"{quarter / 4:.0%}": _y(quarter / 4) for quarter in range(5)},
        frame={"left": LEFT, "right": RIGHT, "top": TOP, "bottom": BOTTOM},
    )


def time_ticks(longest: float) -> list[float]:
    """Round numbers from zero to just past `longest`.

    >>> time_ticks(44)
    [0, 10, 20, 30, 40, 50]
    """
    rough = max(longest, 0.01) / 6
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * index for index in range(int(longest // step) + 2)]


def _points(summaries: Sequence[Summary], longest: float) -> list[Point]:
    points: list[Point] = []
    ranked = sorted(summaries, key=lambda summary: -(summary.accuracy or 0))
    for rank, summary in enumerate(ranked, 1):
        if summary.accuracy is None or summary.interval is None:
            continue
        x, y = _x(summary.seconds / longest), _y(summary.accuracy)
        first_free = points[-1].label_y + _LABEL_HEIGHT if points else TOP
        last_free = BOTTOM - (len(ranked) - rank) * _LABEL_HEIGHT
        low, high = map(_y, summary.interval)
        points.append(Point(summary, x, y, low, high, label_y=min(max(y, first_free), last_free)))
    return points


def _x(share: float) -> float:
    return round(LEFT + share * (RIGHT - LEFT), 1)


def _y(share: float) -> float:
    return round(BOTTOM - share * (BOTTOM - TOP), 1)
