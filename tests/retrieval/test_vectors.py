"""Search by meaning, on both engines, against exact search and stock Qdrant local mode."""

import random

import pytest
from qdrant_client import QdrantClient, models

from desk import DeskError
from desk.retrieval import indexes
from tests.retrieval.rig import WordEmbedder

RNG = random.Random(1)
TEXTS = {n: " ".join(f"w{RNG.randrange(40)}" for _ in range(6)) + f" n{n}" for n in range(300)}
VECTORS = {n: WordEmbedder().vector(text).tolist() for n, text in TEXTS.items()}
QUESTION = WordEmbedder().vector("w1 w2").tolist()
PAIR = models.ContextPair(positive=2, negative=3)


@pytest.fixture
def filled(engine_rig):
    engine_rig.put({n: {"text": text, "n": n} for n, text in TEXTS.items()})
    return engine_rig


@pytest.fixture(scope="module")
def oracle():
    client = QdrantClient(":memory:")
    client.create_collection("docs", models.VectorParams(size=64, distance="Cosine"))
    points = [models.PointStruct(id=n, vector=v, payload={"n": n}) for n, v in VECTORS.items()]
    client.upsert("docs", points)
    return client


def recommend(strategy):
    examples = models.RecommendInput(positive=[1, 2], negative=[3], strategy=strategy)
    text = f"RECOMMEND POSITIVE (1, 2) NEGATIVE (3) STRATEGY {strategy}"
    return text, models.RecommendQuery(recommend=examples)


SEARCHES = [
    ("'w1 w2'", QUESTION),
    (f"VECTOR {[2 * value for value in QUESTION]}", QUESTION),
    ("POINT 7", 7),
    *map(recommend, ["average_vector", "best_score", "sum_scores"]),
    (
        "DISCOVER TARGET 'w1 w2' CONTEXT (POSITIVE POINT 2 NEGATIVE POINT 3)",
        models.DiscoverQuery(discover=models.DiscoverInput(target=QUESTION, context=[PAIR])),
    ),
    (
        "MMR 'w1 w2' DIVERSITY 0.6 CANDIDATES 40",
        models.NearestQuery(nearest=QUESTION, mmr=models.Mmr(diversity=0.6, candidates_limit=40)),
    ),
    (
        "RELEVANCE FEEDBACK TARGET POINT 1 FEEDBACK ((POINT 2, 0.9), (POINT 3, 0.2)) "
        "STRATEGY NAIVE (a = 1, b = 0.5, c = 0.2)",
        models.RelevanceFeedbackQuery.model_validate({
            "relevance_feedback": {
                "target": 1,
                "feedback": [{"example": 2, "score": 0.9}, {"example": 3, "score": 0.2}],
                "strategy": {"naive": {"a": 1, "b": 0.5, "c": 0.2}},
            }
        }),
    ),
]  # fmt: skip


def test_every_search_gives_stock_qdrants_hits_at_any_selectivity(filled, oracle):
    for search, stock in SEARCHES:
        for least in (0, 40, 270, 297, 300):
            where = models.Filter(must=[{"key": "n", "range": {"gte": least}}])
            expected = oracle.query_points("docs", stock, query_filter=where, limit=8).points
            clause = f"WHERE n >= {least}" if least else ""
            found = filled.scores(f"QUERY {search} FROM docs USING dense {clause} LIMIT 8")
            assert list(found) == [point.id for point in expected], (search[:30], least)
            assert list(found.values()) == pytest.approx([p.score for p in expected], abs=1e-4)


def test_context_keeps_the_records_on_the_positive_side(filled, oracle):
    stock = oracle.query_points("docs", models.ContextQuery(context=[PAIR]), limit=300).points
    on_that_side = sorted(point.id for point in stock if point.score == 0)
    text = "QUERY CONTEXT (POSITIVE POINT 2 NEGATIVE POINT 3) FROM docs LIMIT 5"
    assert filled.ids(text) == on_that_side[:5]


def test_a_filter_that_leaves_out_all_the_best_hits_still_fills_the_page(filled):
    ranked = filled.ids("QUERY 'w1' FROM docs USING dense PARAMS (exact = true) LIMIT 300")
    where = f"WHERE NOT id IN ({', '.join(map(str, ranked[:140]))})"
    assert filled.ids(f"QUERY 'w1' FROM docs USING dense {where} LIMIT 4") == ranked[140:144]


def test_a_hidden_example_is_an_absent_one(filled):
    def error():
        with pytest.raises(DeskError) as raised:
            filled.run("QUERY RECOMMEND POSITIVE (5) FROM docs", "n > 100")
        return raised.value.args

    hidden = error()
    filled.run("DELETE FROM docs WHERE id = 5")
    assert error() == hidden


def test_examples_can_come_from_another_collection(filled):
    filled.put({"seed": TEXTS[9]}, "other")
    text = "QUERY FUSION RRF FROM docs PREFETCH (QUERY POINT 'seed' LIMIT 3 LOOKUP FROM other)"
    assert filled.ids(text)[0] == 9


def test_the_index_follows_writes_and_restarts(engine_rig):
    rig, query = engine_rig, "QUERY 'pear' FROM docs USING dense"
    rig.put({1: "apple", 2: "pear tree"})
    assert rig.ids(query) == [2, 1]
    rig.put({2: "plum", 3: "pear"})
    rig.run("DELETE FROM docs WHERE id = 1")
    assert rig.ids(query) == [3, 2]
    rig.restart()
    assert rig.ids(query) == [3, 2]


def test_queries_say_how_much_of_their_own_scope_is_embedded(engine_rig):
    rig = engine_rig
    rig.put({1: {"text": "old fox", "tenant": "a"}, 2: {"text": "hen", "tenant": "b"}})
    rig.put({3: {"text": "new fox", "tenant": "b"}}, embed=False)
    assert rig.run("QUERY 'fox' FROM docs", "tenant = 'a'").notes == []
    partly = rig.run("QUERY 'fox' FROM docs", "tenant = 'b'")
    assert [row.id for row in partly.rows] == [3, 2]
    assert "1 of 2 records (50%)" in partly.notes[0]
    assert rig.ids("QUERY 'fox' FROM docs USING dense WHERE id = 3") == []
    with pytest.raises(DeskError, match="no vector yet"):
        rig.run("QUERY POINT 3 FROM docs")
    rig.embed()
    assert rig.run("QUERY 'fox' FROM docs", "tenant = 'b'").notes == []


def test_another_model_never_meets_the_old_vectors(engine_rig):
    rig, query = engine_rig, "QUERY 'pear' FROM docs USING dense"
    rig.put({1: "apple", 2: "pear"})
    rig.run(query)
    rig.models.given = WordEmbedder("other")
    result = rig.run(query)
    assert result.rows == []
    assert "0 of 2" in result.notes[0]
    rig.embed()
    assert rig.scores(query)[2] == pytest.approx(1)


def test_without_an_embedder_hybrid_search_is_keyword_search(rig):
    rig.models.given = None
    rig.put({1: "apple", 2: "pear"}, embed=False)
    result = rig.run("QUERY 'pear' FROM docs")
    assert [row.id for row in result.rows] == [2]
    assert "No embedding model" in result.notes[0]


def test_a_model_does_not_reorder_a_language_that_it_does_not_know(rig):
    sentence = "Le capitaine regardait la mer depuis le pont pendant que les matelots dormaient"
    rig.put({n: f"{sentence} {'baleine ' * (n % 4)}{n}" for n in range(20)})
    by_keyword = rig.ids("QUERY 'la baleine 7' FROM docs USING sparse")
    assert rig.ids("QUERY 'la baleine 7' FROM docs") != by_keyword
    rig.models.given = WordEmbedder(languages=("en",))
    assert rig.ids("QUERY 'la baleine 7' FROM docs") == by_keyword
    assert rig.models.given.queries == []
    rig.put({"en": "The captain was watching the sea from the deck while the sailors were asleep"})
    assert rig.ids("QUERY 'la baleine 7' FROM docs") == by_keyword


def test_a_scope_that_outgrows_local_mode_moves_to_edge(rig, monkeypatch):
    monkeypatch.setattr(indexes, "LOCAL_MODE_POINTS", 2)
    query = "QUERY 'pear' FROM docs USING dense LIMIT 1"
    rig.put({1: "apple", 2: "pear"})
    before = rig.scores(query)
    assert "local mode" in rig.texts(f"EXPLAIN {query}")[0]
    rig.put({3: "plum"})
    assert rig.scores(query) == pytest.approx(before, abs=1e-5)
    assert "Edge" in rig.texts(f"EXPLAIN {query}")[0]


@pytest.mark.parametrize("vector", [[1, 2], [0] * 64])
def test_a_vector_that_cannot_be_compared_is_refused(rig, vector):
    rig.put({1: "apple"})
    with pytest.raises(DeskError) as raised:
        rig.run(f"QUERY VECTOR {vector} FROM docs")
    assert raised.value.code == "bad_vector"
