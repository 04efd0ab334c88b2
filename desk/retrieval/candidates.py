"""The records that one step of a query may return."""

from dataclasses import dataclass, replace

from desk.qql.ast import Filter, Injected
from desk.qql.tree import all_of, conjuncts
from desk.retrieval.filters import Records
from desk.retrieval.snapshot import Snapshot
from desk.retrieval.store import Store


@dataclass(frozen=True)
class Candidates:
    """A collection and `policy` make a scope, which has its own indexes; the rest narrows it."""

    snapshot: Snapshot
    collection: str
    policy: Filter | None = None
    where: Filter | None = None
    listed: Records | None = None

    @property
    def store(self) -> Store:
        return self.snapshot.store

    @property
    def are_filtered(self) -> bool:
        return self.where is not None or self.listed is not None

    def narrowed(self, condition: Filter | None) -> "Candidates":
        """Adds a condition. What the gateway repeats at every depth counts once."""
        given = conjuncts(all_of(self.policy, self.where, condition))
        parts = {repr(part): part for part in given}.values()
        return replace(
            self,
            policy=all_of(*(part for part in parts if isinstance(part, Injected))),
            where=all_of(*(part for part in parts if not isinstance(part, Injected))),
        )

    def scope(self) -> Records:
        return self.snapshot.select(self.collection, self.policy)

    def all(self) -> Records:
        if self.listed is not None:
            return self.among(self.listed)
        return self.snapshot.select(self.collection, self.policy, self.where)

    def among(self, records: Records) -> Records:
        """The candidates among some records of the scope."""
        if self.listed is not None:
            records &= self.listed
        return self.snapshot.filters.matching(self.where, records)

    def estimate(self) -> tuple[float, float]:
        """About what share of the scope the candidates are, and how many."""
        if self.listed is not None:
            return 0, 0
        sample = self.snapshot.sample(self.collection, self.policy)
        share = len(self.among(sample)) / max(len(sample), 1)
        return share, share * len(self.scope())
