"""What `desk ls` shows: the owner's view of the whole library."""

import json
from dataclasses import dataclass
from typing import Any

from sqlite_utils import Database

from desk.database import transaction
from desk.library.embedding import HAS_VECTOR
from desk.library.reports import Remark

_AS_STORED = ("source", "collection", "kind", "language", "records", "characters")


@dataclass(frozen=True)
class Listed:
    source: str
    collection: str
    kind: str
    language: str
    records: int
    characters: int
    embedded: int
    fields: dict[str, Any]
    columns: list[str]


@dataclass(frozen=True)
class Listing:
    sources: list[Listed]
    records: int
    embedded: int
    skipped: list[Remark]
    notes: list[Remark]


def list_library(db: Database, embedder: str) -> Listing:
    with transaction(db, write=False):
        coverage = f"SELECT source, count(*) FROM records WHERE {HAS_VECTOR} GROUP BY source"
        has_vectors = db.execute("SELECT 1 FROM vectors LIMIT 1").fetchone()
        embedded = dict(db.execute(coverage, [embedder]).fetchall()) if has_vectors else {}
        rows = db.execute(
            "SELECT s.number, coalesce(f.fields, '{}'), s.columns, s.name, s.collection, s.kind,"
            " s.language, s.records, s.characters"
            " FROM sources s LEFT JOIN files f ON f.number = s.file ORDER BY s.collection, s.name"
        )
        sources = [
            Listed(
                **dict(zip(_AS_STORED, stored, strict=True)),
                embedded=embedded.get(number, 0),
                fields=json.loads(fields),
                columns=list(json.loads(columns)),
            )
            for number, fields, columns, *stored in rows
        ]
        skipped = db.execute("SELECT path, skipped FROM files WHERE skipped NOT NULL ORDER BY path")
        notes = db.execute(
            "SELECT f.path, value FROM files f, json_each(notes) ORDER BY f.path, key"
        )
        return Listing(
            sources,
            sum(source.records for source in sources),
            sum(embedded.values()),
            [Remark(*row) for row in skipped],
            [Remark(*row) for row in notes],
        )
