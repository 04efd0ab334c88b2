"""Short tracebacks: the block's own lines, and what went wrong."""

import traceback
from collections.abc import Mapping

_FRAMES_SHOWN = 3
_LONGEST_LINE = 200
_LONGEST_MESSAGE = 1_500
_NO_HOST = "There are no files, network or processes here. Use documents[name] or tables[name]."
_LIST_INDEXED_BY_NAME = "TypeError: list indices must be integers or slices, not str"
_NO_COLUMNS = "A table is a list of dicts: for a column, write [row[name] for row in rows]."


def describe(error: BaseException, blocks: Mapping[str, list[str]], current: str) -> str:
    """`blocks` holds each block's lines under its file name, which for this block is `current`."""
    places = [(frame.f_code.co_filename, n) for frame, n in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename == current:
        places.append((current, error.lineno or 1))
        message = f"{type(error).__name__}: {error.msg}"
    else:
        message = _message(error)
    own = [(file, n) for file, n in places if 0 < (n or 0) <= len(blocks.get(file, ()))]
    innermost = list(dict.fromkeys(reversed(own)))[:_FRAMES_SHOWN]
    lines = [
        f"  line {n}{'' if file == current else ' of an earlier block'}: "
        + _clipped(blocks[file][n - 1].strip(), _LONGEST_LINE)
        for file, n in reversed(innermost)
    ]
    heading = ["Traceback (most recent call last):"] if lines else []
    return "\n".join([*heading, *lines, _clipped(message, _LONGEST_MESSAGE)])


def _message(error: BaseException) -> str:
    if isinstance(error, KeyError) and " " in str(error) and isinstance(error.args[0], str):
        return f"KeyError: {error.args[0]}"  # A sentence reads badly through repr().
    summary = traceback.TracebackException.from_exception(error, limit=0, lookup_lines=False)
    message = "".join(summary.format_exception_only()).strip()
    if isinstance(error, OSError):
        return f"{message}. {_NO_HOST}"
    return f"{message}. {_NO_COLUMNS}" if message == _LIST_INDEXED_BY_NAME else message


def _clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "..."
