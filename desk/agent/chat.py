"""A conversation: follow-up questions keep the interpreter's variables and the model's cache."""

import secrets
from collections.abc import Sequence

from desk.agent.analyst import Analyst
from desk.agent.passages import Passage
from desk.agent.results import Answer
from desk.agent.workspace import Workspace
from desk.errors import DeskError
from desk.journal.records import RunRecord
from desk.journal.runs import Journal
from wasm_sandbox import Step


class Chat:
    """Made by `Desk.chat`. Its `id` resumes it later."""

    def __init__(self, analyst: Analyst, resume: str | None) -> None:
        self._analyst = analyst
        self.id = analyst.chat = resume or secrets.token_hex(5)
        identity = analyst.admit(request="chat").identity
        if resume:
            earlier = runs_of_chat(analyst.workspace.journal, resume)
            # Another identity's chat is refused in the words used for one that does not exist.
            if not earlier or earlier[0].identity != identity:
                raise DeskError("unknown_chat", f"You have no chat {resume!r}.")
            analyst.narrowing = analyst.narrowing or earlier[-1].narrowing
            recall(analyst.workspace, earlier)

    def ask(self, question: str) -> Answer:
        return self._analyst.ask(question)

    def expand(self, id: str) -> str:
        """An earlier turn verbatim (`t1` is the first), or a part of a summary."""
        return self._analyst.workspace.expand(id)

    def close(self) -> None:
        self._analyst.workspace.close()

    def __enter__(self) -> "Chat":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def runs_of_chat(journal: Journal, chat: str) -> list[RunRecord]:
    return journal.runs("chat = ? ORDER BY rowid", chat)


def recall(workspace: Workspace, runs: Sequence[RunRecord]) -> None:
    """Brings a fresh workspace to where these runs left theirs."""
    blocks = []
    for run in runs:
        if run.status not in ("failed", "interrupted", "running"):
            workspace.remember(run)
        workspace.evidence.shown += [
            Passage(each["quote"], each["source"], each["place"]) for each in run.citations
        ]
        workspace.sources.update(run.computed["sources"] if run.computed else ())
        blocks += [Step.from_json(s.restore) for s in workspace.journal.steps(run.id) if s.restore]
    for block in blocks:
        workspace.provenance.follow(block.code)
        workspace.code += [] if block.failed else [block.code]
    if blocks:
        workspace.sandbox().restore(blocks)
