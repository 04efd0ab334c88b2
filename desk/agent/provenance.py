"""Tells a value that code computed from the library from one that the model wrote into the code."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass

from desk.agent.reply import syntax_tree

_READERS = (
    "context",
    "documents",
    "tables",
    "qql",
    "grep",
    "search",
    "read",
    "summarize",
    "expand",
)
_WRITERS = {"llm_query", "llm_query_batched"}
# What these return never is one of their arguments: the arguments only select or measure.
_MEASURES = {
    *("len", "sum", "count", "index", "find", "round", "range", "any", "all", "mean", "median"),
    *("findall", "finditer", "search", "match", "group", "split", "strip", "rstrip", "lstrip"),
    *("startswith", "endswith", "most_common", "strptime", "strftime", "llm_map", *_READERS),
}


@dataclass(frozen=True)
class Origin:
    """Where a value may come from."""

    library: bool = False
    model: bool = False
    """It may hold a sub-call's own words, which can come from memory."""
    literals: frozenset[str] = frozenset()
    """Constants of the code that may appear in it."""

    def __or__(self, other: "Origin") -> "Origin":
        return Origin(
            self.library or other.library, self.model or other.model, self.literals | other.literals
        )

    @property
    def as_control(self) -> "Origin":
        """The origin of something that this value decides, but does not become."""
        return Origin(self.library)


class Provenance:
    """Follows values through the blocks of one interpreter, by reading their code.

    >>> provenance = Provenance()
    >>> provenance.follow("n = context.count('Nemo')").shown.library
    False
    >>> provenance.follow("FINAL(n)").final
    Origin(library=True, model=False, literals=frozenset())
    >>> provenance.follow("FINAL('Nemo' if n else n)").final.literals
    frozenset({'Nemo'})
    """

    def __init__(self) -> None:
        self.variables: dict[str, Origin] = {}
        self.final = Origin()
        """Of the last block's FINAL."""
        self.shown = Origin()
        """Of all that the last block printed."""

    def assigned(self) -> set[str]:
        return self.variables.keys() - set(_READERS)

    def follow(self, code: str) -> "Provenance":
        self.final = self.shown = Origin()
        for name in _READERS:
            self.variables[name] = Origin(library=True)
        try:
            tree = syntax_tree(code)
            if tree is None:
                self._follow_words(code)
                return self
            self._statements(tree.body, Origin())
            if tree.body and isinstance(last := tree.body[-1], ast.Expr):
                self.shown |= Origin() if _calls(last.value, "FINAL") else self._of(last.value)
        except RecursionError:
            self.final = self.shown = Origin()
        return self

    def _follow_words(self, code: str) -> None:
        """For syntax that the sandbox's Python knows and the host's does not."""
        names = re.findall(r"[^\W\d]\w*", code)
        origin = _joined(self.variables.get(name, Origin()) for name in names)
        origin |= Origin(model=not _WRITERS.isdisjoint(names), literals=frozenset([code]))
        self.variables |= dict.fromkeys(re.findall(r"(\w+)\s*=[^=]", code), origin)
        self.final = self.shown = origin

    def _statements(self, body: Iterable[ast.AST], control: Origin) -> None:
        for node in body:
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
                self._assignment(node, control)
            elif isinstance(node, ast.For | ast.While | ast.If):
                decider = self._of(node.iter if isinstance(node, ast.For) else node.test)
                if isinstance(node, ast.For):
                    self._bind(node.target, decider, replace=True)
                self._statements([*node.body, *node.orelse], control | decider.as_control)
            elif isinstance(node, ast.FunctionDef):
                self._function(node)
            elif isinstance(node, ast.expr):
                self._of(node, control)
            else:
                self._statements(ast.iter_child_nodes(node), control)

    def _assignment(
        self, node: ast.Assign | ast.AnnAssign | ast.AugAssign, control: Origin
    ) -> None:
        origin = self._of(node.value) | control
        if isinstance(node, ast.AugAssign):
            counts = isinstance(node.value, ast.Constant) and node.value.value == 1
            self._bind(node.target, origin.as_control if counts else origin, replace=False)
            return
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            self._bind(target, origin, replace=not control.library)

    def _function(self, node: ast.FunctionDef) -> None:
        self._statements(node.body, Origin())
        returns = [part.value for part in ast.walk(node) if isinstance(part, ast.Return)]
        self.variables[node.name] = _joined(self._of(value) for value in returns)

    def _bind(self, target: ast.AST, origin: Origin, replace: bool) -> None:
        if isinstance(target, ast.Name):
            kept = Origin() if replace else self.variables.get(target.id, Origin())
            self.variables[target.id] = origin | kept
        elif isinstance(target, ast.Tuple | ast.List):
            for element in target.elts:
                self._bind(element, origin, replace)
        elif isinstance(target, ast.Subscript):
            self._bind(target.value, origin | self._of(target.slice), replace=False)
        elif isinstance(target, ast.Attribute | ast.Starred):
            self._bind(target.value, origin, replace=False)

    def _of(self, node: ast.AST | None, control: Origin | None = None) -> Origin:
        match node:
            case None | ast.Constant(value=None | True | False):
                return Origin()
            case ast.Constant():
                return Origin(literals=frozenset([str(node.value)]))
            case ast.Name():
                return self.variables.get(node.id, Origin())
            case ast.Call():
                return self._of_call(node, control or Origin())
            case ast.Subscript():
                return self._of(node.value) | self._of(node.slice).as_control
            case ast.IfExp():
                return self._of(node.test).as_control | self._of(node.body) | self._of(node.orelse)
            case ast.NamedExpr():
                self._bind(node.target, self._of(node.value), replace=True)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._of_comprehension(node)
        parts = _joined(self._of(part) for part in ast.iter_child_nodes(node))
        return parts.as_control if _measures(node) else parts

    def _of_comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> Origin:
        control = Origin()
        for loop in node.generators:
            items = self._of(loop.iter)
            self._bind(loop.target, items, replace=True)
            control |= _joined([items, *map(self._of, loop.ifs)]).as_control
        made = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        return control | _joined(map(self._of, made))

    def _of_call(self, node: ast.Call, control: Origin) -> Origin:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        arguments = _joined(map(self._of, node.args))
        for keyword in node.keywords:
            value = self._of(keyword.value)
            arguments |= value.as_control if keyword.arg in ("key", "sep", "end") else value
        if name == "FINAL_VAR":
            named = [self.variables.get(text, Origin()) for text in arguments.literals]
            self.final |= _joined(named or [arguments])
        elif name == "FINAL":
            self.final |= arguments | control
        elif name in ("print", "pprint"):
            self.shown |= arguments | control
            return Origin()
        elif name in _WRITERS:
            return Origin(arguments.library, model=True)
        elif name in ("append", "add", "update", "extend", "insert", "setdefault"):
            self._bind(getattr(node.func, "value", node), arguments | control, replace=False)
        elif name == "get" and node.args:
            arguments = arguments.as_control | _joined(map(self._of, node.args[1:]))
        receiver = self._of(node.func)
        if name in ("count", "index", "find"):
            receiver = receiver.as_control
        return receiver | (arguments.as_control if name in _MEASURES else arguments)


def _measures(node: ast.AST) -> bool:
    """Comparing and scaling make a new value; adding and formatting can pass a literal on."""
    is_scaling = isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Add | ast.Mod)
    return is_scaling or isinstance(node, ast.Compare)


def _calls(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == name


def _joined(origins: Iterable[Origin]) -> Origin:
    total = Origin()
    for origin in origins:
        total |= origin
    return total
