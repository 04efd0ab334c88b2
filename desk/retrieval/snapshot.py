"""The library at one change, with what was already worked out about it."""

import random
from collections.abc import Callable
from typing import Generic, TypeVar

from desk.qql.ast import Filter
from desk.retrieval.filters import RecordFilters, Records
from desk.retrieval.store import Store

_SAMPLE_SIZE = 400
_Value = TypeVar("_Value")


class Recent(Generic[_Value]):
    """Keeps the most recently used values; `on_drop` sees the others go."""

    def __init__(self, size: int, on_drop: Callable[[_Value], None] | None = None) -> None:
        self._size = size
        self._on_drop = on_drop
        self._values: dict[str, _Value] = {}

    def get(self, key: str, make: Callable[[], _Value]) -> _Value:
        value = self._values[key] = self._values.pop(key) if key in self._values else make()
        self.shrink(self._size)
        return value

    def shrink(self, size: int) -> None:
        while len(self._values) > size:
            dropped = self._values.pop(next(iter(self._values)))
            if self._on_drop:
                self._on_drop(dropped)


class Snapshot:
    def __init__(self, store: Store, embedder: Callable[[], str]) -> None:
        self.store = store
        self.filters = RecordFilters(store, embedder)
        self._selections: Recent[Records] = Recent(12)

    def select(self, collection: str, *conditions: Filter | None) -> Records:
        """The records that meet the conditions. Those of each leading part are kept for reuse."""
        given = [condition for condition in conditions if condition is not None]

        def selected() -> Records:
            if not given:
                return self.store.collection(collection)
            return self.filters.matching(given[-1], self.select(collection, *given[:-1]))

        # Unlike the nodes themselves, their repr tells 1 from true.
        return self._selections.get(repr((collection, given)), selected)

    def sample(self, collection: str, policy: Filter | None) -> Records:
        """Some of a scope's records; which ones depends on nothing outside it."""

        def drawn() -> Records:
            members = sorted(self.select(collection, policy))
            return Records(random.Random(0).sample(members, min(_SAMPLE_SIZE, len(members))))

        return self._selections.get(repr(("sample", collection, policy)), drawn)
