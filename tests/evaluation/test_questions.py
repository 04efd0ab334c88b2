import json

import pytest

from desk import DeskError
from desk.evaluation.questions import read_questions


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "questions.jsonl").write_bytes(text.encode(encoding))
        return read_questions(tmp_path / "questions.jsonl")

    return read_text


@pytest.mark.parametrize(
    ("expected", "answer", "right"),
    [
        ("595", "There are 595 entries.", True),
        ("595", "5950", False),
        ("595", "1,595", False),
        ("595", "-595", False),
        ("595", "595.5", False),
        ("595", "0.595", False),
        (2000, "2,000", True),
        ("2,000", "2\u202f000 lignes", True),
        ("2000", "2000.0", True),
        ("12.50", "It costs $12.5", True),
        (0, "0", True),
        ("E1", "('E1', 836)", True),
        ("E1", "E10", False),
        ("29", "2015-07-29", False),
        ("2015-07-29", "On 2015-07-29, by far.", True),
        ("183.62.140.253", "183.62.140.253.", True),
        ("183.62.140.25", "183.62.140.253", False),
        ("10.0.0.0", "10.0.0", False),
        ("nova.api", "nova.api.server", False),
        ("Élodie  Marsh", "It was ELODIE\nMARSH's.", True),
        ("Ada Marsh.", "Ada Marsh", True),
        ("Ada", "Canada", False),
        ("C++", "In C++.", True),
        ("北京", "首都是北京市", True),
        (["seven thousand", 7000], "$7,000", True),
        ("Ada", None, False),
        (None, None, True),
        (None, "Ada", False),
    ],
)
def test_an_answer_is_matched_as_a_whole_value(read, expected, answer, right):
    (question,) = read(json.dumps({"question": "?", "answer": expected}))
    assert question.is_right(answer) is right


def test_a_needle_must_match_right_and_not_wrong(read):
    needle = {"question": "?", "right": r"Thalassié\S*", "wrong": "atlanti(s|de)"}
    (question,) = read(json.dumps(needle))
    assert question.is_right("La THALASSIE")
    assert not question.is_right("La Thalassie, l'ancienne Atlantide")


def test_a_file_as_windows_saves_it_reads_the_same(read):
    clean = read('{"id": "a", "question": "Où ?", "answer": "Gand"}\n')
    saved = '\r\n{"ID": "a", "Question": "Où ?", "Answer": "Gand"}\r\n\r\n'
    assert read(saved, "utf-8-sig") == read(saved, "utf-16") == clean


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("question,answer", "bad JSON"),
        ('["Who?", "Ada"]', "not a JSON object"),
        ('{"answer": "Ada"}', 'no "question"'),
        ('{"question": "Who?", "anwser": "Ada"}', 'no "answer"'),
        ('{"question": "Who?", "answer": ""}', '"answer" must be'),
        ('{"question": "Who?", "answer": true}', '"answer" must be'),
        ('{"question": "Who?", "right": "("}', "not a regular expression"),
        ('{"id": 1, "question": "Who?", "answer": null}', "used twice"),
        pytest.param("[" * 100_000, "recursion", id="deep"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(read, line, cause):
    with pytest.raises(DeskError, match=f"line 2: .*{cause}"):
        read('{"question": "Who?", "answer": "Ada"}\n' + line)


def test_an_empty_file_is_refused(read):
    with pytest.raises(DeskError, match="is empty"):
        read("\n")


def test_the_public_question_files_are_read(shared_data):
    needles = read_questions(shared_data / "needles-fr.jsonl")
    assert [needle.right is None for needle in needles].count(True) == 4
    assert all(question.file for question in read_questions(shared_data / "counts.jsonl"))
