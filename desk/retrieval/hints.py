"""Notes for an empty result that a slip in its filter may have caused."""

from collections.abc import Iterator
from difflib import get_close_matches

from desk.library.payloads import flatten, from_stored
from desk.qql import ast, to_qql
from desk.retrieval.candidates import Candidates
from desk.retrieval.lowering import OWN_COLUMNS
from desk.retrieval.matching import deny_key
from desk.retrieval.values import plain_path

_MOST_CONDITIONS = 8


def hints(visible: Candidates, condition: ast.Filter | None) -> Iterator[str]:
    """They are drawn from visible records only, and suggest what a sample of those holds."""
    conditions = list(_on_fields(condition))[:_MOST_CONDITIONS]
    if not conditions or not visible.scope():
        return
    sample = visible.among(visible.snapshot.sample(visible.collection, visible.policy))
    values: dict[str, dict[object, None]] = {}
    for record in visible.store.each(sorted(sample)):
        for key, stored in flatten(record.payload):
            values.setdefault(key, {})[from_stored(stored)] = None
    for part in conditions:
        if (seen := values.get(plain_path(part.field))) is not None:
            yield from _other_spelling(part, list(seen))
        elif not visible.narrowed(ast.Not(ast.IsEmpty(part.field))).all():
            by_case = {key.lower(): key for key in values}
            close = get_close_matches(part.field.lower(), by_case, 1)
            advice = (
                f"Did you mean {by_case[close[0]]!r}?" if close else "SHOW COLLECTION lists them."
            )
            yield f"No record has the field {part.field!r}. {advice}"


def _on_fields(
    condition: ast.Filter | None,
) -> Iterator[ast.Compare | ast.Between | ast.In | ast.MatchText]:
    match condition:
        case ast.And(operands) | ast.Or(operands):
            for operand in operands:
                yield from _on_fields(operand)
        case ast.Compare() | ast.Between() | ast.In() | ast.MatchText():
            if condition.field not in OWN_COLUMNS:
                yield condition


def _other_spelling(condition: ast.Filter, seen: list[object]) -> Iterator[str]:
    if isinstance(condition, ast.Compare) and condition.op == "=" and condition.value not in seen:
        for value in seen:
            if isinstance(value, str | int | float) and deny_key(value) == deny_key(
                condition.value
            ):
                meant = to_qql(ast.Compare(condition.field, "=", value))
                yield f"Values match exactly, in case and type. Did you mean {meant}?"
                return
