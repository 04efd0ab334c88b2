"""One run's acts: looking, asking the model, running code. Each is budgeted and journalled."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from desk.agent.passages import Passage
from desk.agent.subcalls import SubCalls
from desk.agent.tools import LibraryTools, rows_of
from desk.agent.workspace import Workspace
from desk.errors import DeskError
from desk.gateway import Access
from desk.inference.chat import ChatModel, Decoding, Message, Reply
from desk.journal.records import Call, RunRecord, Step, StepKind
from desk.journal.runs import digest_of
from wasm_sandbox import Block, HostError, SandboxError

Watcher = Callable[[Step | str], None]
"""Given each step as it ends, and the model's text as it is written."""

_BULKY = ("sources", "document", "table")
_MOST_REFUSALS = 500


class Run:
    def __init__(
        self, record: RunRecord, access: Access, workspace: Workspace, watch: Watcher | None = None
    ) -> None:
        self.record = record
        self.access = access
        self.workspace = workspace
        self.settings = workspace.settings
        self.evidence = workspace.evidence
        self.allowed: Collection[str] | None = None
        """The host calls that code may make; None for all."""
        self.library = LibraryTools(access)
        self.tools = self.library.by_name() | SubCalls(self).by_name()
        self.last_step = Step("look")
        self.exchange: list[Message] = []
        """The run's last conversation from the question on, which a chat carries forward."""
        self._journal = workspace.journal
        self._watch = watch or (lambda event: None)
        self._began = time.monotonic()
        self.deadline = self._began + self.settings.run_seconds
        self._last_prompt: Sequence[Message] = ()
        self._refusals = 0

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self._began, 3)

    @property
    def model(self) -> ChatModel:
        model = self.workspace.chat_model()
        if self.record.model is None:
            model.begin(self.access.identity)
            self.record.model = asdict(model.card)
            self._journal.save_run(self.record)
        return model

    @contextmanager
    def step(self, kind: StepKind, **known: Any) -> Iterator[Step]:
        """Journalled at its start too, so that a killed process leaves word of what it was at."""
        self.check_time()
        step = self.last_step = Step(kind, self.record.turns, self.seconds, **known)
        self._journal.save_step(self.record.id, step)
        try:
            yield step
        finally:
            step.seconds = round(self.seconds - step.at, 3)
            self.record.tokens_read += step.tokens_read
            self.record.tokens_written += step.tokens_written
            self._journal.save_step(self.record.id, step)
            self._journal.save_run(self.record)
        self._watch(step)

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            message = (
                f"The run used its {self.settings.run_seconds:g} seconds. Raise `run_seconds`."
            )
            raise DeskError("out_of_budget", message)

    def call(self, name: str, **arguments: Any) -> Any:
        """Makes a host call within the step under way."""
        call, began = Call(name, arguments), time.monotonic()
        step, result = self.last_step, None
        try:
            result = self.tools[name](**arguments)
            call.digest = digest_of(result)
            call.result = None if name in _BULKY else result
            return result
        except DeskError as error:
            call.error = error.message
            raise
        finally:
            call.seconds = round(time.monotonic() - began, 4)
            step.calls.append(call)
            self._journal.save_call(self.record.id, step, call, self.sources_of(call))

    def sources_of(self, call: Call) -> set[str]:
        if call.digest is None:
            return set()
        if named := call.arguments.get("source"):
            return {named if call.name in _BULKY else self.library.resolve(named)}
        found = {Passage.of_row(row).source for row in rows_of(call.name, call.result)}
        return found - {""}

    def find(self, pattern: str, match_case: bool) -> Passage | None:
        """Where the library first matches `pattern`, if this caller may look."""
        if not self.access.may_scroll:
            return None
        matches = self.call("grep", pattern=pattern, limit=1, ignore_case=not match_case)["matches"]
        return Passage.of_row(matches[0] | {"text": matches[0]["match"]}) if matches else None

    def say(self, messages: Sequence[Message], form: Decoding) -> Reply:
        """One turn of the model."""
        if self.record.turns >= self.settings.turns:
            message = (
                f"No answer after {self.settings.turns} turns. Raise `turns`, or ask for less."
            )
            raise DeskError("out_of_budget", message)
        model = self.model
        self.record.turns += 1
        seed = self.settings.seed + self.record.turns - 1
        with self.step("reply", prompt=self._new_in(messages)) as step:
            decoding = replace(form, seed=seed, deadline=self.deadline)
            reply = model.reply(messages, decoding, self._watch)
            step.reply, step.reasoning = reply.text, reply.reasoning or None
            step.tokens_read, step.tokens_written = reply.tokens_read, reply.tokens_written
            step.tokens_evaluated = reply.tokens_evaluated
        self._last_prompt = [*messages, Message("assistant", reply.text)]
        return reply

    def execute(self, code: str) -> Block:
        """One block in the sandbox."""
        with self.step("code", code=code) as step:
            sandbox = self.workspace.sandbox()
            sandbox.host = self._serve
            sandbox.start_time = datetime.fromisoformat(self.record.started).timestamp()
            try:
                block = sandbox.run(code, self.deadline)
                self.record.sandbox = {"guest": sandbox.guest_digest}
            except SandboxError as error:
                raise DeskError("sandbox", str(error)) from error
            step.output, step.error = block.output, block.error
            step.final = block.final.text if block.final else None
            step.restore = asdict(block.step) if block.step else None
        return block

    def _serve(self, name: str, arguments: dict[str, Any]) -> Any:
        self.check_time()
        try:
            if self.workspace.sandbox().restoring:
                return self.tools[name](**arguments)
            if self.allowed is not None and name not in self.allowed:
                raise DeskError("bad_call", "That is not among this strategy's tools.")
            result = self.call(name, **arguments)
        except DeskError as error:
            if error.code == "out_of_budget":
                raise
            # Code that catches every refusal would otherwise ask for ever.
            self._refusals += 1
            if self._refusals > _MOST_REFUSALS:
                message = f"The code went on after {_MOST_REFUSALS} refusals. The last: {error}"
                raise DeskError("out_of_budget", message) from error
            raise HostError(error.message) from error
        self.evidence.fetched += map(Passage.of_row, rows_of(name, result))
        return result

    def _new_in(self, messages: Sequence[Message]) -> list[dict[str, str]]:
        pairs = zip(messages, self._last_prompt, strict=False)
        same = next(
            (at for at, (new, old) in enumerate(pairs) if new != old), len(self._last_prompt)
        )
        return [{"role": message.role, "content": message.content} for message in messages[same:]]
