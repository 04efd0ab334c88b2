"""`desk map`."""

import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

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
from desk.cli.output import note, show, show_json

_FORMATS = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}


@click.command("map")
@click.argument("instruction")
@click.option("--labels", metavar="A,B,...", help="Give each record one of these labels.")
@click.option("--schema", metavar="FILE_OR_JSON", help="Give each a value of this JSON schema.")
@click.option(
    "--examples",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Worked examples: CSV or JSON Lines, with `text` and `label`.",
)
@click.option("--select", metavar="QQL", help="A QUERY or SCROLL. Default: every visible record.")
@click.option(
    "--field", default="text", show_default=True, help="What the model reads of a record."
)
@click.option("--output", "-o", type=output_file, help="Write here. Default: standard output.")
@click.option(
    "--format",
    "form",
    type=click.Choice(("csv", "jsonl"), case_sensitive=False),
    help="Default: by the output's extension, else csv.",
)
@model_options
@narrowing_options
@identity_options
@home_option
@json_option
def map_command(
    instruction: str,
    labels: str | None,
    schema: str | None,
    examples: Path | None,
    output: Path | None,
    form: str | None,
    model: str | None,
    seed: int | None,
    as_json: bool,
    **selection: Any,
) -> None:
    """Label, or extract from, every selected record.

    Each record gets a row, with its status; unless all are `ok`, the exit status is 1. If
    interrupted, run the same command again to go on.

    \b
      desk map "Is this message spam?" --labels spam,ham -o labelled.csv
    """
    from desk.cli.map_input import read_examples, read_schema, split_labels
    from desk.cli.map_output import as_csv, as_json_lines

    if labels is not None and schema is not None:
        raise click.UsageError("Give --labels or --schema, not both.")
    form = form or (_FORMATS.get(output.suffix.lower()) if output else "csv")
    if form is None:
        raise click.UsageError("End the output's name in .csv or .jsonl, or give --format.")
    choices = None if labels is None else split_labels(labels)
    shape = None if schema is None else read_schema(schema)
    task: dict[str, Any] = {"labels": choices, "schema": shape}
    task["examples"] = examples and read_examples(examples, choices, shape)

    with ExitStack() as stack:
        file = stack.enter_context(written_whole(output)) if output else None
        mapped = open_desk(model=model, seed=seed).map(instruction, **task, **selection)
        table = as_csv(mapped.rows) if form == "csv" else as_json_lines(mapped.rows)
        if file:
            file.write(table)
    if as_json:
        show_json(mapped)
    elif not output:
        show(table, nl=False)

    failures = Counter(row.error or row.status for row in mapped.rows if row.status != "ok")
    done = len(mapped.rows) - failures.total()
    note(f"run {mapped.run}: {done:,} of {len(mapped.rows):,} selected records are done")
    for error, count in failures.most_common(3):
        note(f"{count:,} not done: {error}")
    if failures:
        sys.exit(1)
