"""Lowers one condition on one field to SQL that selects `record` numbers."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from desk.library.payloads import NULL, Stored, to_stored
from desk.qql.ast import Between, Compare, In, IsNull, MatchText, Scalar
from desk.retrieval.values import as_time, is_number, plain_path

# A number in this range, compared with a date, is a Unix time: from 1973 to the year 5138.
_UNIX_TIMES = (1e8, 1e11)
_MOST_PARAMETERS = 10_000


class Sql(NamedTuple):
    text: str
    parameters: tuple[object, ...] = ()

    def where(self, condition: "Sql") -> "Sql":
        text = f"SELECT record, value FROM ({self.text}) WHERE {condition.text}"
        return Sql(text, self.parameters + condition.parameters)


OWN_COLUMNS = {
    "id": "SELECT number AS record, id AS value FROM records",
    "text": "SELECT number AS record, +text AS value FROM records",
    "place": "SELECT number AS record, +place AS value FROM records",
    "source": "SELECT r.number AS record, s.path AS value FROM records r "
    "JOIN sources s ON s.number = r.source",
}
_FIELDS = "SELECT record, value FROM fields WHERE "


def values_of(field: str, own_columns: dict[str, str] = OWN_COLUMNS) -> Sql:
    """A row (record, value) for each value of the field, nulls included."""
    if field in own_columns:
        return Sql(own_columns[field])
    if plain_path(field) != field:
        return Sql(_FIELDS + "key IN (?, ?)", (field, plain_path(field)))
    return Sql(_FIELDS + "key = ?", (field,))


def values_below(field: str) -> Sql:
    """The same for everything inside the objects at this field."""
    return Sql(_FIELDS + "key > ? AND key < ?", (f"{plain_path(field)}.", f"{plain_path(field)}/"))


NOT_NULL = Sql("value != ?", (NULL,))


def tests(condition: Compare | Between | In | IsNull | MatchText) -> list[Sql]:
    """Tests of `value`, one of which must hold. Each can be served by a range of the index."""
    match condition:
        case Compare(op="="):
            return [Sql("value = ?", (to_stored(condition.value),))]
        case Compare():
            return _ranges([(condition.op, condition.value)])
        case Between():
            return _ranges([(">=", condition.low), ("<=", condition.high)])
        case In():
            return one_of([to_stored(value) for value in condition.values])
        case IsNull():
            return [Sql("value = ?", (NULL,))]
        case MatchText():
            return [Sql("has_words(value, ?, ?)", (condition.text, condition.phrase))]


def one_of(stored: list[Stored]) -> list[Sql]:
    parts = (stored[at : at + _MOST_PARAMETERS] for at in range(0, len(stored), _MOST_PARAMETERS))
    return [Sql(f"value IN ({', '.join('?' * len(part))})", tuple(part)) for part in parts]


def _ranges(bounds: list[tuple[str, Scalar]]) -> list[Sql]:
    """SQLite sorts numbers, then texts, then BLOBs; a range stays within its bounds' type."""
    found = []
    times = [(op, time) for op, bound in bounds if (time := _as_bound_time(bound))]
    if len(times) == len(bounds):
        found.append(_time_range(times))
    if all(is_number(bound) for _, bound in bounds):
        found.append(_range([(op, _storable(bound)) for op, bound in bounds], None, ""))
    elif not found and all(isinstance(bound, str) for _, bound in bounds):
        found.append(_range(list(bounds), "", b""))
    return found


def _range(bounds: list[tuple[str, object]], floor: object, ceiling: object) -> Sql:
    # One bound a side: given two, SQLite may scan from the looser one.
    if floor is not None and not any(op.startswith(">") for op, _ in bounds):
        bounds = [*bounds, (">=", floor)]
    if not any(op.startswith("<") for op, _ in bounds):
        bounds = [*bounds, ("<", ceiling)]
    return Sql(" AND ".join(f"value {op} ?" for op, _ in bounds), tuple(b for _, b in bounds))


def _time_range(bounds: list[tuple[str, datetime]]) -> Sql:
    """The index finds the days, with room for any zone; julianday then compares the instants."""
    days: list[tuple[str, object]] = [
        (op, _day(time, -1 if op.startswith(">") else 2)) for op, time in bounds
    ]
    rough = _range(days, "0", ":")
    exact = " AND ".join(f"julianday(value) {op} julianday(?)" for op, _ in bounds)
    return Sql(
        f"{rough.text} AND value LIKE '____-__-__%' AND {exact}",
        rough.parameters + tuple(time.isoformat() for _, time in bounds),
    )


def _day(time: datetime, later: int) -> str:
    try:
        return (time + timedelta(days=later)).date().isoformat()
    except OverflowError:
        return "0" if later < 0 else ":"


def _as_bound_time(bound: Scalar) -> datetime | None:
    if isinstance(bound, int | float) and _UNIX_TIMES[0] <= bound < _UNIX_TIMES[1]:
        return datetime.fromtimestamp(bound, UTC)
    return as_time(bound)


def _storable(number: Scalar) -> object:
    return float(number) if isinstance(to_stored(number), str) else number
