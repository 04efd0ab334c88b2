"""Trees of short texts that stand for long ones: a book's summary, a chat's older turns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Node:
    id: str
    text: str
    children: Sequence["Node"] = ()
    original: Callable[[], str] | None = None
    """Fetches, verbatim, what a leaf stands for."""
    where: str = ""
    """The file and place at which that text begins."""

    @property
    def line(self) -> str:
        return f"[{self.id}] {self.text}" + (f" (from {self.where})" if self.where else "")

    def expanded(self) -> str:
        if self.original:
            return self.original()
        return "\n".join(child.line for child in self.children)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @classmethod
    def above(cls, children: Sequence["Node"], text: str) -> "Node":
        """Named after the first and last leaves under it: t1-t4."""
        if len(children) == 1:
            return children[0]
        first, last = children[0].id.partition("-")[0], children[-1].id.rpartition("-")[2]
        return cls(f"{first}-{last}", text, children, where=children[0].where)


def in_groups(nodes: Sequence[Node], size: int) -> list[Sequence[Node]]:
    return [nodes[start : start + size] for start in range(0, len(nodes), size)]
