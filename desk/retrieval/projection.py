"""WITH PAYLOAD: the part of a payload that a statement asked for."""

from typing import Any

from desk.qql.ast import PayloadFields
from desk.retrieval.values import plain_path


def projected(payload: dict[str, Any], fields: bool | PayloadFields) -> dict[str, Any]:
    """The payload with only, or without, the named paths.

    >>> projected({"a": {"b": 1, "c": 2}, "d": 3}, PayloadFields(("a.b",)))
    {'a': {'b': 1}}
    """
    if isinstance(fields, bool):
        return payload if fields else {}
    return _pruned(payload, {*fields.names, *map(plain_path, fields.names)}, fields.exclude)


def _pruned(node: dict[str, Any], paths: set[str], exclude: bool) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for key, value in node.items():
        below = {path.removeprefix(f"{key}.") for path in paths if path.startswith(f"{key}.")}
        if key in paths or not (below and isinstance(value, dict | list)):
            if (key in paths) != exclude:
                kept[key] = value
        elif isinstance(value, dict):
            kept[key] = _pruned(value, below, exclude)
        else:
            kept[key] = [
                _pruned(item, below, exclude) if isinstance(item, dict) else item
                for item in value
                if exclude or isinstance(item, dict)
            ]
    return kept
