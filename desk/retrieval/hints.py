"""Notes for an empty result that a slip in a field's name or value may have caused."""

from collections.abc import Iterator
from difflib import get_close_matches

from desk.library.payloads import flatten, from_stored, payload_keys
from desk.qql import ast, to_qql
from desk.retrieval.candidates import Candidates
from desk.retrieval.lowering import OWN_COLUMNS
from desk.retrieval.matching import deny_key
from desk.retrieval.values import as_time, plain_path

_MOST_CONDITIONS = 8

_Condition = ast.Compare | ast.Between | ast.In | ast.MatchText
_Values = dict[str, dict[object, None]]


def hints(visible: Candidates, statement: ast.Statement) -> Iterator[str]:
    """They are drawn from visible records only, and suggest what a sample of those holds."""
    conditions = list(_on_fields(getattr(statement, "filter", None)))[:_MOST_CONDITIONS]
    fields = [*(part.field for part in conditions), *_arranged_by(statement)]
    if not fields or not visible.scope():
        return
    values = _sampled(visible)
    for field in fields:
        yield from _other_name(field, values, visible)
    for part in conditions:
        if isinstance(part, ast.Compare) and part.op == "=":
            yield from _other_value(part, list(values.get(plain_path(part.field), ())))


def _on_fields(condition: ast.Filter | None) -> Iterator[_Condition]:
    match condition:
        case ast.And(operands) | ast.Or(operands):
            for operand in operands:
                yield from _on_fields(operand)
        case ast.HasId(ids):
            yield ast.In("id", ids)
        case ast.Compare() | ast.Between() | ast.In() | ast.MatchText():
            if condition.field != "text":
                yield condition


def _arranged_by(statement: ast.Statement) -> list[str]:
    match statement:
        case ast.Facet(field) | ast.Query(ast.OrderBy(field)) | ast.Query(group=ast.GroupBy(field)):
            return [field]
    return []


def _sampled(visible: Candidates) -> _Values:
    sample = visible.among(visible.snapshot.sample(visible.collection, visible.policy))
    values: _Values = {}
    for record in visible.store.each(sorted(sample)):
        for key, stored in flatten(record.payload):
            values.setdefault(key, {})[from_stored(stored)] = None
    return values


def _other_name(field: str, values: _Values, visible: Candidates) -> Iterator[str]:
    renamed = payload_keys([field])[field]
    if renamed != field and renamed in values:
        yield f"A table's column {field!r} is the field {renamed}, since desk uses that name."
    elif not _is_held(field, values, visible):
        by_case = {key.lower(): key for key in values}
        close = get_close_matches(field.lower(), by_case, 1)
        advice = f"Did you mean {by_case[close[0]]!r}?" if close else "SHOW COLLECTION lists them."
        yield f"No record has the field {field!r}. {advice}"


def _is_held(field: str, values: _Values, visible: Candidates) -> bool:
    if field in OWN_COLUMNS or plain_path(field) in values:
        return True
    return bool(visible.narrowed(ast.Not(ast.IsEmpty(field))).all())


def _other_value(condition: ast.Compare, seen: list[object]) -> Iterator[str]:
    field, wanted = condition.field, condition.value
    for value in () if wanted in seen else seen:
        if not isinstance(value, str | int | float):
            continue
        meant = f"Did you mean {to_qql(ast.Compare(field, '=', value))}?"
        if deny_key(value) == deny_key(wanted):
            yield f"Values match exactly, in case and type. {meant}"
        elif field == "source" and str(value).endswith(f"/{wanted}"):
            yield f"A source is a whole path. {meant}"
        elif as_time(wanted) and str(value).startswith(f"{wanted}T"):
            day = ast.Between(field, wanted, f"{wanted}T23:59:59.999")
            yield f"These values have a time of day. Did you mean {to_qql(day)}?"
        else:
            continue
        return
