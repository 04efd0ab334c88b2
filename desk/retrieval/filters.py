"""Evaluates filters: each condition in SQL, and AND, OR and NOT on the sets that come back."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache
from typing import Any, ClassVar

from desk.database import LISTED
from desk.library.payloads import flatten, from_stored
from desk.qql import ast
from desk.qql.tree import conjuncts
from desk.retrieval import lowering
from desk.retrieval.lowering import NOT_NULL, OWN_COLUMNS, Sql
from desk.retrieval.matching import deny_key, has_words, is_within, payload_matches
from desk.retrieval.store import Store, listed, numbers
from desk.retrieval.values import values_at

Records = frozenset[int]
_INDEXED = (ast.Compare, ast.Between, ast.In, ast.IsNull)
FEW = 5_000
"""Up to this many records, looking each one up costs less than a wide scan of the index."""


class Filters(ABC):
    """Selects from the `fields` table of a connection, which must not change meanwhile."""

    own_columns: ClassVar[dict[str, str]] = {}

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._scan = lru_cache(6)(lambda sql: numbers(connection, sql.text, *sql.parameters))

    def matching(self, condition: ast.Filter | None, among: Records) -> Records:
        """Those of the records for which the condition holds."""
        if condition is None or not among:
            return among
        match condition:
            case ast.And():
                for part in self._cheapest_first(conjuncts(condition), among):
                    among = self.matching(part, among)
                return among
            case ast.Or():
                return Records().union(*(self.matching(o, among) for o in condition.operands))
            case ast.Not():
                return among - self.matching(condition.operand, among)
            case ast.Injected():
                return self.matching(condition.filter, among)
        return self._by_values(condition, among)

    def _by_values(self, condition: ast.Filter, among: Records) -> Records:
        match condition:
            case ast.Compare() | ast.Between() | ast.In() | ast.IsNull():
                return self._selected(self._lowered(condition), among)
            case ast.MatchText():
                return self._looked_up(self._lowered(condition)[0], among)
            case ast.IsEmpty(field):
                inside = lowering.values_below(field)
                return among - self._selected([self._values(field).where(NOT_NULL), inside], among)
            case ast.Excludes():
                return self._allowed(condition, among)
            case ast.Nested():
                return self._nested(condition, among)
            case ast.ValuesCount() | ast.GeoBox() | ast.GeoRadius() | ast.GeoPolygon():
                found = self._payloads(among)
                return Records(n for n, payload in found if payload_matches(payload, condition))
        return self._by_record(condition, among)

    @abstractmethod
    def _by_record(self, condition: ast.Filter, among: Records) -> Records:
        """Conditions on a record itself: its id, source or vector."""

    @abstractmethod
    def _payloads(self, among: Records) -> Iterator[tuple[int, dict[str, Any]]]:
        """The number and payload of each record."""

    def _values(self, field: str) -> Sql:
        return lowering.values_of(field, self.own_columns)

    def _lowered(
        self, condition: ast.Compare | ast.Between | ast.In | ast.IsNull | ast.MatchText
    ) -> list[Sql]:
        return [self._values(condition.field).where(test) for test in lowering.tests(condition)]

    def _selected(self, selects: list[Sql], among: Records) -> Records:
        found = [
            self._looked_up(sql, among) if len(among) <= FEW else among & self._scan(sql)
            for sql in selects
        ]
        return found[0] if len(found) == 1 else Records().union(*found)

    def _looked_up(self, sql: Sql, among: Records) -> Records:
        select = (
            "SELECT given.value AS record FROM json_each(?) given "
            f"WHERE EXISTS (SELECT 1 FROM ({sql.text}) WHERE record = given.value)"
        )
        return numbers(self._connection, select, listed(among), *sql.parameters)

    def _cheapest_first(self, parts: tuple[ast.Filter, ...], among: Records) -> list[ast.Filter]:
        def cost(part: ast.Filter) -> int:
            if not isinstance(part, _INDEXED) or part.field in self.own_columns:
                return 3 * FEW
            return sum(map(self._count_up_to_few, self._lowered(part))) if len(among) > FEW else 0

        return sorted(parts, key=cost)

    def _count_up_to_few(self, sql: Sql) -> int:
        count = f"SELECT count(*) FROM ({sql.text} LIMIT {FEW})"
        return int(self._connection.execute(count, sql.parameters).fetchone()[0])

    def _allowed(self, condition: ast.Excludes, among: Records) -> Records:
        values = self._values(condition.field)
        denied_keys = set(map(deny_key, condition.values))
        select, parameters = values.where(NOT_NULL)
        present = self._connection.execute(f"SELECT DISTINCT value FROM ({select})", parameters)
        keys = {value: deny_key(from_stored(value)) for (value,) in present}

        def having(wanted: Callable[[str], bool]) -> Records:
            tests = lowering.one_of([value for value, key in keys.items() if wanted(key)])
            return self._selected([values.where(test) for test in tests], among)

        labelled = having(lambda key: bool(key) and key not in denied_keys)
        return labelled - having(denied_keys.__contains__)

    def _nested(self, condition: ast.Nested, among: Records) -> Records:
        owned = [
            (record, item)
            for record, payload in self._payloads(among)
            for value in values_at(payload, condition.field)
            if isinstance(value, list)
            for item in value
            if isinstance(item, dict)
        ]
        with closing(sqlite3.connect(":memory:")) as connection:
            objects = _ObjectFilters(connection, [item for _, item in owned])
            found = objects.matching(condition.filter, Records(range(len(owned))))
        return Records(owned[index][0] for index in found)


def add_functions(connection: sqlite3.Connection) -> None:
    connection.create_function("has_words", 3, has_words, deterministic=True)


class RecordFilters(Filters):
    """Filters on the library's records. `embedder` gives the identity of the model in use."""

    own_columns = OWN_COLUMNS

    def __init__(self, store: Store, embedder: Callable[[], str]) -> None:
        super().__init__(store.connection)
        self._store = store
        self._embedder = embedder

    def _by_record(self, condition: ast.Filter, among: Records) -> Records:
        match condition:
            case ast.HasId(ids):
                tests = lowering.one_of(list(map(str, ids)))
                return among & Records().union(
                    *(self._scan(self._values("id").where(t)) for t in tests)
                )
            case ast.Within(patterns):
                sources = listed(
                    number
                    for number, path, name in self._connection.execute(
                        "SELECT number, path, name FROM sources"
                    )
                    if name in patterns or any(is_within(path, pattern) for pattern in patterns)
                )
                select = f"SELECT number AS record FROM records WHERE source IN {LISTED}"
                return among & self._scan(Sql(select, (sources,)))
            case ast.HasVector("dense"):
                return self._store.embedded(self._embedder(), among)
        return among  # Every record has the keywords that stand for a sparse vector.

    def _payloads(self, among: Records) -> Iterator[tuple[int, dict[str, Any]]]:
        return ((record.number, record.payload) for record in self._store.each(sorted(among)))


class _ObjectFilters(Filters):
    """Filters inside NESTED: the objects of a list stand in for records, in their own table."""

    def __init__(self, connection: sqlite3.Connection, objects: list[dict[str, Any]]) -> None:
        super().__init__(connection)
        self._objects = objects
        add_functions(connection)
        connection.execute("CREATE TABLE fields (key, value, record INTEGER)")
        connection.executemany(
            "INSERT INTO fields VALUES (?, ?, ?)",
            ((*row, index) for index, item in enumerate(objects) for row in flatten(item)),
        )
        connection.execute("CREATE INDEX by_record ON fields (record, key)")

    def _by_record(self, condition: ast.Filter, among: Records) -> Records:
        if isinstance(condition, ast.HasId):
            return self.matching(ast.In("id", condition.ids), among)
        return Records()

    def _payloads(self, among: Records) -> Iterator[tuple[int, dict[str, Any]]]:
        return ((index, self._objects[index]) for index in among)
