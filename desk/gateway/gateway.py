"""Decides who is asking and what the policy grants them, and hands out their Access."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, TypedDict, Unpack

from sqlite_utils import Database

from desk.gateway.access import Access
from desk.gateway.audit import AuditLog, Request
from desk.gateway.caller import Caller
from desk.gateway.narrowing import narrowed
from desk.gateway.policy import READS, Claims, Grant, Policy, Refusal
from desk.gateway.views import Views
from desk.home import Home
from desk.library import Library
from desk.library.library import Paths
from desk.retrieval import Retriever
from desk.settings import Settings

TOKEN_SECONDS = 3_600
_POLICY_MARKER = ".policy-required"


class Opening(TypedDict, total=False):
    within: Paths
    collection: str | None
    where: str | None
    run: str | None
    now: datetime | None
    read_only: bool
    request: str
    """What the caller is about to ask, for the audit row of a refusal."""


class Gateway:
    def __init__(
        self,
        home: Home,
        settings: Settings,
        library: Library,
        retriever: Retriever,
        journal_db: Database,
    ) -> None:
        self._home = home
        self._settings = settings
        self._library = library
        self._views = Views(library, retriever)
        self._log = AuditLog(journal_db)

    def open(
        self, token: str | None = None, *, as_owner: bool = False, **options: Unpack[Opening]
    ) -> Access:
        """The Access of the token's bearer, or of the owner; a Refusal if there is none."""

        def identify(request: Request) -> Caller:
            if as_owner:
                return self._caller(None)
            if token is None:
                return self._sole_user()
            from desk.gateway.tokens import verify

            request.claims = verify(self._home, self._settings, token)
            return replace(self._caller(request.claims), expires=request.claims["exp"])

        return self._admit(identify, options)

    def reopen(self, claims: Claims | None, **options: Unpack[Opening]) -> Access:
        """For the owner's replays: the Access that recorded claims have under today's policy."""

        def identify(request: Request) -> Caller:
            request.claims = claims
            return self._caller(claims)

        return self._admit(identify, options)

    def issue_token(self, claims: Claims, seconds: int = TOKEN_SECONDS) -> str:
        from desk.gateway.tokens import issue

        self._policy_exists()
        return issue(self._home, self._settings, claims, seconds)

    def audit(self, **filters: Any) -> Iterator[dict[str, Any]]:
        """Audit rows, oldest first. `AuditLog.rows` names the filters."""
        return self._log.rows(**filters)

    def follow_policy(self) -> None:
        """Lets the library learn the policy's fields before it reads files in."""
        with suppress(Refusal):
            self._policy()

    def _admit(self, identify: Callable[[Request], Caller], options: Opening) -> Access:
        request = Request(options.get("request", ""), options.get("run"), anonymous=True)
        self._policy_exists()
        try:
            caller = identify(request)
            caller.sign(request)
            caller.check_expiry()
            if options.get("read_only"):
                reads = tuple(name for name in caller.grant.operations if name in READS)
                caller = replace(caller, grant=replace(caller.grant, operations=reads))
            within, where = options.get("within") or (), options.get("where")
            caller = narrowed(caller, self._views, within, options.get("collection"), where)
        except Exception as error:
            self._log.write(request, error)
            raise
        return Access(caller, self._views, self._log, request.run, options.get("now"))

    def _sole_user(self) -> Caller:
        if self._policy() is not None:
            raise Refusal(
                "token_required",
                "This home has a policy, so pass --token (see `desk token`) or --as-owner.",
            )
        if (self._home.path / _POLICY_MARKER).exists():
            raise self._policy_missing()
        return Caller(None, None, Grant())

    def _caller(self, claims: Claims | None) -> Caller:
        policy = self._policy()
        if claims is None:
            return Caller(None, policy, Grant())
        if policy is None:
            raise self._policy_missing()
        return Caller(claims, policy, policy.grant(claims))

    def _policy(self) -> Policy | None:
        """Read at every opening, so that an edit binds the very next request."""
        if not self._policy_exists():
            return None
        from desk.gateway.policy_file import read_policy

        policy = read_policy(self._home.policies)
        self._library.partition_by(policy.fields)
        return policy

    def _policy_exists(self) -> bool:
        """Also leaves a mark, so that losing the file cannot open the library to everyone."""
        exists = os.path.lexists(self._home.policies)
        if exists and not (marker := self._home.path / _POLICY_MARKER).exists():
            marker.touch()
        return exists

    def _policy_missing(self) -> Refusal:
        if (self._home.path / _POLICY_MARKER).exists():
            problem = "This home's policies.yaml is missing. Restore it, or pass --as-owner."
        else:
            problem = (
                "A token grants nothing without a policies.yaml. Write one, or drop the token."
            )
        return Refusal("no_policy", problem)
