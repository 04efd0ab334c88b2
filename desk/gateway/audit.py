"""The audit log: one row for every request, allowed or not."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlite_utils import Database

from desk.errors import DeskError
from desk.gateway.policy import Claims, Refusal
from desk.qql.limits import MAX_CHARACTERS
from desk.retrieval.values import as_time

_JWT = re.compile(r"(?<![\w-])eyJ[\w-]*+\.[\w-]++\.[\w-]*+")


@dataclass
class Request:
    """What is known of a request; the gateway fills it in as far as the request gets."""

    query: str
    run: str | None = None
    claims: Claims | None = None
    tenant_id: str | None = None
    operation: str | None = None
    collection: str | None = None
    rewritten: str | None = None
    filters_injected: tuple[str, ...] = ()
    limit_capped: int | None = None
    anonymous: bool = False
    """Nobody was identified; otherwise, no claims means the owner."""
    started: float = field(default_factory=time.perf_counter)


class AuditLog:
    def __init__(self, journal: Database) -> None:
        self._journal = journal

    @contextmanager
    def recording(self, request: Request) -> Iterator[Request]:
        """Writes the row however the block ends, and before its result can reach anyone."""
        try:
            yield request
        except BaseException as error:
            self.write(request, error)
            raise
        self.write(request)

    def write(self, request: Request, error: BaseException | None = None) -> None:
        denied = isinstance(error, Refusal)
        claims = request.claims or {}
        is_owner = request.claims is None and not request.anonymous
        roles = claims.get("roles", claims.get("role", []))
        row = {
            "ts": _timestamp(datetime.now(UTC)),
            "run": request.run,
            "subject": "owner" if is_owner else _loggable(claims.get("sub")),
            "email": _loggable(claims.get("email")),
            "tenant_id": _loggable(claims.get("tenant_id", request.tenant_id)),
            "roles": json.dumps(roles if isinstance(roles, list) else [roles]),
            "operation": request.operation,
            "collection": _loggable(request.collection),
            "query": _loggable(request.query),
            "rewritten": _loggable(request.rewritten),
            "filters_injected": json.dumps(request.filters_injected),
            "limit_capped": request.limit_capped,
            "allowed": not denied,
            "denied": denied,
            "latency_ms": round((time.perf_counter() - request.started) * 1000, 3),
            "status": "denied" if denied else "failed" if error else "allowed",
            "error": _loggable(error and (str(error) or type(error).__name__)),
        }
        sql = f"INSERT INTO audit ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        self._journal.conn.execute(sql, tuple(row.values()))

    def rows(
        self,
        *,
        run: str | None = None,
        subject: str | None = None,
        tenant_id: str | None = None,
        operation: str | None = None,
        collection: str | None = None,
        status: str | None = None,
        since: str | None = None,
        limit: int | None = None,
    ) -> Iterator[dict[str, Any]]:
        """The rows that pass every filter given, oldest first; with `limit`, the latest ones."""
        tests = {
            "run = ?": run,
            "subject = ?": subject,
            "tenant_id = ?": tenant_id,
            "operation = upper(?)": operation,
            "collection = ?": collection,
            "status = ?": status,
            "ts >= ?": since and _timestamp(_moment(since)),
        }
        given = {test: _loggable(value) for test, value in tests.items() if value is not None}
        sql = f"SELECT * FROM audit WHERE {' AND '.join(given) or 'TRUE'}"
        if limit is not None:
            sql = f"SELECT * FROM ({sql} ORDER BY id DESC LIMIT {int(limit)})"
        return map(_decoded, self._journal.query(f"{sql} ORDER BY id", list(given.values())))


def _decoded(row: dict[str, Any]) -> dict[str, Any]:
    lists = {name: json.loads(row[name]) for name in ("roles", "filters_injected")}
    return row | lists | {name: bool(row[name]) for name in ("allowed", "denied")}


def _loggable(value: object) -> str | None:
    """Text of a bounded size that SQLite can store, without any token pasted into it."""
    if value is None:
        return None
    text = str(value)
    if len(text) > MAX_CHARACTERS:
        text = f"{text[:MAX_CHARACTERS]}... [{len(text):,} characters in all]"
    if "eyJ" in text:
        text = _JWT.sub("[token]", text)
    return text.encode(errors="backslashreplace").decode()


def _moment(text: str) -> datetime:
    if moment := as_time(text):
        return moment
    message = f"{text!r} is not a time. Write it like 2026-06-20 or 2026-06-20T05:12:04Z."
    raise DeskError("bad_time", message)


def _timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
