"""Keeps the latest callers' views of the library, until the library changes."""

from collections.abc import Iterator
from contextlib import contextmanager

from desk.database import transaction
from desk.gateway.caller import Caller
from desk.gateway.view import View
from desk.library import Library
from desk.retrieval import Retriever
from desk.retrieval.snapshot import Recent
from desk.retrieval.store import Store

_VIEWS_KEPT = 8


class Views:
    def __init__(self, library: Library, retriever: Retriever) -> None:
        self.retriever = retriever
        self._library = library
        self._change = -1
        self._kept: Recent[View] = Recent(_VIEWS_KEPT)

    @contextmanager
    def of(self, caller: Caller) -> Iterator[View]:
        """The caller's view, on one snapshot of the library."""
        with transaction(self._library.db, write=False):
            store = Store(self._library.db.conn)
            if store.change != self._change:
                self._change = store.change
                self._kept.shrink(0)
            permitted = list(filter(caller.grant.covers, self._library.collections()))
            yield self._kept.get(
                repr((permitted, caller.visible)),
                lambda: View(store, self.retriever, permitted, caller.visible),
            )

    def collections(self, caller: Caller) -> list[str]:
        """Those that show the caller something."""
        with self.of(caller) as view:
            return view.collections
