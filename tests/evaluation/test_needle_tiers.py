import json

import pytest

from desk import Desk
from tests.bench.needles import OPENING, Haystack

NEEDLES = [
    {"id": "early", "novel": "m.txt", "find": "Farragut", "replace": "Wexcombe"},
    {"id": "late", "novel": "m.txt", "find": "Crespo", "replace": "Marvento"},
    {"id": "absent", "novel": "m.txt", "find": None, "replace": None},
]


@pytest.fixture
def haystack(tmp_path):
    shelf = tmp_path / "data" / "novels"
    shelf.mkdir(parents=True)
    (shelf / "m.txt").write_text("Farragut sailed." + " " * OPENING + "Crespo is an island.")
    for name in "abcdefyz":
        (shelf / f"{name}.txt").write_text(f"Farragut is in book {name} too.")
    (tmp_path / "needles.jsonl").write_text("\n".join(map(json.dumps, NEEDLES)))
    return Haystack(tmp_path / "needles.jsonl", shelf.parent, tmp_path / "scratch")


def test_tiers_hold_their_novels_with_every_edit(haystack):
    names = {tier: "".join(f.stem for f in haystack.files(tier)) for tier in ("T2", "T3", "T4")}
    assert names == {"T2": "m", "T3": "abcdefm", "T4": "abcdefmyz"}
    assert all(file.read_text().startswith("Wexcombe") for file in haystack.files("T4"))


def test_the_opening_is_asked_only_what_falls_inside_it(haystack):
    asked = haystack.questions("T1").read_text().splitlines()
    assert [json.loads(line)["id"] for line in asked] == ["early", "absent"]
    assert "Marvento" not in haystack.files("T1")[0].read_text()


def test_a_tier_built_from_a_larger_one_holds_only_its_own(haystack):
    haystack.home("T3", embed=True)
    with Desk(haystack.home("T1", embed=True)) as desk:
        rows = desk.query("QUERY 'who sailed' FROM docs USING dense").rows
    assert {row.payload["source"] for row in rows} == set(map(str, haystack.files("T1")))
