"""Files that commands write: whole, or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import click

from desk.errors import DeskError

output_file = click.Path(dir_okay=False, writable=True, path_type=Path)


@contextmanager
def written_whole(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Replaces `path` if the block ends well. Enter it before slow work, to fail early."""
    if path.exists() and not path.is_file():
        raise DeskError("bad_output", f"{path} is not an ordinary file. Name another.")
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        draft.touch(mode=target.stat().st_mode if target.exists() else 0o666)
    except OSError as error:
        message = f"Cannot write {path} ({error.strerror}). Name another file."
        raise DeskError("bad_output", message) from error
    try:
        with draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
