"""Who is asking, and all that confines them: the policy's grant and their own narrowing."""

import hashlib
import json
import time
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from desk.gateway.audit import Request
from desk.gateway.clock import pin_now
from desk.gateway.inject import inject, policy_filter, spelled
from desk.gateway.permissions import check_operation
from desk.gateway.policy import READS, Claims, Grant, Policy, Refusal
from desk.gateway.stamp import stamp
from desk.qql import all_of, ast

_OF_THE_TOKEN_ALONE = ("exp", "iat", "nbf", "jti")


@dataclass(frozen=True)
class Caller:
    claims: Claims | None
    """None for the owner."""
    policy: Policy | None
    grant: Grant
    narrowing: ast.Filter | None = None
    expires: float | None = None

    @cached_property
    def visible(self) -> ast.Filter | None:
        return all_of(policy_filter(self.grant.conditions), self.narrowing)

    @cached_property
    def identity(self) -> str:
        """The same for two tokens of one person under one grant, and for nobody else."""
        if self.claims is None:
            return "owner"
        lasting = {k: value for k, value in self.claims.items() if k not in _OF_THE_TOKEN_ALONE}
        described = json.dumps([lasting, repr(self.grant.conditions)], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()[:32]

    @property
    def read_only(self) -> bool:
        return set(self.grant.operations) <= set(READS)

    def check_expiry(self) -> None:
        if self.expires is not None and time.time() >= self.expires:
            raise Refusal("bad_token", "The token has expired. Get a new one.")

    def confined(self, statement: ast.Statement, now: datetime) -> ast.Statement:
        """The statement with this caller's filters and fields in it, or a Refusal."""
        check_operation(statement, self.grant)
        if isinstance(statement, ast.DropCollection) and self.visible is not None:
            message = "DROP COLLECTION could remove records that you do not see. Use DELETE."
            raise Refusal("write_denied", message)
        policy_fields = self.policy.fields if self.policy else ()
        statement = stamp(pin_now(statement, now), self.grant.conditions, policy_fields)
        return inject(statement, self.visible)

    def sign(self, request: Request) -> None:
        """Puts on a request's audit row who made it, and the filters that bind them."""
        conditions = self.grant.conditions
        tenants = [c.values for c in conditions if c.field == "tenant_id" and not c.denies]
        request.claims, request.anonymous = self.claims, False
        request.tenant_id = ", ".join(tenants[0]) if tenants else None
        request.filters_injected = tuple(map(spelled, conditions))
