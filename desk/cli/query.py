"""`desk query`."""

import json
import sys
from typing import TYPE_CHECKING, Any

import click

from desk.cli.options import (
    home_option,
    identity_options,
    json_option,
    narrowing_options,
    open_desk,
)
from desk.cli.output import note, short_path, show, show_json

if TYPE_CHECKING:
    from desk.retrieval.result import QueryResult, Row

_EXCERPT_CHARACTERS = 300
_LONGEST_CHARACTER_BYTES = 4


@click.command("query")
@click.argument("qql")
@identity_options
@narrowing_options
@home_option
@json_option
def query_command(qql: str, as_json: bool, **access: Any) -> None:
    """Run QQL; `-` reads it from standard input.

    Example: desk query "QUERY 'auth timeout' FROM docs LIMIT 5"
    """
    result = open_desk().query(_standard_input() if qql == "-" else qql, **access)
    if as_json:
        show_json(result.as_json())
    else:
        _show_result(result)


def _standard_input() -> str:
    """Stops reading past the longest query, which is then refused."""
    from desk.qql.limits import MAX_CHARACTERS

    data = sys.stdin.buffer.read(_LONGEST_CHARACTER_BYTES * (MAX_CHARACTERS + 2))
    return data.decode("utf-8-sig", errors="surrogateescape")


def _show_result(result: "QueryResult") -> None:
    if result.count is not None:
        show(str(result.count))
    elif not (result.rows or result.notes):
        note("No rows.")
    for row in result.rows:
        _show_row(row)
    for text in result.notes:
        note(text)
    if result.truncated:
        note("Truncated: more records match than are shown.")


def _show_row(row: "Row") -> None:
    fields = dict(row.payload)
    score = "" if row.score is None else f"{row.score:.4g}  "
    if "source" in fields:
        _show_record(row, score, fields)
    elif fields.keys() >= {"plan", "text"}:
        show(fields["text"])
    else:
        show(score + "  ".join(_labelled(row, fields)))


def _show_record(row: "Row", score: str, fields: dict[str, Any]) -> None:
    where = [short_path(str(fields.pop("source"))), fields.pop("place", "")]
    show(score + ", ".join(filter(None, where)), bold=True)
    if text := " ".join(str(fields.pop("text", "")).split()):
        show(f"  {text[:_EXCERPT_CHARACTERS]}{'...' if len(text) > _EXCERPT_CHARACTERS else ''}")
    show("  " + "  ".join(_labelled(row, fields)), dim=True)


def _labelled(row: "Row", fields: dict[str, Any]) -> list[str]:
    own = {key: value for key, value in row.as_json().items() if key not in ("payload", "score")}
    if row.id in (fields.get("name"), fields.get("value")):
        del own["id"]
    return [
        f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in (own | fields).items()
    ]
