"""`desk eval`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from desk.cli.files import output_file, written_whole
from desk.cli.options import (
    home_option,
    identity_options,
    json_option,
    model_options,
    narrowing_options,
    open_desk,
)
from desk.cli.output import note, short_path, show, show_json
from desk.errors import DeskError

if TYPE_CHECKING:
    from desk.evaluation.runner import Evaluation
    from desk.evaluation.scoring import Result
    from desk.evaluation.summary import Summary


@click.command("eval")
@click.argument("questions", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    metavar="NAME",
    help="A strategy to score, or `all`. Repeatable. Default: the one that `desk ask` uses.",
)
@click.option(
    "--repeat",
    type=click.IntRange(1, 100),
    default=1,
    help="Ask each question this many times, each with the next seed.",
)
@click.option("--fresh", is_flag=True, help="Ask everything again, instead of resuming.")
@click.option("--html", type=output_file, help="Where the chart goes. Default: in the home.")
@model_options
@narrowing_options
@identity_options
@home_option
@json_option
def eval_command(
    questions: Path,
    strategies: tuple[str, ...],
    repeat: int,
    fresh: bool,
    html: Path | None,
    model: str | None,
    seed: int | None,
    as_json: bool,
    **caller: Any,
) -> None:
    """Score strategies on questions whose answers you know.

    QUESTIONS has one JSON object a line. An answer of null means that the library does not hold
    it. If interrupted, run the same command again to go on.

    \b
      {"question": "Who signed the lease?", "answer": "Ada Marsh"}
      {"question": "Who insured the building?", "answer": null}
    """
    from desk.agent.strategies import STRATEGIES
    from desk.evaluation.chart import chart_page
    from desk.evaluation.questions import read_questions
    from desk.evaluation.runner import Evaluation
    from desk.evaluation.summary import summarize

    asked = read_questions(questions)
    desk = open_desk(model=model, seed=seed)
    names = list(STRATEGIES if "all" in strategies else dict.fromkeys(strategies))
    evaluation = Evaluation(desk, asked, names or [desk.settings.strategy], caller, repeat, fresh)
    html = html or desk.home.path / "evaluation.html"
    with written_whole(html) as page:
        results = _follow(evaluation)
        model_name = desk.chat_model().card.name
        page.write(chart_page(questions.name, model_name, results))
    summaries = summarize(results)
    if as_json:
        show_json({"model": model_name, "strategies": summaries, "results": results, "html": html})
    else:
        _show_report(summaries, results)
        note(f"Chart: {short_path(str(html))}")
    if any(result.status == "failed" for result in results):
        sys.exit(1)


def _follow(evaluation: "Evaluation") -> list["Result"]:
    results = []
    try:
        for result in evaluation:
            results.append(result)
            verdict = f"{result.miss or 'right'}, {result.seconds:.1f} s"
            note(f"{len(results)}/{len(evaluation)} {result.strategy} {result.id}: {verdict}")
    except KeyboardInterrupt:
        again = "Run it again without --fresh" if evaluation.fresh else "Run it again"
        message = f"Interrupted after {len(results)} of {len(evaluation)}. {again} to go on."
        raise DeskError("interrupted", message) from None
    if evaluation.reused:
        note(f"{evaluation.reused} of these were answered earlier; --fresh asks them again.")
    return results


def _show_report(summaries: list["Summary"], results: list["Result"]) -> None:
    from desk.journal.wording import shortened

    _show_table([summary.cells() for summary in summaries])
    faults = [
        {
            "Strategy": result.strategy,
            "Question": result.id,
            "Fault": result.miss or f"unsupported: {', '.join(result.unsupported)}",
            "Answer": shortened(result.answer or f"({result.reason})", 70),
            "Run": result.run,
        }
        for result in results
        if result.miss or result.unsupported
    ]
    if faults:
        show()
        _show_table(faults)


def _show_table(rows: list[dict[str, str]]) -> None:
    """Aligned for the terminal, and Markdown when pasted."""
    lines = [list(rows[0]), *([cell.replace("|", r"\|") for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        show(f"| {' | '.join(map(str.ljust, line, widths))} |")
