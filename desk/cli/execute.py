"""`desk exec`."""

import sys
from typing import Any, BinaryIO

import click

from desk.cli.options import (
    home_option,
    identity_options,
    json_option,
    narrowing_options,
    open_desk,
)
from desk.cli.output import show, show_json
from desk.errors import DeskError


@click.command("exec")
@click.argument("files", nargs=-1, required=True, type=click.File("rb"))
@click.option("--timeout", type=float, metavar="SECONDS", help="The time limit of each block.")
@click.option("--seed", type=click.IntRange(min=0), help="Seeds the sandbox's randomness.")
@narrowing_options
@identity_options
@home_option
@json_option
def exec_command(
    files: tuple[BinaryIO, ...], seed: int | None, as_json: bool, **options: Any
) -> None:
    """Run your own Python in the sandbox.

    Each file is one block, and the blocks share their variables; `-` reads standard input. Exits
    with 1 if a block failed.
    """
    execution = open_desk(seed=seed).exec([_source(file) for file in files], **options)
    if as_json:
        show_json(execution)
    for block in () if as_json else execution.blocks:
        show(block.output, nl=False)
        if block.error:
            show(block.error, err=True, fg="red")
    sys.exit(any(block.error for block in execution.blocks))


def _source(file: BinaryIO) -> str:
    from importlib.util import decode_source

    try:
        return decode_source(file.read())
    except (SyntaxError, UnicodeError) as error:
        raise DeskError("bad_code", f"Cannot read {file.name} as Python: {error}.") from error
