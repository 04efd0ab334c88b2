"""What the steps of one statement share."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from desk.errors import DeskError
from desk.qql import ast
from desk.retrieval.candidates import Candidates
from desk.retrieval.indexes import Indexes
from desk.retrieval.refusals import unsupported
from desk.retrieval.snapshot import Snapshot

if TYPE_CHECKING:
    from desk.inference import Embedder, Models

NO_EMBEDDER = "No embedding model is installed (desk models pull installs one)"


@dataclass
class Execution:
    snapshot: Snapshot
    indexes: Indexes
    models: "Models"
    visible: ast.Filter | None
    """Holds for every record that the statement touches, even one that it names by id."""
    notes: list[str] = field(default_factory=list)
    cut_limits: set[int] = field(default_factory=set)
    is_partial: bool = False
    """A step stopped short of matches, at a bound that the statement did not set."""

    def candidates(self, collection: str, condition: ast.Filter | None = None) -> Candidates:
        return Candidates(self.snapshot, collection).narrowed(self.visible).narrowed(condition)

    def by_id(self, collection: str, record_id: ast.PointId) -> int | None:
        found = self.candidates(collection, ast.HasId((record_id,))).all()
        return next(self.snapshot.store.in_order(found), None)

    def named(self, collection: str, record_id: ast.PointId) -> int:
        """The record with this id; a hidden one gets the same error as an absent one."""
        if (record := self.by_id(collection, record_id)) is None:
            raise DeskError(
                "unknown_id",
                f"There is no record {record_id!r} in {collection}. Use an id from a result.",
            )
        return record

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @cached_property
    def embedder(self) -> "Embedder | None":
        return self.models.embedder()

    def check_model(self, name: str) -> None:
        """A library has one embedding model at a time; a statement may only name that one."""
        from desk.inference.catalog import catalog

        in_use = self.embedder.name if self.embedder else ""
        repository = catalog()[in_use].repository if in_use in catalog() else ""
        spellings = (in_use, repository, repository.rpartition("/")[2])
        if name.lower() not in map(str.lower, spellings):
            raise unsupported(
                f"Choosing the embedding MODEL {name!r} in a statement",
                "Leave MODEL out; desk models use chooses it",
            )

    def check_dimensions(self, size: int) -> None:
        if self.embedder is None:
            raise DeskError("bad_vector", f"{NO_EMBEDDER}, so no vector can be compared.")
        if size != self.embedder.dimensions:
            raise DeskError(
                "bad_vector",
                f"A vector here has {self.embedder.dimensions} numbers, as the embedding model's "
                f"do, not {size}. Give text instead, and desk embeds it.",
            )
