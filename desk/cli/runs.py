"""`desk log` and `desk replay`."""

import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from desk.cli.files import output_file, written_whole
from desk.cli.options import home_option, json_option, open_desk
from desk.cli.output import note, show, show_json

if TYPE_CHECKING:
    from desk.journal.records import RunRecord, Step

_STATUSES = ("answered", "not_found", "out_of_budget", "interrupted", "failed", "running")
_KINDS = ("ask", "exec", "map", "replay")
_LISTED = ("kind", "chat", "started", "question", "strategy", "status", "answer", "seconds")


@click.command("log")
@click.argument("run", required=False)
@click.option("--html", type=output_file, help="Write RUN as one self-contained page.")
@click.option("--prompts", is_flag=True, help="With RUN, also show what the model was sent.")
@click.option("--search", metavar="WORDS", help="Words of the question, answer or citations.")
@click.option("--status", type=click.Choice(_STATUSES), metavar="STATUS", help=", ".join(_STATUSES))
@click.option("--kind", type=click.Choice(_KINDS), help="Runs of one command.")
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    default=20,
    show_default=True,
    metavar="N",
    help="How many runs to list.",
)
@home_option
@json_option
def log_command(
    run: str | None,
    html: Path | None,
    prompts: bool,
    search: str | None,
    limit: int,
    as_json: bool,
    **columns: str | None,
) -> None:
    """List past runs, or show every step of one.

    RUN is a run's id, the start of one, or `last`.
    """
    if run is None and (html or prompts):
        raise click.UsageError("--html and --prompts show one run. Name it, or say `last`.")
    if run is not None and (search or any(columns.values())):
        raise click.UsageError("--search, --status and --kind filter the list. Leave out RUN.")
    if run is None:
        _list_runs(search or "", limit, columns, as_json)
        return
    desk = open_desk()
    record = desk.journal.run(run)
    steps, queries = desk.journal.steps(record.id), list(desk.audit(run=record.id))
    if html:
        from desk.journal.page import run_page

        with written_whole(html) as page:
            page.write(run_page(record, steps, queries))
        show_json({"run": record.id, "html": html}) if as_json else show(f"Wrote {html}")
    elif as_json:
        show_json({"run": record.id, **vars(record), "steps": steps, "queries": queries})
    else:
        _show_run(record, steps, queries, prompts)


@click.command("replay")
@click.argument("run")
@click.option("--live", is_flag=True, help="Ask the model again, with the recorded seed.")
@home_option
@json_option
def replay_command(run: str, live: bool, as_json: bool) -> None:
    """Check that a past run still comes out the same.

    Its recorded replies are run against today's library, under the recorded claims and without
    loading the chat model. Exits with 1 if anything differs.
    """
    replay = open_desk().replay(run, live=live)
    if as_json:
        show_json(replay)
    else:
        verdict, colour = ("is identical", "green") if replay.identical else ("differs", "red")
        show(f"The replay of {replay.run} {verdict}.", fg=colour, bold=True)
        _show_part("First difference", replay.difference)
        _show_part("Changed since the run", "\n".join(replay.changes))
    if not replay.identical:
        sys.exit(1)


def _list_runs(words: str, limit: int, columns: dict[str, str | None], as_json: bool) -> None:
    from desk.journal import wording
    from desk.journal.history import find_runs

    runs, truncated = find_runs(open_desk().journal, limit, words, **columns)
    if as_json:
        listed = [{"run": run.id} | {name: getattr(run, name) for name in _LISTED} for run in runs]
        show_json({"runs": listed, "truncated": truncated})
        return
    for run in runs:
        show(run.id, nl=False, fg="cyan")
        facts = f"{wording.moment(run.started)}  {run.kind:4}  {wording.status(run):13}"
        answer = f" -> {wording.shortened(run.answer, 60)}" if run.answer else ""
        show(f"  {facts}  {wording.shortened(run.question, 100)}{answer}")
    if truncated:
        note(f"These are the latest {limit}. --limit shows more.")
    elif not runs:
        note("No run matches." if words or any(columns.values()) else "There are no runs yet.")


def _show_run(
    run: "RunRecord", steps: list["Step"], queries: list[dict[str, Any]], prompts: bool
) -> None:
    from desk.cli.ask import show_answer
    from desk.journal import wording

    show(wording.headline(run), bold=True)
    facts = [f"{run.kind} {run.id}", wording.moment(run.started), f"as {wording.caller(run)}"]
    facts += filter(None, [(run.model or {}).get("name"), run.strategy, wording.status(run)])
    show(", ".join(facts), dim=True)
    for number, step in enumerate(steps, 1):
        show(f"\n{number}. {wording.step_title(step)} ({wording.step_cost(step)})", fg="cyan")
        calls = [
            f"{wording.call_line(call)}{f': {call.error}' if call.error else ''}"
            for call in step.calls
        ]
        parts = {
            "Added to the prompt": wording.prompt_text(step) if prompts else None,
            "Reasoning": step.reasoning,
            "Reply": step.reply,
            "Code": step.code,
            "Calls to the host": "\n".join(calls),
        }
        for label, text in (parts | wording.step_results(step)).items():
            _show_part(label, text)
    _show_queries([] if run.purged else queries)
    show()
    if run.purged:
        show("What this run read and wrote was erased by `desk rm --purge`.")
    elif run.kind == "ask" and run.status != "running":
        show_answer(run)
    elif run.reason:
        show(run.reason)


def _show_queries(audit: list[dict[str, Any]]) -> None:
    from desk.journal.wording import split_requests

    queries, reads = split_requests(audit)
    if audit:
        show("\nQueries and the policy", fg="cyan")
    for query in queries:
        _show_part(query["status"].capitalize(), query["query"])
        if query["rewritten"] != query["query"]:
            _show_part("Run as", query["rewritten"])
        _show_part("Error", query["error"])
    _show_part("Other reads", "\n".join(read["query"] for read in reads))


def _show_part(label: str, text: str | None) -> None:
    """Indented, so that a document's text cannot pass for a heading of the log."""
    if text:
        show(f"  {label}", dim=True)
        show(textwrap.indent(text.strip("\n"), "    "))
