"""Visits and rebuilds syntax trees, whatever their nodes."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from desk.qql.ast import And, Filter, Node

Tree = TypeVar("Tree", bound=Node)


def walk(node: Node) -> Iterator[Node]:
    """The node and every node below it, parents first."""
    pending: list[object] = [node]
    while pending:
        item = pending.pop()
        if isinstance(item, Node):
            yield item
            pending.extend(reversed(vars(item).values()))
        elif isinstance(item, tuple):
            pending.extend(reversed(item))


def transform(node: Tree, change: Callable[[Any], Node]) -> Tree:
    """A copy in which each node is what `change` makes of it, children first."""

    def rebuilt(item: object) -> object:
        if isinstance(item, Node):
            return change(type(item)(**{key: rebuilt(old) for key, old in vars(item).items()}))
        return tuple(map(rebuilt, item)) if isinstance(item, tuple) else item

    return cast(Tree, rebuilt(node))


def conjuncts(filter: Filter | None) -> tuple[Filter, ...]:
    """The conditions that must all hold for `filter` to hold."""
    if isinstance(filter, And):
        return tuple(part for operand in filter.operands for part in conjuncts(operand))
    return () if filter is None else (filter,)


def all_of(*filters: Filter | None) -> Filter | None:
    """One flat AND of the filters given; None if there is none."""
    parts = tuple(part for filter in filters for part in conjuncts(filter))
    return And(parts) if len(parts) > 1 else next(iter(parts), None)
