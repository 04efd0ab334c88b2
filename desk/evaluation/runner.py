"""Asks every question with every strategy, and picks up where an interrupted evaluation stopped.

Only the id of each finished run is kept. Scores are read from the journal each time, so correcting
an expected answer costs no model call, and what `desk rm --purge` erases is not held here.
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import desk as package
from desk.agent.strategies import strategy_named
from desk.api import Desk
from desk.database import open_database
from desk.errors import DeskError
from desk.evaluation.questions import Question
from desk.evaluation.scoring import Result, score
from desk.journal.runs import digest_of

MIGRATIONS = ["CREATE TABLE asked (conditions TEXT PRIMARY KEY, run TEXT NOT NULL) WITHOUT ROWID"]


@dataclass
class Evaluation:
    """Iterating gives each result as it is known."""

    desk: Desk
    questions: Sequence[Question]
    strategies: Sequence[str]
    caller: dict[str, Any] = field(default_factory=dict)
    """The identity and narrowing, as keywords of `Desk.ask`."""
    repeats: int = 1
    """Each repeat has the next seed."""
    fresh: bool = False
    reused: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        for name in self.strategies:
            strategy_named(name)

    def __len__(self) -> int:
        return len(self.strategies) * self.repeats * len(self.questions)

    def __iter__(self) -> Iterator[Result]:
        narrowed = self._narrowed_callers()
        conditions = self._conditions()
        seeds = range(self.desk.settings.seed, self.desk.settings.seed + self.repeats)
        journal = self.desk.journal
        with closing(open_database(self.desk.home.path / "evaluations.db", MIGRATIONS)) as db:
            for strategy, seed, question in product(self.strategies, seeds, self.questions):
                key = digest_of([conditions, strategy, seed, question.text, question.file])
                kept = db.execute("SELECT run FROM asked WHERE conditions = ?", [key]).fetchone()
                if run := kept and not self.fresh and self._still_journalled(kept[0]):
                    self.reused += 1
                else:
                    run = self._ask(question, strategy, seed, narrowed[question.file])
                    db.conn.execute("INSERT OR REPLACE INTO asked VALUES (?, ?)", (key, run))
                yield score(question, strategy, journal.run(run), journal.steps(run))

    def _ask(self, question: Question, strategy: str, seed: int, caller: dict[str, Any]) -> str:
        """A run that fails is scored as such, so that one question cannot bar the rest."""
        latest = ("process = ? ORDER BY rowid DESC LIMIT 1", os.getpid())
        before = self.desk.journal.runs(*latest)
        try:
            return self.desk.ask(question.text, strategy=strategy, seed=seed, **caller).run
        except DeskError:
            after = self.desk.journal.runs(*latest)
            if after == before:
                raise
            return after[0].id

    def _still_journalled(self, run: str) -> str | None:
        """A failure may have been the machine's, so it is tried again."""
        usable = self.desk.journal.runs("id = ? AND NOT purged AND status != 'failed'", run)
        return run if usable else None

    def _narrowed_callers(self) -> dict[str | None, dict[str, Any]]:
        """Finds each question's `file` before anything is asked."""
        callers: dict[str | None, dict[str, Any]] = {None: self.caller}
        if files := {question.file for question in self.questions if question.file}:
            sources = {s.source for s in self.desk.gateway.open(**self.caller).sources()}
            callers |= {file: self.caller | {"within": [_source(file, sources)]} for file in files}
        return callers

    def _conditions(self) -> str:
        """A digest of all that an answer depends on, but for the question, strategy and seed."""
        access, models = self.desk.gateway.open(**self.caller), self.desk.models
        embedder, reranker = models.embedder(), models.reranker()
        return digest_of(
            {
                "code": _code_digest(),
                "settings": asdict(self.desk.settings) | {"strategy": None, "seed": None},
                "model": asdict(self.desk.chat_model().card),
                "embedder": embedder and embedder.identity,
                "reranker": reranker and reranker.name,
                "identity": access.identity,
                "policy": access.policy_text,
                "narrowing": self.caller | {"token": None},
                "visible": access.fingerprint(),
                # Embedding changes what a search finds, and leaves the fingerprint as it was.
                "change": self.desk.library.change(),
            }
        )


def _source(file: str, sources: set[str]) -> str:
    ending = Path(file).parts
    found = [source for source in sources if Path(source).parts[-len(ending) :] == ending]
    if len(found) != 1:
        problem = "matches more than one source" if found else "is not in the library"
        message = (
            f'The "file" {file!r} {problem}. `desk ls` lists the sources; `desk add` adds one.'
        )
        raise DeskError("bad_questions", message)
    return found[0]


def _code_digest() -> str:
    """A version number would miss a prompt that is being tuned."""
    digest = hashlib.sha256()
    for path in sorted(Path(package.__file__).parent.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()
