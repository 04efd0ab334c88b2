"""The seam between desk and Qdrant's two engines. Vectors are unit length, and compared by DOT."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, Protocol

from desk.retrieval.ranking import Scored
from desk.retrieval.store import VectorBatch

LOCAL_MODE_POINTS = 20_000
"""The most that Qdrant recommends for its local mode."""
DECIMALS = 6
"""Beyond them, the scores of two equal vectors can differ."""

Vector = list[float]
VectorSource = Callable[[Iterable[int]], Iterator[VectorBatch]]
"""Reads the stored vectors of some records, a batch at a time."""


@dataclass(frozen=True)
class VectorQuery:
    kind: Literal["nearest", "best_score", "sum_scores", "discover", "context", "feedback"]
    target: Vector | None = None
    positive: tuple[Vector, ...] = ()
    negative: tuple[Vector, ...] = ()
    """In DISCOVER and CONTEXT, each is paired with the positive at the same place."""
    feedback: tuple[tuple[Vector, float], ...] = ()
    coefficients: tuple[float, float, float] = (0, 0, 0)
    exact: bool = False


class Engine(Protocol):
    def hold(self, records: frozenset[int], change: int) -> None:
        """From now on, search these records, which are those of the library at `change`."""

    def ids_per_hit(self, query: VectorQuery) -> float:
        """See Ranker."""

    def open(self) -> None:
        """Does now what the first search of all the records would have to do."""

    def search(self, query: VectorQuery, depth: int, only: frozenset[int] | None) -> list[Scored]:
        """The best `depth` records, of those held or of the `only` ones among them."""

    def close(self) -> None: ...
