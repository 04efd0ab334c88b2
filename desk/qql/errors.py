"""What is said about a wrong query: where, what was expected, and a right example to copy."""

from collections.abc import Iterable, Sequence

from desk.errors import DeskError

_FUSED = (
    "WITH a AS (QUERY 'timeout' USING dense LIMIT 30), b AS (QUERY 'timeout' USING sparse LIMIT 30)"
    " QUERY FUSION RRF FROM docs PREFETCH (a, b) LIMIT 5"
)
_SEARCH = "QUERY 'timeout' FROM docs"
_PLACE = "{lat: 48.9, lon: 2.3}"

# By the last keyword before the mistake that is listed here.
_EXAMPLES = {
    "QUERY": f"{_SEARCH} WHERE year >= 2024 LIMIT 5",
    "STRING": r"QUERY 'it''s in C:\\logs' FROM docs",
    "USING": f"{_SEARCH} USING sparse LIMIT 5",
    "HYBRID": "QUERY HYBRID 'timeout' FUSION DBSF FROM docs LIMIT 5",
    "AS PREFETCH FUSION": _FUSED,
    "PARAMS": f"{_SEARCH} USING HYBRID PARAMS (rrf_k = 60, rrf_weights = [2, 1])",
    "LIMIT OFFSET THRESHOLD": f"{_SEARCH} SCORE THRESHOLD 0.5 LIMIT 5 OFFSET 5",
    "GROUP": f"{_SEARCH} GROUP BY source SIZE 2 LIMIT 5",
    "INCLUDE EXCLUDE PAYLOAD": f"{_SEARCH} WITH PAYLOAD INCLUDE (text, source)",
    "VECTOR": "QUERY VECTOR [0.1, 0.2, 0.3] FROM docs USING dense",
    "MMR": "QUERY MMR 'timeout' DIVERSITY 0.5 CANDIDATES 50 FROM docs LIMIT 5",
    "POINTS": "QUERY POINTS (1, 'a7') FROM docs",
    "RECOMMEND": "QUERY RECOMMEND POSITIVE (1, 2) NEGATIVE (3) STRATEGY best_score FROM docs",
    "DISCOVER CONTEXT": "QUERY DISCOVER TARGET 'pets' CONTEXT (POSITIVE 'cat' NEGATIVE POINT 2)"
    " FROM docs",
    "RELEVANCE": "QUERY RELEVANCE FEEDBACK TARGET 'pets' FEEDBACK ((POINT 1, 0.9))"
    " STRATEGY NAIVE (a = 1, b = 1, c = 1) FROM docs",
    "ORDER": "QUERY ORDER BY year DESC FROM docs LIMIT 5",
    "SAMPLE": "QUERY SAMPLE RANDOM FROM docs LIMIT 5",
    "RERANK": "QUERY CROSS RERANK 'timeout' MODEL 'ms-marco-minilm' FROM docs"
    " PREFETCH (QUERY 'timeout' LIMIT 30) LIMIT 5",
    "FORMULA BOOST": f"{_SEARCH} BOOST (score + 0.1 * LN(1 + views)) DEFAULTS (views = 0)",
    "CASE THEN ELSE": f"{_SEARCH} BOOST (CASE WHEN level = 'error' THEN score * 2 ELSE score END)",
    "DATETIME DATETIME_KEY DECAY": f"{_SEARCH} BOOST (score + EXP_DECAY(DATETIME_KEY('day'),"
    " TARGET = DATETIME('2026-01-31'), SCALE = 86400))",
    "GEO_DISTANCE": f"{_SEARCH} BOOST (score / (1 + GEO_DISTANCE(48.9, 2.3, location)))",
    "WHERE": "COUNT FROM docs WHERE level = 'error' AND (year > 2020 OR \"unit price\" IS NULL)",
    "ID": "SCROLL FROM docs WHERE id IN (1, 'a7') OR row_id > 100 LIMIT 10",
    "IN ANY": "COUNT FROM docs WHERE level IN ('warning', 'error')",
    "BETWEEN": "COUNT FROM docs WHERE year BETWEEN 2020 AND 2024",
    "MATCH": "COUNT FROM docs WHERE text MATCH PHRASE 'disk full'",
    "NESTED": "COUNT FROM docs WHERE NESTED('reviews', stars > 4 AND lang = 'fr')",
    "GEO_BBOX": f"COUNT FROM docs WHERE spot GEO_BBOX {{top_left: {_PLACE},"
    " bottom_right: {lat: 48.8, lon: 2.4}}",
    "GEO_RADIUS": f"COUNT FROM docs WHERE spot GEO_RADIUS {{center: {_PLACE}, radius: 500}}",
    "GEO_POLYGON": f"COUNT FROM docs WHERE spot GEO_POLYGON {{exterior: [{_PLACE},"
    " {lat: 48, lon: 2}, {lat: 48, lon: 3}]}",
    "SELECT": "SELECT * FROM docs WHERE id = 42",
    "SCROLL": "SCROLL FROM docs WHERE level = 'error' LIMIT 10",
    "COUNT": "COUNT FROM docs WHERE level = 'error'",
    "FACET": "FACET level FROM docs WHERE year = 2024 LIMIT 10",
    "SHOW": "SHOW COLLECTION docs",
    "UPSERT": "UPSERT INTO notes VALUES {id: 1, text: 'Call the bank', year: 2024}",
    "UPDATE": "UPDATE notes SET PAYLOAD = {done: true} WHERE id = 1",
    "DELETE": "DELETE FROM notes WHERE id = 1",
    "CLEAR": "CLEAR PAYLOAD FROM notes WHERE id = 1",
    "CREATE ALTER": "CREATE COLLECTION notes",
    "DROP": "DROP COLLECTION notes",
}
EXAMPLES = {topic: example for topics, example in _EXAMPLES.items() for topic in topics.split()}


class Invalid(Exception):
    """A mistake found while building a node. The parser adds the place and the example."""

    def __init__(
        self, problem: str, *, topic: str = "", offset: int | None = None, code: str = "bad_query"
    ) -> None:
        super().__init__(problem)
        self.problem, self.topic, self.offset, self.code = problem, topic, offset, code


def too_large(problem: str, offset: int | None = None) -> Invalid:
    return Invalid(problem, offset=offset, code="query_too_large")


def one_of(choices: Iterable[str]) -> str:
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last


def located(mistake: Invalid, text: str, keywords: Sequence[tuple[int, str]]) -> DeskError:
    """The error for a mistake in `text`, whose `keywords` so far are (offset, keyword)."""
    offset = mistake.offset or 0
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    message = f"Line {line}, column {column}: {mistake.problem}."
    if mistake.code == "bad_query":
        topics = [
            mistake.topic,
            *(word for at, word in reversed(keywords) if at <= offset),
            "QUERY",
        ]
        message += " Example: " + next(EXAMPLES[topic] for topic in topics if topic in EXAMPLES)
    return DeskError(mistake.code, message)
