import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from desk.library.chunking import LONGEST, chunks
from desk.library.content import Unreadable
from tests.library.samples import placed, read

SENTENCE = "Mr. Holm rowed to the buoy, and Dr. A. Lind counted the terns that flew past. "


@given(
    st.lists(
        st.sampled_from(["word ", "x" * 400, ". ", "\n", "\n\n", "End. A", "。"]), max_size=200
    )
)
def test_chunks_tile_their_text(pieces):
    text = "".join(pieces)
    assert "".join(chunks(text)) == text
    assert all(0 < len(chunk) <= LONGEST for chunk in chunks(text))


def test_hard_wrapped_prose_is_cut_after_sentences_not_titles_or_lines():
    assert {chunk.split()[-1] for chunk in chunks(textwrap.fill(SENTENCE * 80))} == {"past."}


def test_a_paragraph_end_beats_a_nearer_sentence_end():
    assert all(chunk.endswith("\n\n") for chunk in chunks((SENTENCE * 10 + "\n\n") * 5))


def test_chinese_is_cut_after_sentences():
    assert {chunk[-1] for chunk in chunks("今天的天气很好，我们去海边散步。" * 200)} == {"。"}


def test_places_give_the_lines():
    lines = [f"Entry {number} is on the shelf." for number in range(1, 200)]
    for passage in read("a.txt", "\n".join(lines)).passages:
        first, last = map(int, passage.place.removeprefix("lines ").split("-"))
        assert passage.text.splitlines() == lines[first - 1 : last]


def test_markdown_is_placed_by_heading_and_a_comment_in_code_is_none():
    text = "# Boats\n\nTwo.\n\n```\n# not a heading\n```\n## Oars\nFour.\n"
    document = read("a.md", text)
    assert [place for place, _ in placed(document)] == ["Boats, lines 1-7", "Oars, lines 8-9"]
    assert "".join(passage.text for passage in document.passages) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_common_encodings_and_line_ends(encoding):
    text = "L'été dernier, nous étions à la mer.\nLe café coûtait 3 €.\n"
    [passage] = read("a.txt", text.replace("\n", "\r\n").encode(encoding)).passages
    assert (passage.text, passage.language) == (text, "fr")


def test_binary_data_is_not_text():
    with pytest.raises(Unreadable, match="binary"):
        read("a.txt", bytes(range(256)) * 20)


def test_a_one_line_json_file_of_a_megabyte_is_chunked():
    text = json.dumps({f"key{number}": "café " * 4 for number in range(20_000)})
    passages = read("a.json", text).passages
    assert max(len(passage.text) for passage in passages) <= LONGEST
    assert json.loads("".join(passage.text for passage in passages)) == json.loads(text)
    assert "café" in passages[0].text
