"""Each scope's indexes: opened on first use, kept up to date, and closed when long unused."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from desk.progress import Progress
from desk.retrieval import keyword
from desk.retrieval.candidates import Candidates
from desk.retrieval.filters import Records
from desk.retrieval.folders import IndexFolder, digest, evict_unused, index_folders
from desk.retrieval.lease import queued
from desk.retrieval.snapshot import Recent
from desk.retrieval.store import Store, VectorBatch
from desk.retrieval.vectors import LOCAL_MODE_POINTS, Engine

_VECTORS = "vectors"
_OPEN_SCOPES = 8


class VectorIndex:
    """The vectors that one model made of one scope, on the engine that suits their number."""

    def __init__(
        self, folder: IndexFolder, embedder: str, dimensions: int, choice: str, progress: Progress
    ) -> None:
        self._folder = folder
        self._embedder = embedder
        self._dimensions = dimensions
        self._choice = choice
        self._progress = progress
        self._store: Store | None = None
        self._engines: dict[str, Engine] = {}
        self.covered: Records = Records()
        """The records of the scope that have a vector."""

    def catch_up(self, candidates: Candidates) -> None:
        store = candidates.store
        if store is self._store:
            return
        scope = candidates.scope()
        # A record keeps its vector for as long as it lives, so only the others are looked up.
        kept = (self.covered or self._folder.sealed_members()) & scope
        covered = kept | store.embedded(self._embedder, scope - kept)
        self.covered = scope if len(covered) == len(scope) else covered
        self._store = store

    @property
    def is_open(self) -> bool:
        return self.engine_name in self._engines

    @property
    def engine_name(self) -> str:
        if self._choice != "auto":
            return self._choice
        return "edge" if len(self.covered) > LOCAL_MODE_POINTS else "local"

    def engine(self, store: Store) -> Engine:
        name = self.engine_name
        if name not in self._engines:
            self.close()
            self._engines[name] = self._new_engine(name)
        self._engines[name].hold(self.covered, store.change)
        return self._engines[name]

    def close(self) -> None:
        while self._engines:
            self._engines.popitem()[1].close()

    def _new_engine(self, name: str) -> Engine:
        if name == "local":
            from desk.retrieval.local_engine import LocalEngine

            return LocalEngine(self._dimensions, self._read)
        from desk.retrieval.edge_engine import EdgeEngine

        return EdgeEngine(self._folder, self._dimensions, self._read, self._progress)

    def _read(self, records: Iterable[int]) -> Iterator[VectorBatch]:
        if self._store is not None:
            yield from self._store.vectors(self._embedder, records)


class Indexes:
    def __init__(self, root: Path, engine_choice: str, progress: Progress) -> None:
        self._root = root
        self._engine_choice = engine_choice
        self._progress = progress
        self._keywords: Recent[keyword.KeywordIndex] = Recent(_OPEN_SCOPES)
        self._vectors: Recent[VectorIndex] = Recent(_OPEN_SCOPES, VectorIndex.close)

    def keywords(self, candidates: Candidates) -> keyword.KeywordIndex:
        store, name = candidates.store, _name(candidates, keyword.KIND)

        def opened() -> keyword.KeywordIndex:
            folder = self._folder(name, store)
            return keyword.open_keywords(folder, store, candidates.scope, self._progress)

        return self._keywords.get(f"{name} {store.change}", opened)

    def vectors(self, candidates: Candidates, embedder: str, dimensions: int) -> VectorIndex:
        """The model's identity is part of the index's name, so two models never share one."""
        name = _name(candidates, _VECTORS, embedder)

        def opened() -> VectorIndex:
            folder = self._folder(name, candidates.store)
            return VectorIndex(folder, embedder, dimensions, self._engine_choice, self._progress)

        index = self._vectors.get(name, opened)
        index.catch_up(candidates)
        return index

    def drop_removed(self, store: Store, erase: bool) -> None:
        self._keywords.shrink(0)
        for folder in index_folders(self._root, store.library, keyword.KIND):
            keyword.drop_removed(folder, store, self._progress)
        if erase:
            self.close()
            # Edge only marks a vector as deleted, so its bytes go with the whole index.
            for folder in index_folders(self._root, store.library, _VECTORS):
                with queued(folder.lock):
                    folder.remove()

    def close(self) -> None:
        self._keywords.shrink(0)
        self._vectors.shrink(0)

    def _folder(self, name: str, store: Store) -> IndexFolder:
        if not (self._root / name).exists():
            evict_unused(self._root, store.library)
        return IndexFolder(self._root / name, store.library)


def _name(candidates: Candidates, kind: str, *more: str) -> str:
    return f"{digest(candidates.collection, repr(candidates.policy), *more)}.{kind}"
