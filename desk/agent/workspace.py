"""What lasts from one run of a chat to the next. A single question has one to itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from desk.agent.evidence import Evidence
from desk.agent.memory import Exchange, Memory
from desk.agent.provenance import Provenance
from desk.agent.tree import Node
from desk.errors import DeskError
from desk.home import models_folder
from desk.inference import Models
from desk.inference.chat import ChatModel, Message
from desk.journal.records import RunRecord
from desk.journal.runs import Journal
from desk.progress import Progress
from desk.settings import Settings
from wasm_sandbox import Sandbox


@dataclass
class Workspace:
    settings: Settings
    journal: Journal
    models: Models
    chat_model: Callable[[], ChatModel]
    cache: Path
    progress: Progress

    evidence: Evidence = field(default_factory=Evidence)
    provenance: Provenance = field(default_factory=Provenance)
    memory: Memory = field(default_factory=Memory)
    summaries: list[Node] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    """The blocks that have run, and `sources` what they read: a computed answer's evidence."""
    sources: set[str] = field(default_factory=set)
    _sandbox: Sandbox | None = None

    def sandbox(self) -> Sandbox:
        """Each run sets its host and its clock."""
        if self._sandbox is None:
            self._sandbox = Sandbox(
                models_folder(),
                lambda name, arguments: None,
                start_time=0,
                seed=self.settings.seed,
                block_seconds=self.settings.block_seconds,
                megabytes=self.settings.sandbox_megabytes,
                output_characters=self.settings.printed_characters,
                notice=lambda text: self.progress(text, 0, 0),
            )
        return self._sandbox

    def remember(self, run: RunRecord, messages: Sequence[Message] = ()) -> None:
        """Adds a finished run to the chat."""
        plain = [Message("user", run.question), Message("assistant", _final(run))]

        def verbatim() -> str:
            steps = self.journal.steps(run.id)
            parts = [part for step in steps for part in (step.reply, step.output) if part]
            return "\n\n".join([run.question, *parts, _final(run)])

        self.memory.exchanges.append(
            Exchange(run.question, run.answer, messages or plain, verbatim)
        )

    def expand(self, id: str) -> str:
        nodes = {node.id: node for node in [*self.memory.nodes(), *self.summaries]}
        if id not in nodes:
            raise DeskError("bad_call", f"Nothing is called {id!r}. Use an id such as t1 or s1.")
        return nodes[id].expanded()

    def close(self) -> None:
        if self._sandbox is not None:
            self._sandbox.close()


def _final(run: RunRecord) -> str:
    return f"FINAL({run.answer or 'NOT FOUND'})"
