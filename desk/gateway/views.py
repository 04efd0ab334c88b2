"""Keeps the latest callers' views of the library, until the library changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from desk.database import transaction
from desk.gateway.caller import Caller
from desk.gateway.view import View

if TYPE_CHECKING:
    from desk.library import Library
    from desk.retrieval import Retriever

_VIEWS_KEPT = 4


class Views:
    def __init__(self, library: "Library", retriever: "Retriever") -> None:
        self.library = library
        self.retriever = retriever
        self._change = -1
        self._kept: dict[str, View] = {}

    @contextmanager
    def of(self, caller: Caller) -> Iterator[View]:
        """The caller's view, on one snapshot of the library."""
        with transaction(self.library.db, write=False):
            if (change := self.library.change()) != self._change:
                self._change, self._kept = change, {}
            permitted = [name for name in self.library.collections() if caller.grant.covers(name)]
            key = repr((permitted, caller.visible))
            view = self._kept.pop(key, None)
            self._kept[key] = view or View(self.library, self.retriever, permitted, caller.visible)
            if len(self._kept) > _VIEWS_KEPT:
                del self._kept[next(iter(self._kept))]
            yield self._kept[key]
