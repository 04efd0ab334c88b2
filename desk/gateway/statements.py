"""The way of a query: parse, confine, cap, execute, and say what the policy left out."""

from dataclasses import replace
from datetime import datetime

from desk.errors import DeskError
from desk.gateway.audit import Request
from desk.gateway.caller import Caller
from desk.gateway.cap import Capping, cap
from desk.gateway.collection_checks import check_permitted, notes_on_absent
from desk.gateway.permissions import collections_of, is_read, operation_of
from desk.gateway.views import Views
from desk.qql import ast, parse, to_qql
from desk.retrieval.refusals import check_supported
from desk.retrieval.result import QueryResult, Row


def run_statements(request: Request, caller: Caller, views: Views, now: datetime) -> QueryResult:
    """Runs none of the request's statements unless all are permitted and supported."""
    statements = parse(request.query)
    request.operation = ",".join(dict.fromkeys(map(operation_of, statements)))
    collections = [name for statement in statements for name in collections_of(statement)]
    request.collection = next(iter(collections), None)
    confined = [caller.confined(statement, now) for statement in statements]
    check_permitted(collections, caller, views)
    if not statements or any(map(is_read, statements[:-1])):
        raise DeskError(
            "one_query", "Send one query at a time, such as: QUERY 'words' FROM docs LIMIT 5"
        )
    *writes, last = confined
    max_limit = caller.grant.max_limit
    capped = cap(last, max_limit)
    request.rewritten = "; ".join(map(to_qql, [*writes, capped]))
    for statement in confined if writes else ():
        check_supported(statement)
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
        return QueryResult([Row(name, None, {"name": name}) for name in views.collections(caller)])
    if isinstance(statement, ast.CreateCollection | ast.Upsert | ast.Administer):
        return views.retriever.execute(statement, visible=caller.visible)
    notes = notes_on_absent(collections_of(statement), caller, views)
    if isinstance(statement, ast.ShowCollection):
        result = views.retriever.describe(statement.collection, caller.visible)
    else:
        result = views.retriever.execute(statement, visible=caller.visible)
    return replace(result, notes=[*notes, *result.notes]) if notes else result
