"""Reads records and vectors from library.db. A record is named by its number, which is private."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from desk.database import LISTED
from desk.library.payloads import payload
from desk.qql.ast import PointId

if TYPE_CHECKING:
    from desk.inference.native import Floats

VectorBatch = tuple[list[int], "Floats"]
_FEW_TO_SORT = 5_000
_BATCH = 256


@dataclass(frozen=True)
class Record:
    number: int
    id: PointId
    payload: dict[str, Any]
    namespace: str | None
    """None for a record that came from a file."""


def listed(records: Iterable[int]) -> str:
    # In order, they are found on neighbouring pages.
    return json.dumps(sorted(records))


def numbers(connection: sqlite3.Connection, select: str, *parameters: object) -> frozenset[int]:
    """The `record` column of a SELECT. As one JSON text, it is several times faster than rows."""
    sql = f"SELECT json_group_array(record) FROM ({select})"
    return frozenset(json.loads(connection.execute(sql, parameters).fetchone()[0]))


class Store:
    """The library at one change. Use it inside a transaction that sees that change."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        state: tuple[str, int] = connection.execute("SELECT library, change FROM state").fetchone()
        self.library, self.change = state

    def removed_since(self, change: int) -> frozenset[int]:
        return numbers(self.connection, "SELECT record FROM removals WHERE number > ?", change)

    def collection(self, name: str) -> frozenset[int]:
        select = "SELECT number AS record FROM records WHERE collection = ?"
        return numbers(self.connection, select, name)

    def each(self, records: Iterable[int]) -> Iterator[Record]:
        """The records in the order given, read a batch at a time."""
        pending = iter(records)
        while batch := list(islice(pending, _BATCH)):
            yield from map(self._read(batch).__getitem__, batch)

    def _read(self, records: list[int]) -> dict[int, Record]:
        rows = self.connection.execute(
            "SELECT r.number, r.id, r.namespace, r.text, s.path, r.place, r.fields FROM records r "
            f"JOIN sources s ON s.number = r.source WHERE r.number IN {LISTED}",
            [listed(records)],
        )
        return {
            number: Record(number, _public_id(name, namespace), payload(*parts), namespace)
            for number, name, namespace, *parts in rows
        }

    def texts(self, records: Iterable[int]) -> Iterator[tuple[int, str, str]]:
        """The number, language and text of each record."""
        select = f"SELECT number, language, text FROM records WHERE number IN {LISTED}"
        return self.connection.execute(select, [listed(records)])

    def in_languages(self, records: Iterable[int], languages: Iterable[str]) -> frozenset[int]:
        select = (
            "SELECT number AS record FROM records "
            f"WHERE number IN {LISTED} AND language IN {LISTED}"
        )
        return numbers(self.connection, select, listed(records), json.dumps(list(languages)))

    def in_order(self, records: frozenset[int]) -> Iterator[int]:
        """The records in document order: by source, then as they come in it."""
        if len(records) > _FEW_TO_SORT:
            return self._walk_in_order(records)
        rows = self.connection.execute(
            "SELECT r.number FROM records r CROSS JOIN sources s ON s.number = r.source "
            f"WHERE r.number IN {LISTED} ORDER BY s.name, r.number",
            [listed(records)],
        )
        return (number for (number,) in rows.fetchall())

    def _walk_in_order(self, records: frozenset[int]) -> Iterator[int]:
        sources = self.connection.execute("SELECT number FROM sources ORDER BY name").fetchall()
        for (source,) in sources:
            select = "SELECT number AS record FROM records WHERE source = ?"
            yield from sorted(records & numbers(self.connection, select, source))

    def embedded(self, embedder: str, records: frozenset[int]) -> frozenset[int]:
        """Those of the records that have a vector from this model."""
        select = (
            "SELECT r.number AS record FROM records r CROSS JOIN vectors v "
            f"ON v.digest = r.digest AND v.embedder = ? WHERE r.number IN {LISTED}"
        )
        return numbers(self.connection, select, embedder, listed(records))

    def vectors(self, embedder: str, records: Iterable[int]) -> Iterator[VectorBatch]:
        """The numbers and vectors of those records that have one, a batch at a time."""
        import numpy as np

        rows = self.connection.execute(
            "SELECT r.number, v.vector FROM records r CROSS JOIN vectors v "
            f"ON v.digest = r.digest AND v.embedder = ? WHERE r.number IN {LISTED}",
            [embedder, listed(records)],
        )
        while batch := rows.fetchmany(_BATCH):
            matrix = np.frombuffer(b"".join(blob for _, blob in batch), np.float32)
            yield [number for number, _ in batch], matrix.reshape(len(batch), -1)

    def vectors_by_record(self, embedder: str, records: Iterable[int]) -> dict[int, list[float]]:
        batches = self.vectors(embedder, records)
        return {n: v.tolist() for batch in batches for n, v in zip(*batch, strict=True)}


def _public_id(name: str, namespace: str | None) -> PointId:
    """A written id that spells a number is that number."""
    is_number = name.isascii() and name.isdigit() and len(name) <= 20 and name == str(int(name))
    return int(name) if namespace is not None and is_number else name
