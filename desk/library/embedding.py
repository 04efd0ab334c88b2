"""Embeds the texts that have no vector yet, keeping each batch so that it can resume."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlite_utils import Database

from desk.database import LISTED, transaction
from desk.library.payloads import to_json
from desk.library.store import TEXT_BYTES, Store
from desk.progress import Progress

if TYPE_CHECKING:
    from desk.inference import Embedder

_BATCH = 64
HAS_VECTOR = "EXISTS (SELECT 1 FROM vectors v WHERE v.digest = records.digest AND v.embedder = ?)"
_AMONG = f"number IN {LISTED}"


def embed_missing(
    db: Database, embedder: "Embedder", progress: Progress, records: Sequence[int] | None
) -> int:
    """The number of texts embedded."""
    among, chosen = ("true", []) if records is None else (_AMONG, [to_json(list(records))])
    pending = db.execute(
        f"SELECT min(number) FROM records WHERE {among} AND NOT {HAS_VECTOR}"
        " GROUP BY digest ORDER BY 1",
        [*chosen, embedder.identity],
    )
    numbers = [number for (number,) in pending]
    embedded = 0
    for start in range(0, len(numbers), _BATCH):
        progress("Embedding", start, len(numbers))
        embedded += _embed_batch(db, embedder, numbers[start : start + _BATCH])
    if numbers:
        progress("Embedding", len(numbers), len(numbers))
    return embedded


def _embed_batch(db: Database, embedder: "Embedder", numbers: list[int]) -> int:
    # Another process may have embedded or removed some of these meanwhile.
    texts = dict(
        db.execute(
            f"SELECT digest, text FROM records WHERE {_AMONG} AND NOT {HAS_VECTOR}",
            [to_json(numbers), embedder.identity],
        ).fetchall()
    )
    vectors = {text: _made_before(db, embedder.identity, digest) for digest, text in texts.items()}
    if new := [text for text, vector in vectors.items() if not vector]:
        vectors.update(
            zip(new, (row.tobytes() for row in embedder.embed_documents(new)), strict=True)
        )
    with transaction(db):
        by_digest = {digest: vectors[text] for digest, text in texts.items()}
        Store(db.conn).add_vectors(embedder.identity, by_digest)
    return len(new)


def _made_before(db: Database, embedder: str, digest: bytes) -> bytes:
    """The vector of the same text in another audience, if it has one."""
    text = digest[:TEXT_BYTES]
    found = db.execute(
        "SELECT vector FROM vectors WHERE digest BETWEEN ? AND ? AND embedder = ? LIMIT 1",
        [text, text.ljust(len(digest), b"\xff"), embedder],
    ).fetchone()
    return bytes(found[0]) if found else b""
