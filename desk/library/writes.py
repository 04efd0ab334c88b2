"""The storage side of QQL's writes: collections, and records that did not come from a file."""

import json
import math
import re
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlite_utils import Database

from desk.database import LISTED, transaction
from desk.errors import DeskError
from desk.library.content import Passage
from desk.library.payloads import check_plain, column_name, payload_keys, to_json
from desk.library.store import NewRecord, Store, audience_of, digest_of

_COLLECTION_NAME = re.compile(r"\w[\w.:-]{0,127}")


@dataclass(frozen=True)
class Written:
    id: str | int
    payload: Mapping[str, Any]
    vector: Sequence[float] | None = None


def check_collection_name(name: str) -> None:
    if not _COLLECTION_NAME.fullmatch(name):
        raise DeskError(
            "bad_collection",
            f"{name!r} cannot name a collection. Use up to 128 letters, digits and underscores.",
        )


class Writes:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._store = Store(db.conn)

    def create_collection(self, name: str) -> bool:
        """False if it was there already."""
        check_collection_name(name)
        with self.writing():
            return (
                self._db.execute("INSERT OR IGNORE INTO collections VALUES (?)", [name]).rowcount
                > 0
            )

    def drop_collection(self, name: str) -> bool:
        """False if there was none."""
        with self.writing():
            if self._db.execute("SELECT 1 FROM files WHERE collection = ?", [name]).fetchone():
                message = f"The collection {name} holds files. Take them out with desk rm first."
                raise DeskError("read_only_record", message)
            sources = self._db.execute("SELECT number FROM sources WHERE collection = ?", [name])
            for (source,) in sources.fetchall():
                self._store.drop_source(source)
            self._db.execute("DELETE FROM roots WHERE collection = ?", [name])
            return self._db.execute("DELETE FROM collections WHERE name = ?", [name]).rowcount > 0

    def upsert(
        self, collection: str, points: Sequence[Written], namespace: str = "", embedder: str = ""
    ) -> list[int]:
        """Replaces the same ids in `namespace` only. Returns the new records' numbers.

        Vectors that come with the points are kept as those of `embedder`.
        """
        records, vectors = {}, {}
        for point in points:
            vector = b"" if point.vector is None else _unit(point.vector)
            record = _record(collection, namespace, str(point.id), point.payload, vector)
            records[record.id] = record
            if vector:
                vectors[record.digest] = vector
        with self.writing():
            self.create_collection(collection)
            replaced = self._db.execute(
                f"SELECT number FROM records WHERE id IN {LISTED}"
                " AND +collection = ? AND namespace = ?",
                [to_json(list(records)), collection, namespace],
            )
            self._store.remove([number for (number,) in replaced])
            numbers = self._insert(collection, list(records.values()))
            self._store.add_vectors(embedder, vectors)
        return numbers

    def update(
        self, numbers: Sequence[int], change: Callable[[dict[str, Any]], Mapping[str, Any]]
    ) -> list[int]:
        """Passes each record's text and fields through `change`. Returns their new numbers."""
        renumbered = []
        with self.writing():
            for row in self._written(numbers):
                number, collection, public, namespace, digest, text, fields = row
                named = {column_name(key): value for key, value in json.loads(fields).items()}
                payload = {"text": text, **named}
                record = _record(collection, namespace, public, change(payload))
                if record.passage.text == text:
                    record = record._replace(digest=digest)
                self._store.remove([number])
                renumbered += self._insert(collection, [record])
        return renumbered

    def delete(self, numbers: Sequence[int]) -> int:
        with self.writing():
            found = [number for number, *_ in self._written(numbers)]
            self._store.remove(found)
        return len(found)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction around several writes, and the reads that they depend on."""
        outermost = not self._db.conn.in_transaction
        with transaction(self._db):
            yield
            self._store.take_numbers(1)
            if outermost:
                self._store.sweep()
                self._db.execute("DELETE FROM sources WHERE file IS NULL AND records = 0")

    def _written(self, numbers: Sequence[int]) -> list[Any]:
        rows = self._db.execute(
            "SELECT number, collection, id, namespace, digest, text, fields FROM records"
            f" WHERE number IN {LISTED} ORDER BY number",
            [to_json(list(numbers))],
        ).fetchall()
        if any(namespace is None for _, _, _, namespace, *_ in rows):
            raise DeskError(
                "read_only_record",
                "Records that came from a file follow that file. Edit it and run desk sync, "
                "or take it out with desk rm.",
            )
        return list(rows)

    def _insert(self, collection: str, records: list[NewRecord]) -> list[int]:
        name = f"qql:{collection}"
        held = self._db.execute("SELECT number, columns FROM sources WHERE name = ?", [name])
        source, known = held.fetchone() or (
            self._store.add_source(collection, None, name, name, "table"),
            '{"text":"text"}',
        )
        columns = json.loads(known) | {
            key: column_name(key) for one in records for key in one.passage.fields
        }
        self._db.execute(
            "UPDATE sources SET columns = ? WHERE number = ?", [to_json(columns), source]
        )
        return list(self._store.insert(collection, source, records))


def _record(
    collection: str, namespace: str, public: str, payload: Mapping[str, Any], vector: bytes = b""
) -> NewRecord:
    from desk.library.languages import language_of

    fields = dict(payload)
    text = fields.pop("text", "")
    if not isinstance(text, str):
        raise DeskError("bad_payload", f"The text of record {public} must be a string.")
    check_plain(f"Record {public!r}", [public, payload])
    keys = payload_keys(fields)
    fields = {keys[name]: value for name, value in fields.items()}
    # A given vector is part of the digest, so that it never passes for the text's own.
    digest = digest_of(text.encode() + (vector and b"\xff" + vector))
    passage = Passage(text, f"id {public}", language_of(text), fields)
    return NewRecord(public, digest + audience_of(collection, "", namespace), passage, namespace)


def _unit(vector: Sequence[float]) -> bytes:
    length = math.hypot(*vector)
    if not 0 < length < math.inf:
        raise DeskError("bad_vector", "A vector needs finite numbers, not all of them zero.")
    return array("f", (value / length for value in vector)).tobytes()
