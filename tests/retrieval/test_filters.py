"""Filters select what stock Qdrant local mode selects, but for the differences in docs/qql.md."""

import random

import pytest
from qdrant_client import QdrantClient, models

from desk.qql import ast, quote
from desk.retrieval import filters

WORDS = ["red", "Red", "green", "red fox", "the quick red fox", "fox, red!", "", "7"]
TIMES = [
    "2024-02-29", "2024-03-01", "2024-03-01T00:00:00Z", "2024-03-01T09:30:00",
    "2024-03-01T01:00:00+02:00", "2024-02-29T23:30:00-01:00", "2025-01-01 12:00:00.500",
]  # fmt: skip
RANGES = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}


def scalar(rng):
    return rng.choice([rng.choice(WORDS), rng.randint(-1, 7), rng.randint(0, 6) + 0.5, True, False])


def place(rng):
    return {"lat": rng.uniform(-60, 60), "lon": rng.uniform(-180, 180)}


def some(rng, make):
    return rng.choice([make(rng), make(rng), [make(rng) for _ in range(rng.randint(0, 3))], None])


def payload(rng):
    fields = {
        "a": some(rng, scalar),
        "b": some(rng, scalar),
        "day": some(rng, lambda rng: rng.choice([*TIMES, "soon"])),
        "spot": some(rng, place),
        "user": {"a": some(rng, scalar)},
        "items": [{"a": scalar(rng), "b": some(rng, scalar)} for _ in range(rng.randint(0, 3))],
    }
    return {key: value for key, value in fields.items() if rng.random() < 0.85}


def literal(value):
    return quote(value) if isinstance(value, str) else str(value).lower()


def geo_text(point):
    return f"{{lat: {point['lat']}, lon: {point['lon']}}}"


def on_values(rng, key):
    """Each condition as QQL, and as the arguments of Qdrant's FieldCondition."""
    exact = rng.choice([*WORDS, 0, 1, 7, True, False])
    listed = rng.sample(rng.choice([WORDS, range(8)]), 3)
    op, low, words = rng.choice([*RANGES]), rng.randint(0, 12) / 2, rng.choice(WORDS[:6])
    return [
        (f"{key} = {literal(exact)}", {"match": {"value": exact}}),
        (f"{key} IN ({', '.join(map(literal, listed))})", {"match": {"any": listed}}),
        (f"{key} {op} {low}", {"range": models.Range(**{RANGES[op]: low})}),
        (f"{key} BETWEEN {low} AND 6", {"range": models.Range(gte=low, lte=6)}),
        (f"{key} MATCH {quote(words)}", {"match": {"text": words}}),
        (f"{key} MATCH PHRASE {quote(words)}", {"match": {"phrase": words}}),
        (f"{key} IS NULL", {"is_null": True}),
        (f"{key} IS EMPTY", {"is_empty": True}),
        (f"{key} VALUES_COUNT {op} 1", {"values_count": {RANGES[op]: 1}}),
    ]


def on_places(rng):
    a, b, c = place(rng), place(rng), place(rng)
    north, south = sorted([a, b], key=lambda point: -point["lat"])
    return [
        (
            f"spot GEO_RADIUS {{center: {geo_text(a)}, radius: 6000000}}",
            {"geo_radius": {"center": a, "radius": 6e6}},
        ),
        (
            f"spot GEO_BBOX {{top_left: {geo_text(north)}, bottom_right: {geo_text(south)}}}",
            {"geo_bounding_box": {"top_left": north, "bottom_right": south}},
        ),
        (
            f"spot GEO_POLYGON {{exterior: [{', '.join(map(geo_text, (a, b, c)))}]}}",
            {"geo_polygon": {"exterior": {"points": [a, b, c, a]}}},
        ),
    ]


def condition(rng, depth=3, inside=False):
    kind = rng.choice(["AND", "OR", "NOT", "NESTED", *[""] * 3]) if depth else ""
    if kind in ("AND", "OR"):
        (left, a), (right, b) = (condition(rng, depth - 1, inside) for _ in range(2))
        clause = "must" if kind == "AND" else "should"
        return f"({left} {kind} {right})", models.Filter(**{clause: [a, b]})
    if kind == "NOT":
        text, inner = condition(rng, depth - 1, inside)
        return f"NOT {text}", models.Filter(must_not=[inner])
    if kind == "NESTED" and not inside:
        text, inner = condition(rng, depth - 1, inside=True)
        nested = models.Nested(key="items", filter=models.Filter(must=[inner]))
        return f"NESTED('items', {text})", models.NestedCondition(nested=nested)
    key = rng.choice(
        ["a", "b"] if inside else ["a", "b", "user.a", "items[].a", "day", "spot", "id"]
    )
    if key == "id":
        ids = rng.sample(range(90), 20)
        return f"id IN ({', '.join(map(str, ids))})", models.HasIdCondition(has_id=ids)
    op, time = rng.choice([*RANGES]), rng.choice(TIMES)
    on_times = [(f"day {op} '{time}'", {"range": models.DatetimeRange(**{RANGES[op]: time})})]
    choices = {"spot": on_places(rng), "day": on_times}.get(key) or on_values(rng, key)
    text, arguments = rng.choice(choices)
    return text, models.FieldCondition(key=key, **arguments)


@pytest.mark.parametrize("few", [0, 5_000], ids=["scanning", "looking up"])
def test_filters_select_what_qdrant_selects(rig, monkeypatch, few):
    monkeypatch.setattr(filters, "FEW", few)
    rng = random.Random(few)
    payloads = {number: payload(rng) for number in range(80)}
    rig.put(payloads, embed=False)
    oracle = QdrantClient(":memory:")
    oracle.create_collection("docs", {})
    oracle.upsert(
        "docs", [models.PointStruct(id=n, vector={}, payload=p) for n, p in payloads.items()]
    )
    telling = 0
    for _ in range(400):
        text, stock = condition(rng)
        expected, _ = oracle.scroll("docs", models.Filter(must=[stock]), 100, with_payload=False)
        assert rig.ids(f"SCROLL FROM docs WHERE {text} LIMIT 100") == [p.id for p in expected], text
        telling += 0 < len(expected) < len(payloads)
    assert telling > 300


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("n = 1", [1, 2]),
        ("name > 'M'", [2]),
        ("name MATCH 'ELAN'", [1]),
        ("name MATCH '京都'", [2]),
        ("name MATCH '都京'", []),
        ("items.price = 3", [1]),
        ("at >= 1781878400", [2]),
        ("at >= 2020", []),
        ("at < '9999-12-31'", [1, 2]),
        ("text MATCH 'first' AND source = 'qql:docs' AND place = 'id 1'", [1]),
        ("HAS_VECTOR 'dense'", [1]),
        ("HAS_VECTOR 'sparse'", [1, 2]),
    ],
)
def test_what_desk_adds_to_qdrant(rig, where, expected):
    rig.put(
        {
            1: {
                "text": "first",
                "n": 1,
                "name": "A élan",
                "items": [{"price": 3}],
                "at": "2026-06-01",
            }
        }
    )
    rig.put({2: {"n": 1.0, "name": "東京都", "at": "2026-06-20T08:00:00Z"}}, embed=False)
    assert rig.ids(f"SCROLL FROM docs WHERE {where}") == expected


def test_a_deny_list_needs_a_label_and_no_denied_one(rig):
    labels = ["public", ["public", "SECRET"], " Secret", None, [], "", 3.0, True, {"a": "public"}]
    rig.put({"bare": {}} | {n: {"label": label} for n, label in enumerate(labels)}, embed=False)
    allowed = ast.Injected(ast.Excludes("label", ("secret", "3", "TRUE")))
    assert [row.id for row in rig.retriever.execute(ast.Scroll("docs"), allowed).rows] == [0]


def test_within_takes_a_name_literally_before_it_is_a_glob(rig):
    paths = [rig.add(name, "Some words.") for name in ("a[1].md", "b.md", "c.txt")]

    def within(*patterns):
        found = rig.retriever.execute(ast.Scroll("docs"), ast.Within(tuple(map(str, patterns))))
        return [row.payload["source"] for row in found.rows]

    assert within(paths[0]) == [str(paths[0])]
    assert within(rig.files / "*.md") == list(map(str, paths[:2]))
    assert within(rig.files) == within(rig.files.parent / "**" / "*.*") == list(map(str, paths))
    assert within(str(rig.files)[:-1]) == []
