"""`llm_map`: one instruction over many items. The engine runs the loop; the model only answers."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from desk.database import open_database
from desk.errors import DeskError
from desk.inference.chat import ChatModel, Decoding, Reply
from desk.inference.map_task import Task, as_text, bad_map
from desk.progress import Progress, silent

JSON_TOKENS, TEXT_TOKENS = 256, 160
"""The most that the model may write for one item."""

_FRAME_TOKENS = 10
"""About how much of the template follows an item, and so cannot be shared."""
_LABEL_TOKENS = 4
_MIGRATIONS = ["CREATE TABLE results (key BLOB PRIMARY KEY, outcome TEXT NOT NULL) WITHOUT ROWID"]


@dataclass(frozen=True)
class Outcome:
    """What became of one item."""

    value: Any = None
    status: Literal["ok", "truncated", "failed"] = "ok"
    """Only free text can be truncated: it is then the start of what the model would write."""
    error: str | None = None


@dataclass(frozen=True)
class Mapped:
    results: list[Outcome]
    """One for each item, in order."""
    calls: int = 0
    """Items that the model was asked about: not repeats, nor those answered before."""
    tokens_read: int = 0
    """The sum of their prompts, cached or not."""
    tokens_written: int = 0
    tokens_used: int = 0
    """What counts against the budget: the shared start once, the items, and what was written."""


def map_items(
    model: ChatModel,
    instruction: str,
    items: Sequence[Any],
    *,
    labels: Sequence[Any] | None = None,
    schema: Mapping[str, Any] | None = None,
    examples: Any = None,
    budget_tokens: int,
    store: Path,
    identity: str,
    progress: Progress = silent,
    seed: int = 0,
    deadline: float | None = None,
) -> Mapped:
    """Gives each item one of `labels`, a value that fits `schema`, or else free text.

    Results are kept in the SQLite file `store` as they come, so an interrupted job resumes.
    """
    task = Task.checked(instruction, labels, schema, examples)
    if not isinstance(items, list | tuple):
        raise bad_map("Give the items as a list.")
    texts = [as_text(item) for item in items]
    job = _Job(model, task, seed)
    with closing(_Results(store, [identity, model.card.sha256, job.signature])) as kept:
        outcomes = {text: known for text in set(texts) if (known := kept.get(text))}
        pending = [text for text in dict.fromkeys(texts) if text not in outcomes]
        job.check_budget(pending, budget_tokens)
        for done, (text, outcome) in enumerate(zip(pending, job.run(pending), strict=True), 1):
            outcomes[text] = outcome
            if outcome.status != "failed":
                kept.put(text, outcome)
            progress("Mapping", done, len(pending))
            if deadline is not None and time.monotonic() > deadline and done < len(pending):
                message = f"Time ran out after {done:,} of {len(pending):,} items, which are kept."
                raise DeskError("out_of_budget", f"{message} Run it again to go on.")
    used = job.tokens_read - job.shared * max(job.answered - 1, 0) + job.tokens_written
    ordered = [outcomes[text] for text in texts]
    return Mapped(ordered, len(pending), job.tokens_read, job.tokens_written, used)


class _Job:
    def __init__(self, model: ChatModel, task: Task, seed: int) -> None:
        self._model = model
        self._task = task
        self._schema = None
        if task.schema is not None:
            from desk.inference.map_schema import Schema

            self._schema = Schema(task.schema)
        grammar = self._schema.grammar if self._schema else None
        self._decoding = Decoding(JSON_TOKENS if grammar else TEXT_TOKENS, seed, grammar=grammar)
        self.signature = repr((task.conversation(""), task.labels, task.opening, self._decoding))
        self.shared = self.answered = self.tokens_read = self.tokens_written = 0

    def check_budget(self, texts: Sequence[str], budget: int) -> None:
        """Refuses a job that could pass its budget, as soon as the count shows it."""
        count = self._model.count_tokens
        self.shared = max(count(self._task.conversation("")) - _FRAME_TOKENS, 0)
        needed = self.shared
        written = _LABEL_TOKENS if self._task.labels else self._decoding.max_tokens
        for counted, text in enumerate(texts, 1):
            size = count(self._task.conversation(text))
            if size < self._model.card.window:
                needed += size - self.shared + written
            if needed > budget:
                raise DeskError(
                    "over_budget",
                    f"Mapping {len(texts):,} items takes up to about "
                    f"{needed * len(texts) // counted:,} tokens, and the budget is {budget:,}. "
                    "Nothing was run. Select fewer items, or raise the setting map_tokens.",
                )

    def run(self, texts: Sequence[str]) -> Iterator[Outcome]:
        task, conversations = self._task, [self._task.conversation(text) for text in texts]
        answers = (
            self._model.weigh_each(conversations, task.options, task.opening)
            if task.labels
            else self._model.reply_each(conversations, self._decoding)
        )
        for answer in answers:
            if isinstance(answer, DeskError):
                yield _failed(answer.message)
                continue
            self.answered += 1
            self.tokens_read += answer.tokens_read
            if isinstance(answer, Reply):
                self.tokens_written += answer.tokens_written
                yield self._parsed(answer)
            else:
                odds = answer.probabilities
                yield Outcome(task.labels[odds.index(max(odds))])

    def _parsed(self, reply: Reply) -> Outcome:
        if self._schema is None:
            return Outcome(reply.text.strip(), "truncated" if reply.cut_short else "ok")
        if reply.cut_short:
            return _failed(f"The result was not finished in {reply.tokens_written} tokens.")
        try:
            return Outcome(self._schema.parse(reply.text))
        except ValueError as error:
            return _failed(f"The result does not fit the schema: {error}.")


class _Results:
    """Outcomes by a digest of who asked, the model, the task and the item."""

    def __init__(self, path: Path, job: list[str]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._database = open_database(path, _MIGRATIONS)
        self._job = hashlib.sha256(json.dumps(job).encode()).digest()

    def get(self, text: str) -> Outcome | None:
        query = "SELECT outcome FROM results WHERE key = ?"
        row = self._database.execute(query, [self._key(text)]).fetchone()
        return Outcome(*json.loads(row[0])) if row else None

    def put(self, text: str, outcome: Outcome) -> None:
        row = [self._key(text), json.dumps([outcome.value, outcome.status])]
        self._database.execute("INSERT OR REPLACE INTO results VALUES (?, ?)", row)

    def close(self) -> None:
        self._database.close()

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(self._job + text.encode(errors="surrogatepass")).digest()


def _failed(error: str) -> Outcome:
    return Outcome(None, "failed", error)
