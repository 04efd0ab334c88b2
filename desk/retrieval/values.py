"""Reads values out of payloads: by path, as times and as places on Earth."""

import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from desk.qql.ast import GeoBox, GeoPoint, GeoPolygon, GeoRadius

EARTH_RADIUS_METRES = 6_371_008.8
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def plain_path(field: str) -> str:
    """A path goes through lists whether or not it says so: `items[].price` is `items.price`."""
    return field.replace("[]", "")


def values_at(node: Any, field: str) -> list[Any]:
    """What a path leads to; a list at its end is one value.

    >>> values_at({"items": [{"tags": ["a"]}, {"tags": "b"}]}, "items[].tags")
    [['a'], 'b']
    """
    if isinstance(node, list):
        return [value for item in node for value in values_at(item, field)]
    if not isinstance(node, dict):
        return []
    path = plain_path(field)
    if field in node or path in node:
        return [node.get(field, node.get(path))]
    return [
        value
        for key, inner in node.items()
        if path.startswith(f"{key}.")
        for value in values_at(inner, path[len(key) + 1 :])
    ]


def items_at(node: Any, field: str) -> Iterator[Any]:
    """Like `values_at`, with each list opened and without nulls."""
    for value in values_at(node, field):
        yield from (v for v in (value if isinstance(value, list) else [value]) if v is not None)


def as_time(value: object) -> datetime | None:
    """An ISO date or time, in UTC unless it names a zone."""
    if not (isinstance(value, str) and _DATE.match(value)):
        return None
    try:
        time = datetime.fromisoformat(value)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def places_at(node: Any, field: str) -> list[GeoPoint]:
    return [
        GeoPoint(item["lat"], item["lon"])
        for item in items_at(node, field)
        if isinstance(item, dict) and is_number(item.get("lat")) and is_number(item.get("lon"))
        if abs(item["lat"]) <= 90 and abs(item["lon"]) <= 180
    ]


def metres_between(a: GeoPoint, b: GeoPoint) -> float:
    north, east = math.radians(b.lat - a.lat), math.radians(b.lon - a.lon)
    narrowing = math.cos(math.radians(a.lat)) * math.cos(math.radians(b.lat))
    haversine = math.sin(north / 2) ** 2 + narrowing * math.sin(east / 2) ** 2
    return 2 * EARTH_RADIUS_METRES * math.asin(min(1.0, math.sqrt(haversine)))


def is_inside(place: GeoPoint, area: GeoBox | GeoRadius | GeoPolygon) -> bool:
    if isinstance(area, GeoRadius):
        return metres_between(place, area.center) < area.radius
    if isinstance(area, GeoPolygon):
        in_a_hole = any(_encloses(ring, place) for ring in area.interiors)
        return _encloses(area.exterior, place) and not in_a_hole
    west, east = area.top_left.lon, area.bottom_right.lon
    # A box whose west side lies east of its east side crosses the 180th meridian.
    across = west < place.lon < east if west <= east else not east <= place.lon <= west
    return across and area.bottom_right.lat < place.lat < area.top_left.lat


def _encloses(ring: tuple[GeoPoint, ...], place: GeoPoint) -> bool:
    """A line going east from inside a ring crosses it an odd number of times."""
    crossings = sum(
        place.lon < a.lon + (place.lat - a.lat) * (b.lon - a.lon) / (b.lat - a.lat)
        for a, b in pairwise([*ring, ring[0]])
        if (a.lat > place.lat) != (b.lat > place.lat)
    )
    return crossings % 2 == 1
