"""The one place that writes sources and records. Callers hold a write transaction."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from desk.database import LISTED
from desk.library.content import Document, Passage
from desk.library.payloads import flatten, to_json

TEXT_BYTES = 16
"""How much of a record's digest comes from its text; the rest comes from its audience."""
_ROWS_AT_ONCE = 10_000


class NewRecord(NamedTuple):
    id: str
    digest: bytes
    passage: Passage
    namespace: str | None = None

    def columns(self) -> tuple[Any, ...]:
        """Its row of `records`, from `id` on."""
        text, place, language, fields = self.passage
        described = (language, len(text), place, to_json(fields), text)
        return (self.id, self.namespace, self.digest, *described)


def digest_of(content: bytes) -> bytes:
    return blake2b(content, digest_size=TEXT_BYTES).digest()


def audience_of(*deciding: str) -> bytes:
    """Records that a policy can tell apart share no vector, which would betray a hidden text."""
    return digest_of(to_json(deciding).encode())[:8]


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute
        self._many = connection.executemany

    def partition_fields(self) -> list[str]:
        return list(json.loads(self._sql("SELECT partition_fields FROM state").fetchone()[0]))

    def take_numbers(self, count: int) -> range:
        """The next `count` numbers of the change counter."""
        [(last,)] = self._sql("UPDATE state SET change = change + ? RETURNING change", (count,))
        return range(last - count + 1, last + 1)

    def add_source(self, collection: str, file: int | None, path: str, name: str, kind: str) -> int:
        [(number,)] = self._sql(
            "INSERT INTO sources VALUES (NULL, ?, ?, ?, ?, ?, '', '{}', 0, 0) RETURNING number",
            (collection, file, path, name, kind),
        )
        return int(number)

    def set_documents(self, file: int, documents: Sequence[Document]) -> None:
        """Makes a file's sources be `documents`."""
        [(collection, path)] = self._sql(
            "SELECT collection, path FROM files WHERE number = ?", (file,)
        )
        held = self._sql("SELECT name, kind, number FROM sources WHERE file = ?", (file,))
        stale = {(name, kind): number for name, kind, number in held}
        for document in documents:
            name = f"{path}#{document.sheet}" if document.sheet else path
            source = stale.pop((name, document.kind), None)
            self.fill(
                source or self.add_source(collection, file, path, name, document.kind), document
            )
        for source in stale.values():
            self.drop_source(source)

    def fill(self, source: int, document: Document) -> None:
        """Replaces a source's records, keeping those at its start that are as they were."""
        [(collection, name, fields)] = self._sql(
            "SELECT s.collection, s.name, f.fields FROM sources s JOIN files f ON f.number = s.file"
            " WHERE s.number = ?",
            (source,),
        )
        audience = audience_of(collection, fields)
        origin = f"{collection}\0{name}"
        records = _identified(origin, audience, document.passages, json.loads(fields))
        kept, stale = self._compare(source, records)
        self.insert(collection, source, records[kept:])
        self._hand_on_vectors(stale, audience)
        self.remove(stale)
        languages = Counter(passage.language for passage in document.passages)
        self._sql(
            "UPDATE sources SET language = ?, columns = ? WHERE number = ?",
            (languages.most_common(1)[0][0], to_json(document.columns), source),
        )
        if document.untyped:
            self._sql("REPLACE INTO untyped_tables VALUES (?, ?)", (source, document.untyped))

    def insert(self, collection: str, source: int, records: Sequence[NewRecord]) -> range:
        numbers = self.take_numbers(len(records))
        for start in range(0, len(records), _ROWS_AT_ONCE):
            batch = list(zip(numbers[start:], records[start : start + _ROWS_AT_ONCE], strict=False))
            self._many(
                "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((number, collection, source, *record.columns()) for number, record in batch),
            )
            self._many(
                "INSERT OR IGNORE INTO fields VALUES (?, ?, ?)",
                (
                    (key, value, number)
                    for number, record in batch
                    for key, value in flatten(record.passage.fields)
                ),
            )
        self._count(source, len(records), sum(len(record.passage.text) for record in records))
        return numbers

    def remove(self, numbers: Sequence[int]) -> None:
        if not numbers:
            return
        chosen, listed = f"FROM records WHERE number IN {LISTED}", (to_json(list(numbers)),)
        sizes = f"SELECT source, count(*), sum(characters) {chosen} GROUP BY +source"
        for source, records, characters in self._sql(sizes, listed).fetchall():
            self._count(source, -records, -characters)
        self._sql(f"INSERT OR IGNORE INTO released SELECT digest {chosen}", listed)
        self._sql(f"DELETE FROM fields WHERE record IN {LISTED}", listed)
        self._sql(f"DELETE {chosen}", listed)
        removals = zip(self.take_numbers(len(numbers)), numbers, strict=True)
        self._many("INSERT INTO removals VALUES (?, ?)", removals)

    def drop_source(self, source: int) -> None:
        held = self._sql("SELECT number FROM records WHERE source = ?", (source,))
        self.remove([number for (number,) in held])
        gone = self._sql("DELETE FROM sources WHERE number = ? RETURNING path, name", (source,))
        self._many("INSERT OR IGNORE INTO former_sources VALUES (?, ?)", gone.fetchall())

    def drop_file(self, file: int) -> None:
        for (source,) in self._sql("SELECT number FROM sources WHERE file = ?", (file,)).fetchall():
            self.drop_source(source)
        self._sql("DELETE FROM files WHERE number = ?", (file,))

    def add_vectors(self, embedder: str, vectors: Mapping[bytes, bytes]) -> None:
        """Keeps vectors by digest, except those whose records went while they were being made."""
        self._many(
            "INSERT OR IGNORE INTO vectors SELECT ?1, ?2, ?3, ?4"
            " WHERE EXISTS (SELECT 1 FROM records WHERE digest = ?3)",
            (
                (number, embedder, *item)
                for number, item in zip(
                    self.take_numbers(len(vectors)), vectors.items(), strict=True
                )
            ),
        )

    def sweep(self) -> None:
        """Deletes the vectors of texts that no record holds any more."""
        self._sql(
            "DELETE FROM vectors WHERE digest IN (SELECT digest FROM released"
            " WHERE NOT EXISTS (SELECT 1 FROM records WHERE records.digest = released.digest))"
        )
        self._sql("DELETE FROM released WHERE true")

    def _hand_on_vectors(self, numbers: Sequence[int], audience: bytes) -> None:
        """A file whose `--set` fields change keeps its vectors."""
        for embedder, digest, vector in self._sql(
            "SELECT embedder, digest, vector FROM records JOIN vectors USING (digest)"
            f" WHERE records.number IN {LISTED} AND substr(digest, {TEXT_BYTES + 1}) != ?",
            (to_json(list(numbers)), audience),
        ).fetchall():
            self.add_vectors(embedder, {digest[:TEXT_BYTES] + audience: vector})

    def _compare(self, source: int, records: Sequence[NewRecord]) -> tuple[int, list[int]]:
        """How many of `records` are stored already, and the numbers of the records after them."""
        kept, stale = 0, list[int]()
        for stored in self._sql(
            "SELECT number, id, digest, place, language, fields FROM records"
            " WHERE source = ? ORDER BY number",
            (source,),
        ):
            if not stale and kept < len(records):
                public, digest, (_, place, language, fields), _ = records[kept]
                if stored[1:] == (public, digest, place, language, to_json(fields)):
                    kept += 1
                    continue
            stale.append(stored[0])
        return kept, stale

    def _count(self, source: int, records: int, characters: int) -> None:
        self._sql(
            "UPDATE sources SET records = records + ?, characters = characters + ?"
            " WHERE number = ?",
            (records, characters, source),
        )


def _identified(
    origin: str, audience: bytes, passages: Iterable[Passage], given: dict[str, Any]
) -> list[NewRecord]:
    """Ids come from the origin, the text and its repeats, so that no other record can move one."""
    prefix = digest_of(origin.encode())
    repeats: Counter[bytes] = Counter()
    records = []
    for passage in passages:
        digest = digest_of(passage.text.encode())
        repeats[digest] += 1
        public = digest_of(b"%b%b%d" % (prefix, digest, repeats[digest]))[:8].hex()
        if given:
            passage = passage._replace(fields=_overridden(passage.fields, given))
        records.append(NewRecord(public, digest + audience, passage))
    return records


def _overridden(fields: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """`--set` wins, also where a file spells the same dotted key through nested objects."""
    claimed = {key for key, _ in flatten(given)} | given.keys()
    return {
        key: value
        for key, value in fields.items()
        if key in given
        or (key not in claimed and not isinstance(value, dict | list))
        or claimed.isdisjoint(inner for inner, _ in flatten({key: value}))
    } | given
