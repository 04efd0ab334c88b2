"""Desk: the Python API, on which the command line and the MCP server are built."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from desk.home import Home
from desk.progress import Progress, silent
from desk.settings import Settings

# Each part is imported where it is first used, so that a command pays only for what it needs.
if TYPE_CHECKING:
    from desk.agent.analyst import Analyst, Gate
    from desk.agent.chat import Chat
    from desk.agent.results import Answer, Execution, MappedRows, Replay
    from desk.agent.run import Watcher
    from desk.gateway import Gateway
    from desk.inference import Models
    from desk.inference.chat import ChatModel
    from desk.journal.runs import Journal
    from desk.library import Library
    from desk.library.intake import Password
    from desk.library.library import Paths
    from desk.library.listing import Listing
    from desk.library.reports import Removal, Report
    from desk.retrieval import Retriever
    from desk.retrieval.result import QueryResult


class Caller(TypedDict, total=False):
    """Who asks, and which part of the library they mean."""

    token: str | None
    as_owner: bool
    within: "Paths"
    collection: str | None
    where: str | None


class Desk:
    """One library. `model` is a catalog name, a GGUF file or a `ChatModel`; see docs/python.md."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        model: "str | os.PathLike[str] | ChatModel | None" = None,
        progress: Progress = silent,
        **settings: Any,
    ) -> None:
        self.home = Home.open(home)
        self._given_model = None if isinstance(model, str | os.PathLike) else model
        named = None if self._given_model else model
        self.settings = Settings.load(self.home.settings, model=named, **settings)
        self.progress = progress
        self._opened = ExitStack()

    def add(
        self,
        paths: "Paths",
        collection: str = "docs",
        fields: Mapping[str, Any] | None = None,
        embed: bool = True,
        password: "Password" = None,
    ) -> "Report":
        """Reads files and folders in."""
        # They are gone through twice, and may come from `Path.glob`.
        paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        self.gateway.follow_policy()
        report = self.library.add(paths, collection, fields, password)
        return self._embedded(report, embed, self.library.records_under(paths, collection))

    def sync(self, embed: bool = True, password: "Password" = None) -> "Report":
        """Follows edits, moves and deletions on disk."""
        self.gateway.follow_policy()
        return self._embedded(self.library.sync(password), embed)

    def rm(self, paths: "Paths", purge: bool = False) -> "Removal":
        """Takes files out of the library; with `purge`, out of the runs that read them too."""
        removal = self.library.remove(paths)
        runs = self.journal.runs_that_read(removal.sources)
        self.retriever.forget_removed(erase=purge)
        if purge:
            self.journal.purge(runs)
            shutil.rmtree(self.home.cache, ignore_errors=True)
        return replace(removal, quoted_by=runs)

    def ls(self) -> "Listing":
        embedder = self.models.embedder()
        return self.library.listing(embedder.identity if embedder else "")

    def token(self, claims: Mapping[str, Any], seconds: int = 3_600) -> str:
        return self.gateway.issue_token(dict(claims), seconds)

    def audit(self, **filters: Any) -> Iterator[dict[str, Any]]:
        return self.gateway.audit(**filters)

    def query(
        self, text: str, *, read_only: bool = False, **caller: Unpack[Caller]
    ) -> "QueryResult":
        """Runs QQL."""
        access = self._gate(caller)(request=text, read_only=read_only, **_narrowing(caller))
        return access.query(text)

    def ask(
        self,
        question: str,
        *,
        strategy: str | None = None,
        seed: int | None = None,
        watch: "Watcher | None" = None,
        **caller: Unpack[Caller],
    ) -> "Answer":
        """Answers with evidence, or says NOT FOUND. `watch` is told of each step."""
        with self._working(caller, watch, strategy=strategy, seed=seed) as analyst:
            return analyst.ask(question)

    def chat(
        self, resume: str | None = None, *, watch: "Watcher | None" = None, **caller: Unpack[Caller]
    ) -> "Chat":
        """Begins a conversation, or resumes one of this caller's."""
        from desk.agent.chat import Chat

        return Chat(self._opened.enter_context(self._working(caller, watch)), resume)

    def exec(
        self, blocks: str | Sequence[str], *, timeout: float | None = None, **caller: Unpack[Caller]
    ) -> "Execution":
        """Runs blocks of Python in one sandbox, as the model would."""
        with self._working(caller, block_seconds=timeout) as analyst:
            return analyst.execute([blocks] if isinstance(blocks, str) else blocks)

    def map(
        self,
        instruction: str,
        *,
        select: str | None = None,
        field: str = "text",
        labels: Sequence[str] | None = None,
        schema: Mapping[str, Any] | None = None,
        examples: Sequence[Any] | None = None,
        **caller: Unpack[Caller],
    ) -> "MappedRows":
        """Labels, or extracts from, every record that the QQL in `select` gives."""
        with self._working(caller) as analyst:
            return analyst.map(
                instruction, select, field, labels=labels, schema=schema, examples=examples
            )

    def replay(self, run: str, live: bool = False) -> "Replay":
        """Does a run again under its recorded claims, settings and clock."""
        from desk.agent.replay import replay

        record = self.journal.run(run)
        settings = self.settings.overridden(**record.settings)
        with ExitStack() as stack:
            models = self.models
            if settings != self.settings:
                models = stack.enter_context(closing(type(models)(settings, self.progress)))
            analyst = self._analyst(partial(self.gateway.reopen, record.claims), settings, models)
            stack.callback(analyst.workspace.close)
            analyst.narrowing, analyst.started = record.narrowing, record.started
            return replay(analyst, record, live)

    @cached_property
    def library(self) -> "Library":
        from desk.library import Library

        return self._opened.enter_context(closing(Library(self.home, self.progress)))

    @cached_property
    def journal(self) -> "Journal":
        from desk.journal.runs import Journal

        return self._opened.enter_context(closing(Journal(self.home.journal)))

    @cached_property
    def models(self) -> "Models":
        from desk.inference import Models

        return self._opened.enter_context(closing(Models(self.settings, self.progress)))

    @cached_property
    def retriever(self) -> "Retriever":
        from desk.retrieval import Retriever

        retriever = Retriever(self.home, self.library, self.models, self.settings, self.progress)
        return self._opened.enter_context(closing(retriever))

    @cached_property
    def gateway(self) -> "Gateway":
        from desk.gateway import Gateway

        return Gateway(self.home, self.settings, self.library, self.retriever, self.journal.db)

    def chat_model(self, models: "Models | None" = None) -> "ChatModel":
        return self._given_model or (models or self.models).chat()

    def close(self) -> None:
        self._opened.close()
        for part in ("library", "journal", "models", "retriever", "gateway"):
            vars(self).pop(part, None)

    def __enter__(self) -> "Desk":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _embedded(
        self, report: "Report", embed: bool, records: list[int] | None = None
    ) -> "Report":
        self.retriever.forget_removed()
        if embed and (embedder := self.models.embedder()):
            self.library.embed(embedder, records)
        elif embed:
            self.progress("Search is by keyword until `desk models pull` and `desk sync`.", 0, 0)
        return report

    def _gate(self, caller: Caller) -> "Gate":
        token, as_owner = caller.get("token"), caller.get("as_owner", False)
        return partial(self.gateway.open, token, as_owner=as_owner)

    @contextmanager
    def _working(
        self, caller: Caller, watch: "Watcher | None" = None, **settings: Any
    ) -> Iterator["Analyst"]:
        chosen = self.settings.overridden(**settings)
        analyst = self._analyst(self._gate(caller), chosen, self.models)
        analyst.narrowing, analyst.watch = _narrowing(caller), watch
        with closing(analyst.workspace):
            yield analyst

    def _analyst(self, gate: "Gate", settings: Settings, models: "Models") -> "Analyst":
        from desk.agent.analyst import Analyst
        from desk.agent.workspace import Workspace

        chat_model = partial(self.chat_model, models)
        cache = self.home.cache
        return Analyst(
            Workspace(settings, self.journal, models, chat_model, cache, self.progress), gate
        )


def _narrowing(caller: Caller) -> dict[str, Any]:
    """As a run records it, so that a replay from another folder means the same."""
    from desk.gateway.narrowing import absolute

    if unknown := caller.keys() - Caller.__annotations__.keys():
        raise TypeError(f"Unexpected keyword argument {unknown.pop()!r}")
    given = {name: caller.get(name) for name in ("collection", "where")}
    given["within"] = list(absolute(caller.get("within") or ())) or None
    return {name: value for name, value in given.items() if value is not None}
