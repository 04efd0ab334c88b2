import random
import re

import pytest

from desk.gateway import CONTEXT_SEPARATOR
from desk.gateway.folding import Folded
from desk.gateway.pattern import Pattern
from tests.gateway.rig import Rig, error_of

TEXT = (
    "« L’Île d’été… » dit la société, au cœur du café.\nDeux\n  mille\xa0dollars pour l'Abraham-\n"
    "Lincoln [sic].\nмир мир, мирный; 東京都 Bjørn re\u0301sume\u0301 a+b 1867"
)


def found(pattern, text=TEXT, ignore_case=True):
    folded = Folded(text)
    spans = [(a, b) for a, b in Pattern(pattern, ignore_case).spans(folded.data) if a < b]
    return [text[start:end] for start, end in folded.spans(spans)]


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        (r"\bété\b", ["été"]),
        (r"\bcaf\b", []),
        (r"caf\w+", ["café"]),
        (r"caf[éè]", ["café"]),
        (r"\bc[a-zà-ÿ]{3}\b", ["café"]),
        (r"caf\u00e9", ["café"]),
        ("l'ile", ["L’Île"]),
        ("l’abraham", ["l'Abraham"]),
        ("coeur", ["cœur"]),
        ("CŒUR", ["cœur"]),
        ("deux mille dollars", ["Deux\n  mille\xa0dollars"]),
        (re.escape("deux mille"), ["Deux\n  mille"]),
        ("deux[- ]+mille", ["Deux\n  mille"]),
        ("Abraham-Lincoln", ["Abraham-\nLincoln"]),
        (r"^lincoln.*$", ["Lincoln [sic]."]),
        (r"\[(?P<word>\w{,5})\]", ["[sic]"]),
        (r"«[^»]*»", ["« L’Île d’été… »"]),
        (r"\bМИР\b", ["мир", "мир"]),
        ("京", ["京"]),
        (r"\bbjorn\b", ["Bjørn"]),
        (r"\brésumé a\+b", ["re\u0301sume\u0301 a+b"]),
        (r"\d+\Z", ["1867"]),
        (r"(?-i:deux)|x{9}", []),
    ],
)
def test_patterns_match_as_a_reader_expects(pattern, matches):
    assert found(pattern) == matches


def test_case_can_matter():
    assert (found("Ile", ignore_case=False), found("ile", ignore_case=False)) == (["Île"], [])


def test_offsets_survive_any_mix_of_characters():
    chance = random.Random(0)
    for _ in range(300):
        text = "".join(chance.choices("xx é’œ…\xad\u0301東😀ß\n", k=30))
        folded = Folded(text)
        spans = folded.spans(list(Pattern("x", True).spans(folded.data)))
        assert spans == [match.span() for match in re.finditer("x", text)]


def test_no_pattern_raises_anything_but_a_clear_error():
    chance = random.Random(0)
    pieces = [*"[]()^-\\{},*+?|. éœм\ud800\u0301", r"\x", r"\u", r"\b", r"\w", r"\C", "zz", "00e9"]
    for _ in range(3000):
        pattern = "".join(chance.choices(pieces, k=chance.randint(0, 6)))
        try:
            assert all(match in TEXT for match in found(pattern))
        except Exception as error:
            assert getattr(error, "code", pattern) == "bad_pattern"


@pytest.mark.parametrize(
    "pattern", ["", "(", "a(?=b)", r"(a)\1", "a" * 2001, "(a{999}){999}"], ids=range(6)
)
def test_a_bad_pattern_says_what_to_write(pattern):
    assert "Example" in error_of(Pattern, pattern, True).message


def test_a_backtracking_pattern_ends():
    assert found("(a+)+b", "a" * 100_000) == []


def test_matches_point_into_context(tmp_path):
    with Rig(tmp_path / "home") as rig:
        rig.add(tmp_path / "a.txt", "Un cœur… léger.\n" * 200 + "Le Nautilus plonge.")
        rig.add(tmp_path / "b.csv", "ship,crew\nAlbatros,8\nNautilus,20\nForward,18\n")
        access = rig.owner()
        context = CONTEXT_SEPARATOR.join(access.document(s.source) for s in access.sources())
        prose, row = access.grep("nautilus").matches
        assert [prose.offset, row.offset] == [m.start() for m in re.finditer("Nautilus", context)]
        assert (row.text, row.place) == (
            "ship: Nautilus | crew: 20",
            access.record_at("b.csv", 30).payload["place"],
        )
        assert "Nautilus" in access.around("docs", prose.id, 0, 0)[0].payload["text"]
        assert access.grep("nautilus", source="b.csv").matches == [row]
        capped = access.grep("leger", limit=3)
        assert (len(capped.matches), capped.total, capped.truncated) == (3, 200, True)


def test_a_search_that_runs_too_long_is_an_error_not_a_part(reader, monkeypatch):
    monkeypatch.setattr("desk.gateway.grep.MAX_SECONDS", -1)
    assert error_of(reader.grep, "login").code == "grep_too_slow"


def test_lines_end_alike_in_a_file_saved_on_windows(rig, tmp_path):
    rig.add(tmp_path / "windows.txt", "first line\r\nsecond line\r\n")
    assert rig.owner().grep("line$").total == 2
