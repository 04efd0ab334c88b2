"""The library as one caller sees it: sources, documents and tables made of visible records only."""

import hashlib
import json
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import PurePath
from typing import Any

from desk.database import LISTED
from desk.errors import DeskError
from desk.gateway.columns import Column, describe
from desk.gateway.folding import Folded
from desk.library.payloads import table_row
from desk.library.schema import SEPARATORS
from desk.qql import ast
from desk.retrieval import Retriever, Row
from desk.retrieval.store import Store, listed

_NAMES_IN_A_HINT = 5
_MAX_KEPT_CHARACTERS = 100_000_000
_HIDDEN = (0, 0, "")
_CONTENT = "id, fields, iif(namespace IS NULL, '', text)"  # A file's ids stand for its texts.


@dataclass(frozen=True)
class Source:
    source: str
    collection: str
    kind: str
    """prose, table or log."""
    records: int
    characters: int
    """The length of its document."""
    language: str


@dataclass(frozen=True)
class _Stored:
    source: Source
    number: int


class View:
    """Right for one state of the library, so it keeps what it has worked out."""

    def __init__(
        self,
        store: Store,
        retriever: Retriever,
        permitted: Sequence[str],
        visible: ast.Filter | None,
    ) -> None:
        self._store = store
        self._sql = store.connection.execute
        self._retriever = retriever
        self._permitted = permitted
        self._visible = visible
        self._selections: dict[str, frozenset[int]] = {}
        self._numbers: dict[int, list[int]] = {}
        self._starts: dict[int, list[int]] = {}
        self._folded: dict[str, Folded] = {}
        self._kept_characters = 0
        self._columns: dict[str, list[Column]] = {}

    @cached_property
    def collections(self) -> list[str]:
        return list(filter(self.shows, self._permitted))

    def shows(self, collection: str) -> bool:
        """Under a filter, a collection exists only if it has a visible record."""
        if collection not in self._permitted:
            return False
        return self._visible is None or bool(self._selected(collection))

    @cached_property
    def sources(self) -> list[Source]:
        return [stored.source for stored in self._by_name.values()]

    def document(self, name: str) -> str:
        stored = self._find(name)
        texts = self._read("text", stored)
        return SEPARATORS[stored.source.kind].join([text for (text,) in texts])

    def folded(self, name: str) -> Folded:
        if name in self._folded:
            return self._folded[name]
        folded = Folded(self.document(name))
        if self._kept_characters + len(folded.text) <= _MAX_KEPT_CHARACTERS:
            self._kept_characters += len(folded.text)
            self._folded[name] = folded
        return folded

    def table(self, name: str) -> list[dict[str, Any]]:
        stored = self._find(name)
        if stored.source.kind == "prose":
            raise DeskError("not_a_table", f"{name} is prose, not a table. Read it as a document.")
        query = "SELECT columns FROM sources WHERE number = ?"
        columns = json.loads(self._sql(query, (stored.number,)).fetchone()[0])
        records = list(self._read("text, fields", stored))
        # One call parses them all several times faster than a call for each.
        parsed = json.loads(f"[{','.join([fields for _, fields in records])}]")
        return [
            table_row(columns, {"text": text, **fields})
            for (text, _), fields in zip(records, parsed, strict=True)
        ]

    def columns(self, name: str) -> list[Column]:
        if name not in self._columns:
            self._columns[name] = describe(self.table(name))
        return self._columns[name]

    def record_at(self, name: str, offset: int) -> Row:
        """The record that holds the character at `offset` of the source's document."""
        stored = self._find(name)
        if not 0 <= offset < stored.source.characters:
            last = stored.source.characters - 1
            raise DeskError("bad_offset", f"Offsets into {name} run from 0 to {last}.")
        numbers = self._record_numbers(stored.number, stored.source.collection)
        if stored.number not in self._starts:
            gap = len(SEPARATORS[stored.source.kind])
            lengths = (length + gap for (length,) in self._read("characters", stored))
            self._starts[stored.number] = list(accumulate(lengths, initial=0))
        index = bisect_right(self._starts[stored.number], offset) - 1
        return self._rows([numbers[index]])[0]

    def around(self, collection: str, id: str | int, before: int, after: int) -> list[Row]:
        """A record with its visible neighbours, in document order."""
        query = """SELECT records.number, source FROM records
            JOIN sources ON sources.number = source WHERE id = ? AND records.collection = ?
            ORDER BY name, records.number"""
        for number, source in self._sql(query, (str(id), collection)).fetchall():
            if self._visible is None or number in self._selected(collection):
                numbers = self._record_numbers(source, collection)
                index = bisect_right(numbers, number) - 1
                return self._rows(numbers[max(0, index - before) : index + after + 1])
        raise DeskError("unknown_id", f"No record of {collection!r} has the id {id!r}.")

    @cached_property
    def fingerprint(self) -> dict[str, str]:
        """For each source, a digest that changes when what it shows does."""
        query = (
            "SELECT sources.number, digest, fields FROM sources JOIN files ON file = files.number"
        )
        whole_files = {} if self._visible else {row[0]: [row[1:]] for row in self._sql(query)}
        digests = {}
        for name, stored in self._by_name.items():
            content = whole_files.get(stored.number) or self._read(_CONTENT, stored)
            digests[name] = hashlib.sha256(repr(list(content)).encode()).hexdigest()[:16]
        return digests

    def full_name(self, name: str) -> str:
        """The source that `name` means: itself, or the only one whose path ends so."""
        return self._find(name).source.source

    def _find(self, name: str) -> _Stored:
        if name in self._by_name:
            return self._by_name[name]
        found = [full for full in self._by_name if full.endswith(f"/{name}")]
        if len(found) == 1:
            return self._by_name[found[0]]
        choices = found or [PurePath(full).name for full in self._by_name]
        hint = f"Sources include: {', '.join(choices[:_NAMES_IN_A_HINT])}." if choices else ""
        problem = "More than one source is" if found else "No source is"
        raise DeskError("unknown_source", f"{problem} named {name!r}. {hint}".strip())

    @cached_property
    def _by_name(self) -> dict[str, _Stored]:
        """A file that is in two collections is listed once, or its text would count twice."""
        query = """SELECT number, name, kind, records, characters, language
            FROM sources WHERE collection = ? AND records > 0"""
        found: dict[str, _Stored] = {}
        for collection in self.collections:
            shown = None if self._visible is None else self._visible_sizes(collection)
            for number, name, kind, *sizes in self._sql(query, (collection,)).fetchall():
                records, characters, language = (
                    sizes if shown is None else shown.get(number, _HIDDEN)
                )
                if records > (found[name].source.records if name in found else 0):
                    characters += len(SEPARATORS[kind]) * (records - 1)
                    source = Source(name, collection, kind, records, characters, language)
                    found[name] = _Stored(source, number)
        return dict(sorted(found.items()))

    def _visible_sizes(self, collection: str) -> dict[int, tuple[int, int, str]]:
        """Records, characters and commonest language of each source, hidden records left out."""
        query = f"""SELECT source, language, count(*), sum(characters) FROM records
            WHERE number IN {LISTED} GROUP BY source, language ORDER BY source, language"""
        languages: dict[int, Counter[str]] = defaultdict(Counter)
        characters: Counter[int] = Counter()
        numbers = listed(self._selected(collection))
        for source, language, count, length in self._sql(query, (numbers,)):
            languages[source][language] = count
            characters[source] += length
        return {
            source: (counts.total(), characters[source], counts.most_common(1)[0][0])
            for source, counts in languages.items()
        }

    def _selected(self, collection: str) -> frozenset[int]:
        if collection not in self._selections:
            self._selections[collection] = self._retriever.select(collection, self._visible)
        return self._selections[collection]

    def _record_numbers(self, source: int, collection: str) -> list[int]:
        """The source's visible records, in document order."""
        if source not in self._numbers:
            query = "SELECT number FROM records WHERE source = ? ORDER BY number"
            numbers = [number for (number,) in self._sql(query, (source,))]
            if self._visible is not None:
                numbers = list(filter(self._selected(collection).__contains__, numbers))
            self._numbers[source] = numbers
        return self._numbers[source]

    def _read(self, columns: str, stored: _Stored) -> Iterable[Any]:
        """Those columns of the source's visible records, in document order."""
        query = f"SELECT {columns} FROM records WHERE {{}} ORDER BY number"
        if self._visible is None:
            return self._sql(query.format("source = ?"), (stored.number,))
        numbers = self._record_numbers(stored.number, stored.source.collection)
        return self._sql(query.format(f"number IN {LISTED}"), (listed(numbers),))

    def _rows(self, numbers: list[int]) -> list[Row]:
        return [Row(record.id, None, record.payload) for record in self._store.each(numbers)]
