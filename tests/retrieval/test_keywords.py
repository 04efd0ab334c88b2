import pytest

from desk.qql import quote

FRENCH = (
    "Les naufragés ont abordé sur l'Île mystérieuse pendant la nuit. Une somme importante était "
    "réservée au premier matelot qui signalerait la terre, et les chevaux furent débarqués."
)
ENGLISH = (
    "The engineers were running the pumps all night, because the water kept rising in the hold "
    "and nobody on board knew where it was coming from."
)


def sparse(text, rest=""):
    return f"QUERY {quote(text)} FROM docs USING sparse {rest}"


@pytest.mark.parametrize(
    ("query", "exact", "decoy"),
    [
        ("h52.1 - myopia", "Coded as H52.1 myopia today", "myopia: 1 h52"),
        ("y+(y+25)", "We solve y+(y+25) = 41 here", "25 y or y"),
        ("1.0.21", "Upgraded to 1.0.21 at noon", "21 0 1"),
        ("sys_timeout_err", "raised sys_timeout_err again today", "err timeout sys"),
        ("l'île", "Sur l’ile déserte", "Sur l'eau"),
        ('terms:x AND "(', "terms x and more", "nothing"),
        ("机器学习的应用", "我们研究机器学习。", "学校的习题和机场的器材"),
        ("猫", "我的猫很可爱", "我的狗"),
        ("서울", "서울에서 만나요", "부산에서 만나요"),
        ("WHO report", "A WHO report on malaria", "A report"),
        ("to be or not to be", "To be, or not to be, he asked", "or be"),
        ("car insurance", "car insurance rates", "insurance"),
    ],
)
def test_no_text_is_syntax_and_the_exact_token_comes_first(rig, query, exact, decoy):
    rig.put({"decoy": decoy, "exact": exact, "other": "unrelated filler"}, embed=False)
    assert rig.ids(sparse(query))[0] == "exact"


@pytest.mark.parametrize("query", ["", "?!", "  ", "\u0301", "x" * 5_000])
def test_a_query_without_known_words_finds_nothing(rig, query):
    rig.put({1: "some words"}, embed=False)
    assert rig.ids(sparse(query)) == []


def test_each_document_is_stemmed_in_its_own_language(rig):
    rig.add("fr.txt", FRENCH)
    rig.add("en.txt", ENGLISH)
    for query in ("cheval", "ILES", "reserver", "réservé", "mysterieuses", "signaler"):
        assert rig.texts(sparse(query)) == [FRENCH], query
    for query in ("engineer", "runs", "pumping"):
        assert rig.texts(sparse(query)) == [ENGLISH], query


def test_the_small_words_of_a_question_find_nothing_by_themselves(rig):
    rig.add("fr.txt", FRENCH)
    rig.add("en.txt", ENGLISH)
    assert rig.ids(sparse("Where was the narwhal?")) == []
    assert rig.ids(sparse("Qu'est-ce que le narval a dans la gueule ?")) == []


def test_neighbouring_words_break_a_tie(rig):
    rig.put({1: "white sail grey whale", 2: "grey sail white whale"}, embed=False)
    assert rig.ids(sparse("the white whale")) == [2, 1]


def test_one_foreign_record_does_not_make_a_common_word_rare(rig):
    rig.add("fr.txt", FRENCH.replace("chevaux", "engineers"))
    for number in range(8):
        rig.add(f"en{number}.txt", ENGLISH + " The engineers slept." * (number == 5))
    assert rig.run(sparse("engineers")).rows[0].payload["source"].endswith("en5.txt")


def test_a_tenant_with_one_match_gets_it(rig):
    crowd = {n: {"text": "invoice invoice overdue", "tenant": "a"} for n in range(1_000)}
    rig.put(
        crowd | {"mine": {"text": "one invoice among many other words", "tenant": "b"}}, embed=False
    )
    assert rig.ids(sparse("invoice", "LIMIT 3"), "tenant = 'b'") == ["mine"]
    assert rig.ids(sparse("invoice", "WHERE tenant = 'b' LIMIT 3")) == ["mine"]


def test_equal_scores_come_in_document_order_whatever_was_added_first(rig):
    for name in ("b", "a"):
        rig.add(f"{name}.jsonl", [{"text": "disk full"}] * 60)
        rig.run(sparse("disk"))
    rows = rig.run(sparse("disk", "LIMIT 3 OFFSET 58")).rows
    places = [(row.payload["source"][-7], row.payload["place"]) for row in rows]
    assert places == [("a", "line 59"), ("a", "line 60"), ("b", "line 1")]


def test_scores_do_not_depend_on_hidden_or_deleted_records(rig):
    def record(text, tenant="a"):
        return {"text": text, "tenant": tenant}

    rig.put({1: record("red fox"), 2: record("red hen in a pen"), 3: record("owl")}, embed=False)
    before = rig.scores(sparse("red fox"), "tenant = 'a'")
    rig.put({4: record("fox fox", "b"), 5: record("a fox with a very long red tail")}, embed=False)
    assert rig.scores(sparse("red fox"), "tenant = 'a'") != before
    rig.put({5: record("a fox with a very long red tail", "b")}, embed=False)
    assert rig.scores(sparse("red fox"), "tenant = 'a'") == before
