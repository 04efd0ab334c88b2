import re

import pytest

from desk.agent.evidence import Evidence, Output, UnsupportedError
from desk.agent.passages import Passage
from desk.agent.provenance import Provenance
from desk.agent.results import Computed

TEXTS = [
    "On the 13th of April, 1867, the Verbena was struck. She carried 1,250 tons of coal.",
    "A sum of seven thousand dollars was set apart for whoever saw the monster.",
    "The login service failed because its certificate had expired. Nobody watched the renewal job.",
    "Team Kestrel restarted the service at 09:59, on host web-7.",
]


def evidence_of(texts):
    evidence = Evidence()
    evidence.shown = [Passage(text, "a.txt", f"line {n}") for n, text in enumerate(texts, 1)]

    def find(pattern, match_case):
        flags = 0 if match_case else re.IGNORECASE
        return next((p for p in evidence.shown if re.search(pattern, p.text, flags)), None)

    return evidence, find


@pytest.mark.parametrize(
    ("question", "answer", "places"),
    [
        ("Which ship was struck?", "the Verbena", [1]),
        (
            "Which Cunard ship was struck?",
            "The Cunard ship that was struck was the Verbena [1].",
            [1],
        ),
        ("What was the reward?", "$7,000", [2]),
        ("What was the reward?", "Seven thousand dollars", [2]),
        ("When was the ship struck?", "1867-04-13", [1]),
        ("How much coal?", "1250 tons", [1]),
        ("Quelle est la somme promise ?", "La somme est de sept mille dollars.", [2]),
        ("Quand le navire a-t-il été heurté ?", "Le 13 avril 1867", [1]),
        ("Why did logins fail?", "An expired certificate", [3]),
        (
            "Why, and who fixed it?",
            "Its certificate expired. Afterwards, Team Kestrel acted.",
            [3, 4],
        ),
        ("Was the login service restarted?", "Yes", [3, 4]),
    ],
)
def test_a_right_answer_passes_however_it_is_put(question, answer, places):
    evidence, find = evidence_of(TEXTS)
    citations = evidence.check(question, answer, find).citations
    assert {citation.place for citation in citations} <= {f"line {n}" for n in places}
    assert all(citation.quote in TEXTS[int(citation.place[5:]) - 1] for citation in citations)
    assert citations


@pytest.mark.parametrize(
    "answer",
    [
        "Scotia",
        "scotia",
        "Scotia was the ship that was struck.",
        "The Verbena, formerly the Scotia",
        "The Verbena, in May 1867",
        "two thousand dollars",
        "1,251 tons",
        "a narwhal with an ivory tusk",
    ],
)
def test_what_the_text_lacks_is_refused(answer):
    evidence, find = evidence_of(TEXTS)
    with pytest.raises(UnsupportedError):
        evidence.check("Which ship was struck?", answer, find)


def test_an_answer_in_english_may_rest_on_french_text():
    evidence, find = evidence_of(
        ["Le capitaine lui montra les ruines de la Thalassie, sous la mer."]
    )
    assert evidence.check("What land is shown?", "The sunken land of Thalassia", find).citations


def test_chinese_answers_are_checked_by_their_characters():
    evidence, find = evidence_of(["会议在上海举行。"])
    assert evidence.check("会议在哪里？", "上海", find).citations
    with pytest.raises(UnsupportedError):
        evidence.check("会议在哪里？", "北京", find)


def is_computed(code, value):
    output = Output(value, Provenance().follow(code).final, Computed(code, ["a.csv"]))
    try:
        return bool(Evidence().check_value("How many are open?", output, lambda *_: None).computed)
    except UnsupportedError:
        return False


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("FINAL(sum(1 for r in tables['a'] if r['s'] == 3))", "1"),
        ("FINAL(sum(1 for r in tables['a'] if r['s'] == 3))", "3"),
        ("n = 0\nfor r in tables['a']:\n    if r['x']:\n        n += 1\nFINAL(n)", "1"),
        ("c = Counter()\nfor r in tables['a']: c[r['k']] += 1\nFINAL(max(c, key=c.get))", "E1"),
        ("def f():\n    return len(context)\nx = f()\nFINAL_VAR('x')", "9"),
        ("FINAL(f'{len(context) / 100:.2f} pages')", "100.00 pages"),
        ("FINAL('yes' if 'x' in context else 'no')", "yes"),
        ("FINAL(llm_map('Spam?', context.split(), labels=['a', 'b']).count('a'))", "4"),
    ],
)
def test_a_value_that_came_from_the_library_is_computed(code, value):
    assert is_computed(code, value)


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("x = 42; FINAL(x)", "42"),
        ("len(context); FINAL(6 * 7)", "42"),
        ("FINAL(42 if context else 0)", "42"),
        ("FINAL(len(context) * 0 + 42)", "42"),
        ("FINAL(context[:0] + 'Farragut')", "Farragut"),
        ("if context:\n    FINAL('sabotage')", "sabotage"),
        ("x = len(context)\nx = 42\nFINAL(x)", "42"),
        ("FINAL(llm_query(context))", "Farragut"),
    ],
)
def test_a_value_that_the_model_wrote_is_not(code, value):
    assert not is_computed(code, value)
