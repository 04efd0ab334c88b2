"""The rewrite that keeps a confined caller's writes among the records that it may see."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from desk.gateway.inject import spelled
from desk.gateway.policy import Condition, Refusal
from desk.qql import ast
from desk.retrieval.matching import deny_key
from desk.retrieval.values import plain_path


def stamp(
    statement: ast.Statement, conditions: tuple[Condition, ...], policy_fields: tuple[str, ...]
) -> ast.Statement:
    """Gives new records the caller's policy fields, and refuses any other write to those fields.

    >>> from desk.qql import parse
    >>> upsert = parse("UPSERT INTO notes VALUES {id: 1, text: 'hi'}")[0]
    >>> stamp(upsert, (Condition("tenant", "=", ("acme",)),), ("tenant",)).records[0].payload
    {'text': 'hi', 'tenant': 'acme'}
    """
    if not conditions:
        return statement
    match statement:
        case ast.Explain(inner):
            return ast.Explain(stamp(inner, conditions, policy_fields))
        case ast.Upsert(records=records):
            stamped = (
                replace(record, payload=_stamped(record.payload, conditions, policy_fields))
                for record in records
            )
            return replace(statement, records=tuple(stamped))
        case ast.SetPayload(payload=keys) | ast.DeletePayload(fields=keys):
            _refuse_touching(keys, policy_fields)
        case ast.ClearPayload():
            raise _refusal("CLEAR PAYLOAD would clear the policy's fields. Use DELETE PAYLOAD")
    return statement


def _stamped(
    payload: dict[str, Any], conditions: tuple[Condition, ...], policy_fields: tuple[str, ...]
) -> dict[str, Any]:
    own_fields = {condition.field for condition in conditions}
    _refuse_touching(payload.keys() - own_fields, policy_fields)
    only_choices = {
        condition.field: condition.values[0]
        for condition in conditions
        if not condition.denies and len(condition.values) == 1 and condition.field not in payload
    }
    stamped = payload | only_choices
    for condition in conditions:
        if not _satisfies(stamped.get(condition.field), condition):
            raise _refusal(
                f"A record that you write needs one text in {condition.field!r}, "
                f"such that {spelled(condition)}"
            )
    return stamped


def _satisfies(value: object, condition: Condition) -> bool:
    if not isinstance(value, str) or not value.strip():
        return False
    if condition.denies:
        return deny_key(value) not in map(deny_key, condition.values)
    return value in condition.values


def _refuse_touching(keys: Iterable[str], policy_fields: tuple[str, ...]) -> None:
    """Writing an object writes the fields in it, and writing a field changes its object."""
    for key in sorted(keys):
        for field in policy_fields:
            if all(map(str.__eq__, _path(key), _path(field))):
                raise _refusal(f"{key!r} decides who sees a record, so leave it out of the write")


def _path(key: str) -> list[str]:
    return plain_path(key).split(".")


def _refusal(message: str) -> Refusal:
    return Refusal("write_denied", f"{message}.")
