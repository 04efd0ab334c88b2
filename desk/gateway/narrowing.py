"""`--in`, `--collection` and `--where`: a caller's own choice to see less."""

import glob
import os
from dataclasses import replace
from pathlib import Path

from desk.errors import DeskError
from desk.gateway.caller import Caller
from desk.gateway.collection_checks import check_permitted, use_instead
from desk.gateway.views import Views
from desk.library.library import Paths
from desk.qql import all_of, ast, parse_filter


def narrowed(
    caller: Caller, views: Views, within: Paths, collection: str | None, where: str | None
) -> Caller:
    """The caller, seeing only what it asked for. Each choice must leave it a record."""
    if collection is not None:
        check_permitted([collection], caller, views)
        everything = caller
        caller = replace(
            caller, grant=replace(caller.grant, collections=(glob.escape(collection),))
        )
        if not views.collections(caller):
            advice = use_instead(views.collections(everything))
            raise _nothing(f"There is no collection {collection!r}. {advice}")
    paths = absolute(within)
    for path in paths:
        if not views.collections(_and(caller, ast.Within((path,)))):
            raise _nothing(f"No source in the library is at {path}. Check the path, or add it.")
    if paths:
        caller = _and(caller, ast.Within(paths))
    if where is not None:
        caller = _and(caller, parse_filter(where))
        if not views.collections(caller):
            raise _nothing(f"No record matches the filter {where!r}. Check its fields and values.")
    return caller


def absolute(within: Paths) -> tuple[str, ...]:
    """Paths and globs as the library spells sources, from the working directory."""
    paths = [within] if isinstance(within, str | os.PathLike) else within
    try:
        return tuple(str(Path(path).expanduser().resolve()) for path in paths)
    except (RuntimeError, ValueError) as error:
        raise _nothing(f"That is not a usable path: {error}.") from error


def _and(caller: Caller, filter: ast.Filter) -> Caller:
    return replace(caller, narrowing=all_of(caller.narrowing, filter))


def _nothing(message: str) -> DeskError:
    return DeskError("nothing_selected", message)
