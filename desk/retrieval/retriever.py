"""The way into retrieval: a statement in, a result out."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from desk.database import transaction
from desk.home import Home
from desk.library import Library
from desk.progress import Progress, silent
from desk.qql import ast, walk
from desk.retrieval.execution import Execution
from desk.retrieval.explain import describe, explain
from desk.retrieval.filters import add_functions
from desk.retrieval.indexes import Indexes
from desk.retrieval.reads import Read, read
from desk.retrieval.refusals import check_supported
from desk.retrieval.result import QueryResult
from desk.retrieval.search import is_keyword_search
from desk.retrieval.snapshot import Snapshot
from desk.retrieval.store import Store
from desk.retrieval.writes import RecordWrite, write_collection, write_records
from desk.settings import Settings

if TYPE_CHECKING:
    from desk.inference import Models


class Retriever:
    """It enforces no policy of its own: the gateway says what is `visible`."""

    def __init__(
        self,
        home: Home,
        library: Library,
        models: "Models",
        settings: Settings,
        progress: Progress = silent,
    ) -> None:
        self._library = library
        self._models = models
        self._indexes = Indexes(home.indexes, settings.vector_engine, progress)
        self._snapshot: Snapshot | None = None
        add_functions(library.db.conn)

    def execute(self, statement: ast.Statement, visible: ast.Filter | None = None) -> QueryResult:
        check_supported(statement)
        if isinstance(statement, RecordWrite):
            return self._write(statement, visible)
        is_about_collections = isinstance(statement, ast.CreateCollection | ast.DropCollection)
        with self._executing(visible, write=is_about_collections) as execution:
            _check_models(execution, statement)
            if isinstance(statement, Read):
                return read(execution, statement)
            if isinstance(statement, ast.Explain):
                return explain(execution, statement.statement)
            if not isinstance(statement, ast.CreateCollection | ast.DropCollection):
                raise TypeError(f"The gateway answers {statement}")
            done = write_collection(execution, self._library, statement)
        if isinstance(statement, ast.DropCollection):
            self.forget_removed()
        return QueryResult(notes=[done])

    def describe(self, collection: str, visible: ast.Filter | None = None) -> QueryResult:
        with self._executing(visible) as execution:
            return describe(execution, collection)

    def select(self, collection: str, visible: ast.Filter | None = None) -> frozenset[int]:
        """The numbers of the records that pass the filter."""
        with self._executing(visible) as execution:
            return execution.candidates(collection).all()

    def forget_removed(self, *, erase: bool = False) -> None:
        """Takes removed records' words out of every scope's index; with `erase`, their vectors too.

        No query returns a removed record either way. This is about what stays on the disk.
        """
        with self._executing(None) as execution:
            self._indexes.drop_removed(execution.snapshot.store, erase)

    def close(self) -> None:
        self._indexes.close()

    def _write(self, statement: RecordWrite, visible: ast.Filter | None) -> QueryResult:
        with self._executing(visible, write=True) as execution:
            _check_models(execution, statement)
            records = write_records(execution, self._library, statement)
        if isinstance(statement, ast.Delete):
            self.forget_removed()
        elif execution.embedder:
            self._library.embed(execution.embedder, records)
        return QueryResult(count=len(records))

    @contextmanager
    def _executing(self, visible: ast.Filter | None, write: bool = False) -> Iterator[Execution]:
        db = self._library.db
        with self._library.writes.writing() if write else transaction(db, write=False):
            store = Store(db.conn)
            if self._snapshot is None or self._snapshot.store.change != store.change:
                self._snapshot = Snapshot(store, self._embedder_identity)
            yield Execution(self._snapshot, self._indexes, self._models, visible)

    def _embedder_identity(self) -> str:
        embedder = self._models.embedder()
        return embedder.identity if embedder else ""


def _check_models(execution: Execution, statement: ast.Statement) -> None:
    for node in walk(statement):
        match node:
            case ast.Query() if not is_keyword_search(node):
                for text in walk(node.search):
                    if isinstance(text, ast.Text) and text.model:
                        execution.check_model(text.model)
            case ast.Embedding("dense", model) | ast.CreateCollection(model=model) if model:
                execution.check_model(model)
