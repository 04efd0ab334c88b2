"""Runs blocks one after another in one namespace, as a REPL does."""

import ast
import builtins
import collections
import contextlib
import io
import json
import math
import re
import statistics
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from .errors import describe
from .functions import Functions
from .library import Library
from .link import HostError, Link, Reply
from .output import Output
from .values import plain, to_json

LARGEST_FINAL = 1_000_000
LARGEST_VALUE = 20_000
# Made beforehand: there may be no memory left to make it when it is needed.
_EXHAUSTED = json.dumps({"exhausted": True})
_WITHOUT_IMPORT = {
    **{module.__name__: module for module in (re, json, math, statistics, collections)},
    "Counter": collections.Counter,
    "defaultdict": collections.defaultdict,
    "HostError": HostError,
    "exit": sys.exit,
    "quit": sys.exit,
}


class _Finished(BaseException):
    """FINAL was called."""


class _Builtins(dict[str, Any]):
    """Built-in names, some of which are made only when code reads them."""

    def __init__(self, lazy: dict[str, Callable[[], Any]]) -> None:
        self.lazy = lazy

    def __missing__(self, name: str) -> Any:
        self[name] = self.lazy[name]()
        return self[name]


class Interpreter:
    def __init__(self, call: Callable[[str, str], Reply], emit: Callable[[str, int], None]) -> None:
        link = Link(call)
        functions = Functions(link)
        self._library = library = Library(link)
        self._output = Output(emit)
        self._given = {name: getattr(functions, name) for name in vars(Functions) if name[0] != "_"}
        self._given |= {"FINAL": self.FINAL, "FINAL_VAR": self.FINAL_VAR}
        self._builtins = _Builtins(
            {"context": library.context, "documents": library.documents, "tables": library.tables}
        )
        self._variables: dict[str, Any] = {"__name__": "__main__"}
        self._blocks: dict[str, list[str]] = {}
        self._outcome: dict[str, Any] = {}

    def run(self, code: str, room: int) -> str:
        """The outcome as JSON: any of `error`, `final` and `value`, and `sources`."""
        file = f"<block {len(self._blocks) + 1}>"
        self._blocks[file] = re.split(r"\r\n?|\n", code)
        self._begin(room)
        try:
            self._execute(code, file)
        except MemoryError:
            return _EXHAUSTED
        except BaseException as error:
            clean_exit = isinstance(error, SystemExit) and not error.code
            if not clean_exit and "final" not in self._outcome:
                self._outcome["error"] = describe(error, self._blocks, file)
        self._output.flush()
        return to_json(self._outcome | {"sources": list(self._library.used)})

    def FINAL(self, value: object) -> NoReturn:
        """Ends the block with `value` as the answer."""
        # Noted before raising, so that a bare `except:` around the call cannot lose the answer.
        self._outcome.setdefault("final", plain(value, LARGEST_FINAL, "The answer"))
        raise _Finished

    def FINAL_VAR(self, name: object) -> NoReturn:
        """Ends the block with the variable called `name` as the answer."""
        visible = {**self._variables, **sys._getframe(1).f_locals}
        if isinstance(name, str) and name in visible:
            self.FINAL(visible[name])
        if not isinstance(name, str) or any(name is value for value in visible.values()):
            self.FINAL(name)  # The variable itself was passed, not its name.
        known = ", ".join(key for key in visible if not key.startswith("_")) or "none"
        raise NameError(f"no variable is called {name!r}. Assign it first. Variables: {known}")

    def _begin(self, room: int) -> None:
        """Brings back whatever the last block overwrote."""
        for name in (*self._given, *self._builtins.lazy):
            self._variables.pop(name, None)
        self._builtins.clear()
        self._builtins.update(vars(builtins) | _WITHOUT_IMPORT | self._given)
        self._variables["__builtins__"] = self._builtins
        self._library.used.clear()
        self._outcome = {}
        self._output.begin(room)
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), self._output, self._output

    def _execute(self, code: str, file: str) -> None:
        tree = ast.parse(code, file)
        last = tree.body[-1] if tree.body else None
        if not isinstance(last, ast.Expr):
            exec(compile(tree, file, "exec"), self._variables)
            return
        tree.body.pop()
        # Both are compiled first, so that a block with a syntax error does nothing at all.
        statements = compile(tree, file, "exec")
        expression = compile(ast.Expression(last.value), file, "eval")
        exec(statements, self._variables)
        self._show(eval(expression, self._variables))

    def _show(self, value: object) -> None:
        if value is None:
            return
        print(repr(value), file=self._output)
        with contextlib.suppress(ValueError, OverflowError):
            self._outcome["value"] = plain(value, LARGEST_VALUE, "It", data_only=True)
