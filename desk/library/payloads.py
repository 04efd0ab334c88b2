"""How a payload is kept: its JSON, its rows in the `fields` table, and the way back."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from desk.errors import DeskError

OWN_KEYS = ("id", "score", "text", "source", "place")
TRUE, FALSE, NULL = b"true", b"false", b"null"
"""BLOBs, so that they equal no number and no text, and sort after both."""

_TAKEN = re.compile(f"(row_)*({'|'.join(OWN_KEYS)})")

Stored = str | int | float | bytes

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


def to_stored(value: str | float | bool | None) -> Stored:
    """A scalar as `fields.value` holds it."""
    if value is None:
        return NULL
    if isinstance(value, bool):
        return TRUE if value else FALSE
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return str(value)
    return value


def from_stored(value: Stored) -> Any:
    return json.loads(value) if isinstance(value, bytes) else value


def flatten(fields: Mapping[str, Any]) -> Iterator[tuple[str, Stored]]:
    """The rows of the `fields` table for one record.

    >>> list(flatten({"user": {"tags": ["a", "b"]}, "paid": True}))
    [('user.tags', 'a'), ('user.tags', 'b'), ('paid', b'true')]
    """
    for key, value in fields.items():
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, dict):
            yield from flatten({f"{key}.{inner}": item for inner, item in value.items()})
        elif isinstance(value, list):
            for item in value:
                yield from flatten({key: item})
        else:
            yield key, to_stored(value)


def payload_keys(names: Iterable[str]) -> dict[str, str]:
    """The payload key of each column: its name, unless desk uses that name itself.

    >>> payload_keys(["id", "row_id", "price"])
    {'id': 'row_id', 'row_id': 'row_row_id', 'price': 'price'}
    """
    return {name: f"row_{name}" if _TAKEN.fullmatch(name) else name for name in names}


def column_name(key: str) -> str:
    """The name that `payload_keys` made `key` from."""
    return key.removeprefix("row_") if _TAKEN.fullmatch(key) else key


def check_plain(what: str, value: Any) -> None:
    try:
        to_json(value).encode()
    except (TypeError, ValueError) as error:
        raise DeskError("bad_payload", f"{what} is not plain JSON: {error}.") from error


def decides(key: str, partition_fields: Iterable[str]) -> bool:
    """Whether a column is one of the fields, or the object that holds one."""
    return any(
        field == key or field.startswith((f"{key}.", f"{key}[")) for field in partition_fields
    )


def payload(text: str, path: str, place: str, fields: str) -> dict[str, Any]:
    """A record's payload, from `records.text`, `sources.path`, `records.place` and `.fields`."""
    return {"text": text, "source": path, "place": place, **json.loads(fields)}


def table_row(columns: Mapping[str, str], fields: Mapping[str, Any]) -> dict[str, Any]:
    """A row under the file's own names and in its order, from `sources.columns` and a payload.

    >>> table_row({"row_id": "id", "city": "city"}, {"row_id": 7, "city": "Oslo", "tenant": "a"})
    {'id': 7, 'city': 'Oslo'}
    """
    return {columns[key]: value for key, value in fields.items() if key in columns}
