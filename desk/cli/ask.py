"""`desk ask` and `desk chat`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from desk.cli.options import (
    combined,
    home_option,
    identity_options,
    json_option,
    model_options,
    narrowing_options,
    open_desk,
)
from desk.cli.output import note, short_path, show, show_json
from desk.errors import DeskError
from desk.journal.wording import counted

if TYPE_CHECKING:
    from desk.agent.results import Answer
    from desk.journal.records import RunRecord, Step

_SETTINGS = ("strategy", "model", "seed", "turns")
_LINES_OF_OUTPUT = 8

_asking_options = combined(
    click.option(
        "--strategy",
        metavar="NAME",
        help="auto (the default), whole, rag, hybrid, agent, agent-search or rlm.",
    ),
    model_options,
    click.option("--turns", type=click.IntRange(min=1), help="The most turns for a question."),
    click.option("--quiet", "-q", is_flag=True, help="Do not show the steps as they happen."),
    narrowing_options,
    identity_options,
    home_option,
    json_option,
)


@click.command("ask")
@click.argument("question")
@_asking_options
def ask_command(question: str, as_json: bool, quiet: bool, **options: Any) -> None:
    """Answer a question, with evidence."""
    desk = open_desk(**{name: options.pop(name) for name in _SETTINGS})
    answer = desk.ask(question, watch=None if quiet else _show_step, **options)
    (show_json if as_json else show_answer)(answer)
    sys.exit(answer.status not in ("answered", "not_found"))


@click.command("chat")
@click.option("--resume", metavar="CHAT", help="Go on with a chat of yours.")
@_asking_options
def chat_command(resume: str | None, as_json: bool, quiet: bool, **options: Any) -> None:
    """Ask questions that follow one another.

    Reads one question a line. `/expand t1` prints the first turn again, verbatim; `/quit` or
    Ctrl-D ends the chat. With --json, each answer is one line.
    """
    desk = open_desk(**{name: options.pop(name) for name in _SETTINGS})
    chat = desk.chat(resume, watch=None if quiet else _show_step, **options)
    note(f"To resume this chat later: desk chat --resume {chat.id}")
    for line in _typed_lines():
        try:
            if line.startswith("/expand "):
                text = chat.expand(line.removeprefix("/expand ").strip())
                show_json({"text": text}) if as_json else show(text)
            elif as_json:
                show_json(vars(chat.ask(line)) | {"chat": chat.id})
            else:
                show_answer(chat.ask(line))
        except (DeskError, KeyboardInterrupt) as error:
            if not sys.stdin.isatty():
                raise
            show(f"desk: {str(error) or 'Interrupted.'}", err=True, fg="red")


def _typed_lines() -> Iterator[str]:
    if interactive := sys.stdin.isatty():
        # Importing it gives `input` line editing and history, where the platform has it.
        with suppress(ImportError):
            import readline  # noqa: F401
    with suppress(EOFError):
        while (line := input("\n> " if interactive else "").strip()) not in ("/quit", "/exit"):
            if line:
                yield line


def show_answer(answer: "Answer | RunRecord") -> None:
    if answer.answer is None:
        show(answer.status.replace("_", " ").upper(), bold=True)
        show(answer.reason or "")
    else:
        show(answer.answer, bold=True)
    for number, citation in enumerate(map(_fields, answer.citations), 1):
        show(f"\n[{number}] {short_path(citation['source'])}, {citation['place']}", fg="cyan")
        show(f"    “{' '.join(citation['quote'].split())}”")
    if answer.computed:
        computed = _fields(answer.computed)
        names = [short_path(source) for source in computed["sources"]]
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        show(f"\nComputed from {', '.join(names[:5])}{more}, by:", fg="cyan")
        show("\n".join(f"    {line}" for line in computed["code"].splitlines()))
    if run := getattr(answer, "run", None):
        turns = counted(answer.turns, "turn")
        note(f"\nrun {run}: {turns}, {answer.tokens_read:,} tokens read, {answer.seconds:.1f} s")


def _fields(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else vars(value)


def _show_step(event: "Step | str") -> None:
    if isinstance(event, str):
        show(event, err=True, nl=False, dim=True)
    elif event.kind == "reply":
        note("")
    elif event.kind == "look":
        for call in event.calls:
            if call.name == "search" and not call.error:
                note(f"searched: {len(call.result)} hits")
    elif event.kind == "code":
        lines = f"{event.output}{event.error or ''}".splitlines()
        for line in lines[:_LINES_OF_OUTPUT]:
            note(f"| {line[:200]}")
    elif event.error:
        note(f"set aside: {event.error}")
