"""Starts runs, and sees that each one ends in the journal with a named status."""

import json
import os
import platform
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from desk.agent.question import Question
from desk.agent.results import Answer, BlockResult, Execution, MappedRow, MappedRows, Outcome
from desk.agent.run import Run, Watcher
from desk.agent.selection import selected_rows
from desk.agent.strategies import strategy_named
from desk.agent.wording import all_prompts
from desk.agent.workspace import Workspace
from desk.errors import DeskError
from desk.gateway import Access
from desk.journal.records import RunKind, RunRecord

Gate = Callable[..., Access]
"""`Gateway.open` or `reopen`, bound to one caller."""

_PACKAGES = (
    "desk-rlm",
    "llama-cpp-python",
    "wasmtime",
    "tantivy",
    "qdrant-client",
    "qdrant-edge-py",
)


@dataclass
class Analyst:
    """Works for one caller, in one workspace."""

    workspace: Workspace
    gate: Gate
    narrowing: dict[str, Any] = field(default_factory=dict)
    watch: Watcher | None = None
    chat: str | None = None
    started: str | None = None
    """A replay sets the clock; otherwise it is now."""

    def admit(self, **occasion: Any) -> Access:
        """The model only ever reads, whoever asks."""
        return self.gate(read_only=True, **self.narrowing, **occasion)

    def ask(self, text: str) -> Answer:
        memory = self.workspace.memory
        question = Question(text, memory.referent(text), memory.continued_by(text))
        name = self.workspace.settings.strategy
        strategy = strategy_named(name)
        with self.run("ask", text, name) as run:
            _require_records(run.access)
            try:
                outcome = strategy(run, question)
            except DeskError as error:
                if error.code != "out_of_budget":
                    raise
                outcome = Outcome("out_of_budget", reason=error.message)
            vars(run.record).update(asdict(outcome))
        self.workspace.remember(run.record, run.exchange)
        costs = {each.name: getattr(run.record, each.name, None) for each in fields(Answer)}
        whole: dict[str, Any] = costs | vars(outcome) | {"run": run.record.id}
        return Answer(**whole)

    def execute(self, blocks: Sequence[str]) -> Execution:
        results = []
        with self.run("exec", "\n\n".join(blocks)) as run:
            for code in blocks:
                block = run.execute(code)
                final = f"{block.final.text}\n" if block.final else ""
                results.append(BlockResult(block.output + final, block.error))
            errors = [result.error for result in results if result.error]
            run.record.status = "failed" if errors else "answered"
            run.record.reason = errors[0] if errors else None
        return Execution(run.record.id, results)

    def map(self, instruction: str, select: str | None, key: str, **task: Any) -> MappedRows:
        with self.run("map", instruction) as run:
            with run.step("look"):
                rows = selected_rows(run, select, key)
                items = [row.text for row in rows]
                results = run.call("llm_map", instruction=instruction, items=items, **task)
            run.record.status = "answered"
        mapped = [
            MappedRow(str(row.id), row.source, row.place, row.text, **result)
            for row, result in zip(rows, results, strict=True)
        ]
        return MappedRows(run.record.id, mapped)

    @contextmanager
    def run(self, kind: RunKind, request: str, strategy: str | None = None) -> Iterator[Run]:
        journal = self.workspace.journal
        name = secrets.token_hex(5)
        started = self.started or datetime.now(UTC).isoformat(timespec="seconds")
        access = self.admit(run=name, now=datetime.fromisoformat(started), request=request)
        record = RunRecord(
            id=name,
            kind=kind,
            chat=self.chat,
            started=started,
            process=os.getpid(),
            question=request,
            strategy=strategy,
            identity=access.identity,
            claims=None if access.claims is None else dict(access.claims),
            narrowing=self.narrowing,
            settings=asdict(self.workspace.settings),
            versions=versions(),
            prompts=journal.keep_text(json.dumps(all_prompts())),
            policy=journal.keep_text(access.policy_text) if access.policy_text else None,
            fingerprint=journal.keep_text(json.dumps(access.fingerprint())),
        )
        journal.save_run(record)
        run = Run(record, access, self.workspace, self.watch)
        try:
            yield run
        except KeyboardInterrupt:
            record.status, record.reason = "interrupted", "Stopped with Ctrl-C."
            raise
        except BaseException as error:
            spent = isinstance(error, DeskError) and error.code == "out_of_budget"
            record.status = "out_of_budget" if spent else "failed"
            record.reason = str(error) or type(error).__name__
            raise
        finally:
            record.seconds = run.seconds
            journal.save_run(record)


def _require_records(access: Access) -> None:
    # A token that sees nothing gets NOT FOUND, so that it cannot tell hidden from absent.
    if access.claims is None and not access.sources() and not access.collections():
        raise DeskError("empty_library", "The library is empty. Add files with `desk add PATH`.")


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
