"""The one door: every way for a caller to read or write the library, each checked and audited."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from desk.gateway.audit import AuditLog, Request
from desk.gateway.caller import Caller
from desk.gateway.collection_checks import check_permitted
from desk.gateway.columns import Column
from desk.gateway.grep import GrepResult, grep
from desk.gateway.policy import Claims, Refusal
from desk.gateway.statements import run_statements
from desk.gateway.view import Source, View
from desk.gateway.views import Views
from desk.retrieval.result import QueryResult, Row


class Access:
    """One caller's way into the library. `Gateway.open` makes it."""

    def __init__(
        self, caller: Caller, views: Views, log: AuditLog, run: str | None, now: datetime | None
    ) -> None:
        self.run = run
        self.now = now
        """What NOW() means; None for the time of each query."""
        self._caller = caller
        self._views = views
        self._log = log

    @property
    def claims(self) -> Claims | None:
        """None for the owner."""
        return self._caller.claims

    @property
    def identity(self) -> str:
        return self._caller.identity

    @property
    def policy_text(self) -> str | None:
        return self._caller.policy.text if self._caller.policy else None

    @property
    def max_limit(self) -> int | None:
        return self._caller.grant.max_limit

    @property
    def may_scroll(self) -> bool:
        return self.may("SCROLL")

    def may(self, operation: str) -> bool:
        return operation in self._caller.grant.operations

    def query(self, text: str) -> QueryResult:
        """Runs QQL: one statement, or writes and then at most one read."""
        with self._audited(Request(text)) as request:
            now = self.now or datetime.now(UTC)
            return run_statements(request, self._caller, self._views, now)

    def collections(self) -> list[str]:
        with self._viewing("COLLECTIONS", needs_scroll=False) as view:
            return list(view.collections)

    def sources(self) -> list[Source]:
        """Sorted by name, which is the order of `context`."""
        with self._viewing("SOURCES", needs_scroll=False) as view:
            return list(view.sources)

    def fingerprint(self) -> dict[str, str]:
        with self._viewing("FINGERPRINT", needs_scroll=False) as view:
            return dict(view.fingerprint)

    def require_scroll(self) -> None:
        """Refuses, and audits the refusal, unless the caller may read everything it can see."""
        if not self.may_scroll:
            with self._audited(Request("sources()", operation="SOURCES")):
                raise _no_scroll()

    def document(self, source: str) -> str:
        with self._viewing("DOCUMENT", source) as view:
            return view.document(source)

    def table(self, source: str) -> list[dict[str, Any]]:
        with self._viewing("TABLE", source) as view:
            return view.table(source)

    def columns(self, source: str) -> list[Column]:
        with self._viewing("COLUMNS", source) as view:
            return list(view.columns(source))

    def grep(
        self, pattern: str, limit: int = 50, ignore_case: bool = True, source: str | None = None
    ) -> GrepResult:
        with self._viewing("GREP", pattern, *filter(None, [source])) as view:
            return grep(view, pattern, limit, ignore_case, source)

    def around(self, collection: str, id: str | int, before: int, after: int) -> list[Row]:
        with self._viewing("AROUND", collection, id, before, after) as view:
            check_permitted([collection], self._caller, self._views)
            return view.around(collection, id, max(before, 0), max(after, 0))

    def record_at(self, source: str, offset: int) -> Row:
        with self._viewing("RECORD_AT", source, offset) as view:
            return view.record_at(source, offset)

    @contextmanager
    def _audited(self, request: Request) -> Iterator[Request]:
        request.run = self.run
        self._caller.sign(request)
        with self._log.recording(request):
            self._caller.check_expiry()
            yield request

    @contextmanager
    def _viewing(
        self, operation: str, *arguments: object, needs_scroll: bool = True
    ) -> Iterator[View]:
        call = f"{operation.lower()}({', '.join(map(repr, arguments))})"
        with self._audited(Request(call, operation=operation)):
            if needs_scroll and not self.may_scroll:
                raise _no_scroll()
            with self._views.of(self._caller) as view:
                yield view


def _no_scroll() -> Refusal:
    return Refusal(
        "operation_denied",
        "context, documents, tables and grep need the SCROLL permission, which this token "
        "lacks. Search with QUERY instead.",
    )
