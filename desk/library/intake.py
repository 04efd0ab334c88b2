"""Brings a collection in line with the disk. Each file goes in whole or not at all."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database

from desk.database import transaction
from desk.library.content import NEEDS_OCR, Document, Locked, Unreadable
from desk.library.disk import Found, cannot_open, is_out_of_reach, is_under, walk
from desk.library.partitions import retype
from desk.library.payloads import to_json
from desk.library.reports import Remark, Report
from desk.library.roots import AT_OR_UNDER, Roots, at_or_under
from desk.library.store import Store, digest_of
from desk.library.worker import Reader
from desk.progress import Progress

Password = str | Callable[[str], str | None] | None
"""A password, or a function that is asked for one, given the path, until it gives none."""

_COMMIT_SECONDS = 1.0


class _Known(NamedTuple):
    number: int
    fields: str
    device: str
    stamp: str
    digest: str
    skipped: str | None
    notes: str


@dataclass
class _Outcome:
    found: Found
    fields: str
    digest: str = ""
    skipped: str | None = None
    documents: list[Document] | None = field(default_factory=list)
    """None leaves the stored records as they are."""


class Intake:
    def __init__(
        self, db: Database, collection: str, password: Password, progress: Progress, report: Report
    ) -> None:
        self._db = db
        self._store = Store(db.conn)
        self._collection = collection
        self._password = password
        self._progress = progress
        self._report = report
        self._roots = Roots(db.conn, collection)
        self._partition_fields = self._store.partition_fields()
        self._reader = Reader()

    def follow(self, paths: Sequence[str] | None = None) -> None:
        """Follows `paths`, trying skipped files again; without any, every root."""
        tops = self._roots.included if paths is None else paths
        away = [
            root for root in self._roots.unmounted() if any(is_under(root, top) for top in tops)
        ]
        found = {one.path: one for top in tops for one in walk(top, self._roots.excluded)}
        known = {path: file for top in tops for path, file in self._known_under(top).items()}
        changed = []
        for path, one in found.items():
            if self._is_current(one, known.get(path), retry=paths is not None):
                self._report.unchanged += not known[path].skipped
            else:
                changed.append(one)
        with closing(self._reader):
            self._take_in(changed, known)
        self._drop_missing({path: known[path] for path in known.keys() - found.keys()}, away)

    def _known_under(self, top: str) -> dict[str, _Known]:
        rows = self._db.execute(
            f"SELECT path, {', '.join(_Known._fields)} FROM files"
            f" WHERE +collection = :collection AND {AT_OR_UNDER}",
            at_or_under(top, collection=self._collection),
        )
        return {path: _Known(*rest) for path, *rest in rows}

    def _is_current(self, found: Found, known: _Known | None, *, retry: bool) -> bool:
        if not known or not found.stamp or (retry and _may_read_better(known)):
            return False
        now = (found.stamp, found.device, self._roots.fields_of(found.path))
        return now == (known.stamp, known.device, known.fields)

    def _take_in(self, changed: list[Found], known: dict[str, _Known]) -> None:
        """Reads outside any transaction, so that other writers wait only for the storing."""
        batch = []
        done, total = 0, sum(found.size + 1 for found in changed)
        started = time.monotonic()
        for found in changed:
            self._progress("Reading", done, total)
            batch.append(self._read(found, known.get(found.path)))
            done += found.size + 1
            if done == total or time.monotonic() - started > _COMMIT_SECONDS:
                self._commit(batch, known)
                batch, started = [], time.monotonic()
        if changed:
            self._progress("Reading", total, total)

    def _read(self, found: Found, known: _Known | None) -> _Outcome:
        from desk.library.readers import check_readable

        outcome = _Outcome(found, self._roots.fields_of(found.path))
        held = known if known and known.digest and known.fields == outcome.fields else None
        try:
            if found.problem:
                raise Unreadable(found.problem)
            check_readable(found.path, found.size)
            data = Path(found.path).read_bytes()
            outcome.digest = digest_of(data).hex()
            if held and held.digest == outcome.digest and not _may_read_better(held):
                outcome.documents = None
            else:
                outcome.documents = self._unlock_and_read(found.path, data)
        except Unreadable as error:
            outcome.skipped = str(error)
            if held and held.digest == outcome.digest and not held.skipped:
                outcome.skipped, outcome.documents = None, None
        except OSError as error:
            # This may pass, so what was read before stays, and the next sync tries again.
            outcome.found, outcome.skipped = found._replace(stamp=""), cannot_open(error)
            if held:
                outcome.digest, outcome.documents = held.digest, None
        return outcome

    def _unlock_and_read(self, path: str, data: bytes) -> list[Document]:
        password = self._password if isinstance(self._password, str) else None
        while True:
            try:
                return self._reader.read(path, data, password or "", self._partition_fields)
            except Locked:
                if not (callable(self._password) and (password := self._password(path))):
                    raise

    def _commit(self, batch: list[_Outcome], known: dict[str, _Known]) -> None:
        with transaction(self._db):
            files = [self._write(outcome, known.get(outcome.found.path)) for outcome in batch]
            # The policy may have changed while these were being read.
            if (fields := self._store.partition_fields()) != self._partition_fields:
                retype(self._db.conn, {*fields, *self._partition_fields}, files)
                self._partition_fields = fields

    def _write(self, outcome: _Outcome, known: _Known | None) -> int:
        found, documents = outcome.found, outcome.documents
        notes = [note for document in documents or [] for note in document.notes]
        [(file,)] = self._db.execute(
            "INSERT INTO files VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, coalesce(?8, '[]'))"
            " ON CONFLICT (path, collection) DO UPDATE SET fields = ?3, device = ?4, stamp = ?5,"
            " digest = ?6, skipped = ?7, notes = coalesce(?8, notes) RETURNING number",
            (self._collection, found.path, outcome.fields, found.device, found.stamp,
             outcome.digest, outcome.skipped, None if documents is None else to_json(notes)),
        )  # fmt: skip
        if documents is not None:
            self._store.set_documents(file, documents)
        self._report.notes += [Remark(found.path, note) for note in notes]
        was_in = known is not None and not known.skipped
        if outcome.skipped:
            self._report.skipped.append(Remark(found.path, outcome.skipped))
        elif known and was_in and (known.digest, known.fields) == (outcome.digest, outcome.fields):
            self._report.unchanged += 1
        else:
            self._report.added += 1
            self._report.updated += was_in
        return int(file)

    def _drop_missing(self, missing: dict[str, _Known], away: list[str]) -> None:
        kept = "not there now, so its documents are kept: mount it, or take it out with desk rm"
        self._report.notes += [Remark(root, kept) for root in away]
        gone = []
        for path, file in sorted(missing.items()):
            if any(is_under(path, root) for root in away):
                continue
            if is_out_of_reach(path, file.device):
                self._report.notes.append(Remark(path, kept))
            else:
                gone.append(file)
        if gone:
            with transaction(self._db):
                for file in gone:
                    self._store.drop_file(file.number)
            self._report.removed += sum(not file.skipped for file in gone)


def _may_read_better(known: _Known) -> bool:
    """A password or the OCR extra may have come since."""
    return bool(known.skipped) or NEEDS_OCR in known.notes
