"""The rewrite that confines every part of a statement to what the caller may see."""

import json
from contextlib import suppress
from dataclasses import replace

from desk.gateway.policy import Condition
from desk.qql import all_of, ast, quote, transform

_FILTERED = (
    ast.Query, ast.Select, ast.Scroll, ast.Count, ast.Facet, ast.SetPayload, ast.SetVector,
    ast.Delete, ast.DeletePayload, ast.ClearPayload, ast.DeleteVectors,
)  # fmt: skip


def inject(statement: ast.Statement, visible: ast.Filter | None) -> ast.Statement:
    """ANDs `visible` to the statement's filter, and to that of each prefetch at any depth.

    >>> from desk.qql import parse, to_qql
    >>> visible = policy_filter((Condition("tenant", "=", ("acme",)),))
    >>> to_qql(inject(parse("COUNT FROM docs WHERE a = 1 OR b = 2")[0], visible))
    "COUNT FROM docs WHERE (a = 1 OR b = 2) AND tenant = 'acme'"
    """

    def confined(node: ast.Node) -> ast.Node:
        if isinstance(node, _FILTERED):
            return replace(node, filter=all_of(node.filter, visible))  # type: ignore[arg-type]
        return node

    return statement if visible is None else transform(statement, confined)


def policy_filter(conditions: tuple[Condition, ...]) -> ast.Injected | None:
    combined = all_of(*map(_filter, conditions))
    return None if combined is None else ast.Injected(combined)


def spelled(condition: Condition) -> str:
    """A condition as the audit log shows it.

    >>> spelled(Condition("level", "not_in", ("secret",)))
    "level NOT IN ('secret')"
    """
    values = ", ".join(map(quote, condition.values))
    if condition.takes_list:
        return f"{condition.field} {condition.op.replace('_', ' ').upper()} ({values})"
    return f"{condition.field} {condition.op} {values}"


def _filter(condition: Condition) -> ast.Filter:
    if condition.denies:
        return ast.Excludes(condition.field, condition.values)
    values = tuple(reading for value in condition.values for reading in _readings(value))
    if len(values) == 1:
        return ast.Compare(condition.field, "=", values[0])
    return ast.In(condition.field, values)


def _readings(text: str) -> tuple[ast.Scalar, ...]:
    """A claim is text, but a table's column of 42s or of trues is typed."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if isinstance(value, int) and abs(value) < 2**63 and json.dumps(value) == text:
            return text, value
    return (text,)
