"""Generates requests of every kind. They name hidden ids, words, fields and files on purpose."""

from desk.qql import quote
from tests.gateway.worlds import COLLECTIONS, ENGLISH, FRENCH, SECRET

_FIELDS = [
    "tenant",
    "team",
    "level",
    "amount",
    "day",
    "status",
    "tags",
    "when",
    "merger",
    "user.age",
]
_VALUES = ["'globex'", "'acme'", "'secret'", "'open'", "'zebra'", "'lots'", "1", "2.5", "true"]


class Requests:
    """Each request is (the name of an Access method, its arguments, the narrowing to open with)."""

    def __init__(self, random, ids, paths):
        self._pick = random.choice
        self._random = random
        self._ids = [*ids, "0123456789abcdef", 99]
        self._paths = [*paths, "/nowhere.txt", "qql:docs", "qql:notes", "file6.csv"]

    def read(self):
        roll = self._random.random()
        narrowing = self._narrowing() if self._maybe(0.06) else {}
        if roll < 0.15:
            return *self._view(), narrowing
        statement = self._query() if roll < 0.7 else self._listing()
        if self._maybe(0.03):
            statement = statement[: self._random.randrange(len(statement))]
        return "query", [("EXPLAIN " if self._maybe(0.06) else "") + statement], narrowing

    def write(self):
        collection, id = self._collection(), self._random.randint(1, 12)
        where = self._pick([f"id = {id}", f"id = {self._id()}", self._filter()])
        given = self._pick(
            ["", ", team: 'red', level: 'public'", ", level: 'public'", ", tenant: 'globex'"]
        )
        upsert = f"UPSERT INTO {collection} VALUES {{id: {id}, text: {self._words()}{given}}}"
        field = self._pick(["status", "tenant", "level"])
        statements = [
            *[upsert] * 5,
            f"UPDATE {collection} SET PAYLOAD = {{{field}: 'x'}} WHERE {where}",
            f"DELETE FROM {collection} WHERE {where}",
            f"DELETE PAYLOAD {field} FROM {collection} WHERE {where}",
            f"CLEAR PAYLOAD FROM {collection} WHERE {where}",
            f"{self._pick(['CREATE', 'DROP'])} COLLECTION {collection}",
        ]
        return "query", [self._pick(statements)], {}

    def _view(self):
        path = self._pick(self._paths)
        pattern = self._pick(
            [r"\w+ zebra", "tenant: g.*", r"\bile\b", "error", "^team", "(", "e r"]
        )
        return self._pick(
            [
                ("sources", []),
                ("collections", []),
                ("fingerprint", []),
                ("document", [path]),
                ("table", [path]),
                ("columns", [path]),
                ("record_at", [path, self._pick([0, 40, 200, 1500])]),
                ("around", [self._collection(), self._pick(self._ids), 1, 2]),
                ("grep", [pattern, 5]),
                ("grep", [pattern, 5, False, path]),
            ]
        )

    def _narrowing(self):
        path = self._pick(self._paths)
        return self._pick(
            [
                {"within": [path]},
                {"within": [path.rpartition("/")[0] + self._pick(["", "/*.csv"])]},
                {"collection": self._collection()},
                {"where": self._filter()},
            ]
        )

    def _listing(self):
        collection = self._collection()
        after = f" AFTER {self._id()}" if self._maybe(0.3) else ""
        return self._pick(
            [
                *[f"SCROLL FROM {collection}{self._where()}{after} LIMIT {self._limit()}"] * 2,
                *[f"COUNT FROM {collection}{self._where()}"] * 2,
                *[f"FACET {self._pick([*_FIELDS, 'source'])} FROM {collection}{self._where()}"] * 2,
                f"SELECT * FROM {collection} WHERE id IN ({self._id()}, {self._id()})",
                self._pick(["SHOW COLLECTIONS", f"SHOW COLLECTION {collection}"]),
            ]
        )

    def _query(self):
        collection = self._collection()
        if self._maybe(0.3):
            return self._staged(collection)
        search, using = self._search()
        boost = f" BOOST ({self._formula()})" if self._maybe(0.06) else ""
        return f"QUERY {search} FROM {collection}{using}{self._clauses()}{boost}"

    def _staged(self, collection):
        first, second = (self._prefetch() for _ in range(2))
        nested = f"QUERY FUSION RRF PREFETCH (a, b){self._where()} LIMIT {self._limit()}"
        last = self._pick(
            [
                "FUSION RRF",
                "FUSION DBSF",
                f"FORMULA {self._formula()}",
                f"CROSS RERANK TEXT {self._words()} MODEL 'any'",
                self._words(),
            ]
        )
        changed = self._pick([f"WHERE {self._filter()}", f"LOOKUP FROM {self._collection()}"])
        stages = self._pick(["a, b", "c", "c, a", f"a {changed}"])
        return (
            f"WITH a AS ({first}), b AS ({second}), c AS ({nested}) "
            f"QUERY {last} FROM {collection} PREFETCH ({stages}){self._clauses()}"
        )

    def _prefetch(self):
        search, using = self._search(ranked=True)
        origin = f" FROM {self._collection()}" if self._maybe(0.05) else ""
        return f"QUERY {search}{origin}{using}{self._where()} LIMIT {self._limit()}"

    def _search(self, ranked=False):
        pair = f"POSITIVE POINT {self._id()} NEGATIVE {self._words()}"
        strategy = self._pick(["average_vector", "best_score", "sum_scores"])
        searches = [
            *[(self._words(), " USING sparse")] * 5,
            *[(self._words(), " USING dense")] * 3,
            *[(self._words(), "")] * 3,
            (f"NEAREST POINT {self._id()}", " USING dense"),
            (f"RECOMMEND POSITIVE ({self._id()}) STRATEGY {strategy}", " USING dense"),
            (
                self._pick(
                    [f"CONTEXT ({pair})", f"DISCOVER TARGET {self._words()} CONTEXT ({pair})"]
                ),
                "",
            ),
            (f"MMR {self._words()} DIVERSITY 0.5 CANDIDATES 12", " USING dense"),
        ]
        unranked = [
            (f"POINTS ({self._id()}, {self._id()}, {self._id()})", ""),
            (f"ORDER BY {self._pick(_FIELDS)} {self._pick(['ASC', 'DESC'])}", ""),
            ("SAMPLE RANDOM", ""),
        ]
        return self._pick(searches if ranked else searches + unranked)

    def _clauses(self):
        lookup = self._pick(["", "", f" LOOKUP FROM {self._collection()}"])
        optional = [
            (0.06, " SCORE THRESHOLD 0.3"),
            (0.1, f" GROUP BY {self._pick(_FIELDS)} SIZE {self._limit()}{lookup}"),
            (0.06, " WITH PAYLOAD INCLUDE (status, merger)"),
            (0.04, " WITH VECTOR true"),
            (0.8, f" LIMIT {self._limit()}"),
            (0.1, f" OFFSET {self._pick([1, 3, 30])}"),
        ]
        return self._where() + "".join(text for chance, text in optional if self._maybe(chance))

    def _formula(self):
        return self._pick(
            [
                f"CASE WHEN {self._filter()} THEN score * 2 ELSE score END",
                f"score + {self._pick(['amount', 'merger', 'user.age'])}",
                "score * 3",
            ]
        )

    def _where(self):
        return f" WHERE {self._filter()}" if self._maybe(0.35) else ""

    def _filter(self):
        if self._maybe(0.3):
            shape = self._pick(["{} OR {}", "({}) AND ({})", "NOT ({} OR {})"])
            return shape.format(self._filter(), self._filter())
        field, value = self._pick(_FIELDS), self._pick(_VALUES)
        return self._pick(
            [
                f"{field} = {value}",
                f"{field} != {value}",
                f"{field} {self._pick(['IN', 'NOT IN'])} ('open', 'globex', 'red')",
                f"{field} {self._pick(['>', '<='])} {self._pick(['2', quote('2024-03-01')])}",
                f"{field} BETWEEN 1 AND 1000",
                f"{field} IS {self._pick(['NULL', 'NOT NULL', 'EMPTY', 'NOT EMPTY'])}",
                f"text MATCH {self._pick(['', 'PHRASE '])}{self._words(1)}",
                f"source = {quote(self._pick(self._paths))}",
                f"id = {self._id()}",
                "HAS_VECTOR dense",
            ]
        )

    def _words(self, most=3):
        count = self._random.randint(1, most)
        return quote(" ".join(self._random.choices(ENGLISH + FRENCH + SECRET, k=count)))

    def _id(self):
        id = self._pick(self._ids)
        return quote(id) if isinstance(id, str) else id

    def _collection(self):
        return "docs" if self._maybe(0.75) else self._pick([*COLLECTIONS, "nothing"])

    def _limit(self):
        return self._pick([1, 3, 3, 10, 1000])

    def _maybe(self, chance):
        return self._random.random() < chance
