"""The guest's end of a host call."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from .values import plain, to_json

LARGEST_CALL = 50_000_000


class HostError(RuntimeError):
    """The host refused a call."""

    __module__ = "builtins"  # Tracebacks then give the bare name.


class Row(dict[str, Any]):
    """A dict whose KeyError names the keys that it has."""

    __slots__ = ()

    def __missing__(self, key: object) -> Any:
        raise KeyError(f"no column {key!r}; the columns are {list(self)}")


class Reply(NamedTuple):
    body: str
    is_json: bool

    def value(self) -> Any:
        """The result, as a new object each time."""
        return json.loads(self.body, object_hook=Row) if self.is_json else self.body


class Link:
    def __init__(self, call: Callable[[str, str], Reply]) -> None:
        self._call = call

    def reply(self, name: str, **arguments: Any) -> Reply:
        return self._call(name, to_json(plain(arguments, LARGEST_CALL, f"The input of {name}()")))

    def ask(self, name: str, **arguments: Any) -> Any:
        return self.reply(name, **arguments).value()
