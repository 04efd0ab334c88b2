"""The rewrite that pins NOW() to the run's start, so that a replay reads the same dates."""

from datetime import UTC, datetime

from desk.qql import ast, transform, walk

_NOW = ast.Datetime("now")


def pin_now(statement: ast.Statement, now: datetime) -> ast.Statement:
    """Replaces each NOW() with the time given.

    >>> pin_now(ast.Datetime("now"), datetime(2026, 6, 20, tzinfo=UTC))
    Datetime(text='2026-06-20T00:00:00Z')
    """
    if _NOW not in walk(statement):
        return statement
    moment = ast.Datetime(now.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
    return transform(statement, lambda node: moment if node == _NOW else node)
