"""The way of a query: parse, confine, cap, execute, and say what the policy left out."""

from dataclasses import replace
from datetime import datetime

from desk.errors import DeskError
from desk.gateway.audit import Request
from desk.gateway.caller import Caller
from desk.gateway.cap import Capping, cap
from desk.gateway.permissions import collections_of, is_read, operation_of
from desk.gateway.views import Views
from desk.qql import ast, parse, to_qql
from desk.retrieval.result import QueryResult, Row


def run_statements(request: Request, caller: Caller, views: Views, now: datetime) -> QueryResult:
    """Runs none of the request's statements unless all are permitted, and notes it for audit."""
    statements = parse(request.query)
    request.operation = ",".join(dict.fromkeys(map(operation_of, statements)))
    request.collection = next((name for s in statements for name in collections_of(s)), None)
    confined = [caller.confined(statement, now) for statement in statements]
    if not statements or any(map(is_read, statements[:-1])):
        raise DeskError(
            "one_query", "Send one query at a time, such as: QUERY 'words' FROM docs LIMIT 5"
        )
    *writes, last = confined
    max_limit = caller.grant.max_limit
    capped = cap(last, max_limit)
    request.rewritten = "; ".join(map(to_qql, [*writes, capped]))
    for write in writes:
        _execute(write, caller, views)
    result = _execute(capped, caller, views)
    if max_limit is None:
        return result
    disclosed = Capping(last, capped, max_limit).disclosed(result)
    if capped != last or disclosed is not result:
        request.limit_capped = max_limit
    return disclosed


def _execute(statement: ast.Statement, caller: Caller, views: Views) -> QueryResult:
    if isinstance(statement, ast.ShowCollections):
        with views.of(caller) as view:
            return QueryResult([Row(name, None, {"name": name}) for name in view.collections])
    if isinstance(statement, ast.CreateCollection | ast.Upsert | ast.Administer):
        return views.retriever.execute(statement, visible=caller.visible)
    notes = _absent_collections(statement, caller, views)
    if isinstance(statement, ast.ShowCollection):
        result = views.retriever.describe(statement.collection, caller.visible)
    else:
        result = views.retriever.execute(statement, visible=caller.visible)
    return replace(result, notes=[*notes, *result.notes]) if notes else result


def _absent_collections(statement: ast.Statement, caller: Caller, views: Views) -> list[str]:
    """Refuses a collection that is not there, or returns a note where it may only be empty.

    Under a filter, an empty collection cannot be told from an absent one. A caller that only
    reads still gets the error if it sees others, since the name is then most likely a slip.
    """
    with views.of(caller) as view:
        absent = [name for name in collections_of(statement) if not view.shows(name)]
        if not absent:
            return []
        others = view.collections
    advice = f"Use: {', '.join(others)}." if others else "There are no records yet: see `desk add`."
    if caller.visible is None or (others and caller.read_only):
        raise DeskError("unknown_collection", f"There is no collection {absent[0]!r}. {advice}")
    return [f"The collection {absent[0]!r} has no records. {advice}"]
