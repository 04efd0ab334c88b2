"""What a policy says: rules, and what the first matching rule grants to a token's claims."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from desk.errors import DeskError

Claims = Mapping[str, Any]

READS = ("QUERY", "SCROLL", "SELECT", "COUNT", "FACET", "SHOW", "EXPLAIN")
WRITES = ("UPSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP")
OPERATORS = ("=", "!=", "in", "not_in")


class Refusal(DeskError):
    """A request that the gateway denies, as opposed to one that is allowed and then fails."""


@dataclass(frozen=True)
class Condition:
    """One injected filter. Its `values` are empty until `from_claim`, if any, has been read."""

    field: str
    op: str
    values: tuple[str, ...] = ()
    from_claim: str | None = None

    @property
    def denies(self) -> bool:
        return self.op in ("!=", "not_in")

    @property
    def takes_list(self) -> bool:
        return self.op in ("in", "not_in")

    def resolved(self, claims: Claims) -> "Condition":
        if self.from_claim is None:
            return self
        claim = claims.get(self.from_claim)
        values: list[Any] = claim if self.takes_list and isinstance(claim, list) else [claim]
        if not values or not all(map(_is_text, values)):
            wanted = "text, or a list of texts" if self.takes_list else "one text"
            raise Refusal(
                "bad_claim",
                f"The token's claim {self.from_claim!r} is missing, empty or of the wrong type: "
                f"the policy needs {wanted}. Use a token that has it.",
            )
        return Condition(self.field, self.op, tuple(sorted(set(values))))


@dataclass(frozen=True)
class Grant:
    """What one caller may do. The defaults are the owner's."""

    operations: tuple[str, ...] = READS + WRITES
    collections: tuple[str, ...] = ("*",)
    conditions: tuple[Condition, ...] = ()
    max_limit: int | None = None

    def covers(self, collection: str) -> bool:
        return any(fnmatchcase(collection, pattern) for pattern in self.collections)


@dataclass(frozen=True)
class Rule:
    match: Mapping[str, tuple[str, ...]]
    """For each claim, the values of which the token must hold at least one."""
    grant: Grant

    def matches(self, claims: Claims) -> bool:
        return all(
            not _spellings(claims.get(name)).isdisjoint(wanted)
            for name, wanted in self.match.items()
        )


@dataclass(frozen=True)
class Policy:
    text: str
    rules: tuple[Rule, ...]

    @property
    def fields(self) -> tuple[str, ...]:
        """Every field on which some rule decides who sees a record."""
        return tuple(sorted({c.field for rule in self.rules for c in rule.grant.conditions}))

    def grant(self, claims: Claims) -> Grant:
        """The grant of the first rule that matches, with the claims' values filled in."""
        for rule in self.rules:
            if rule.matches(claims):
                grant = rule.grant
                conditions = tuple(condition.resolved(claims) for condition in grant.conditions)
                return Grant(grant.operations, grant.collections, conditions, grant.max_limit)
        raise Refusal(
            "no_matching_rule",
            "No rule of the policy matches this token's claims. Use a token that a rule matches.",
        )


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and value.isprintable()


def _spellings(claim: object) -> set[str]:
    """A claim's values as a policy file would spell them."""
    values = claim if isinstance(claim, list) else [claim]
    return {
        str(value).lower() if isinstance(value, bool) else str(value)
        for value in values
        if isinstance(value, str | int)
    }
