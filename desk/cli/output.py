"""Everything that reaches the terminal: results on standard output, the rest on standard error."""

import dataclasses
import json
import os
import sys
from typing import Any, NoReturn

import click

from desk.errors import DeskError
from desk.text import printable


def show(text: str = "", *, err: bool = False, nl: bool = True, **style: Any) -> None:
    """Prints text that may come from a document or a model; `style` is click's."""
    text = printable(text)
    if style and not os.environ.get("NO_COLOR"):
        text = click.style(text, **style)
    click.echo(text, err=err, nl=nl)


def note(text: str) -> None:
    """Prints something that is not the result."""
    show(text, err=True, dim=True)


def show_json(result: Any) -> None:
    """Prints a result, or plain data that holds results, as one line of JSON."""
    click.echo(json.dumps(result, default=_plain))


def fail(error: DeskError, as_json: bool, status: int = 1) -> NoReturn:
    if as_json:
        show_json({"error": {"code": error.code, "message": error.message}})
    else:
        show(f"desk: {error.message}", err=True, fg="red")
    sys.exit(status)


def short_path(source: str) -> str:
    """A source as the user would type it from here."""
    return source.removeprefix(os.path.join(os.getcwd(), ""))  # noqa: PTH109, PTH118


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return str(value)


class ProgressBars:
    """A `desk.progress.Progress`: a bar with time left on a terminal, an odd line in a pipe."""

    def __init__(self) -> None:
        self._label = ""
        self._bar: Any = None

    def __call__(self, label: str, done: int, total: int) -> None:
        if not total:
            note(label)
            return
        if label != self._label:
            from tqdm import tqdm

            self.close()
            pause = 0.2 if sys.stderr.isatty() else 15
            self._label = label
            self._bar = tqdm(
                desc=printable(label),
                total=total,
                initial=done,
                delay=pause * 2,
                mininterval=pause,
                maxinterval=60,
                unit="",
                unit_scale=total > 10**6,
                leave=False,
            )
        self._bar.total = total
        self._bar.update(done - self._bar.n)
        if done >= total:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._label, self._bar = "", None

    def __enter__(self) -> "ProgressBars":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
