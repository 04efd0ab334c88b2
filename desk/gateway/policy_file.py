"""Reads policies.yaml strictly: whatever it does not understand refuses everything, with the line.

It works on YAML's node tree, which keeps lines, repeated keys and each value's spelling, so that
the country `NO` does not become false, nor the tenant `007` seven.
"""

from functools import lru_cache
from pathlib import Path

import yaml

from desk.gateway.policy import OPERATORS, READS, WRITES, Condition, Grant, Policy, Refusal, Rule

_OPERATIONS = {name: name for name in READS + WRITES} | {"INSERT": "UPSERT"}


def read_policy(path: Path) -> Policy:
    try:
        return parse_policy(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start)
        raise _malformed(line, "it is not saved as UTF-8") from error
    except OSError as error:
        raise _malformed(0, f"it cannot be read ({error.strerror})") from error


@lru_cache(maxsize=8)
def parse_policy(text: str) -> Policy:
    """The policy that `text` states.

    >>> parse_policy("rules: [{match: {claims: {role: reader}}, allow: [QUERY]}]").rules[0].match
    {'role': ('reader',)}
    """
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        raise _malformed(line, f"this is not valid YAML ({error.problem})") from error
    except yaml.reader.ReaderError as error:
        raise _malformed(text.count("\n", 0, error.position), error.reason) from error
    except RecursionError as error:
        raise _malformed(0, "it is nested too deeply") from error
    if root is None:
        raise _malformed(0, "it is empty, and must begin with `rules:`")
    rules = _keys(root, required=("rules",))["rules"]
    return Policy(text, tuple(map(_rule, _list(rules))))


def _rule(node: yaml.Node) -> Rule:
    keys = _keys(node, required=("match", "allow"), optional=("collections", "inject", "limits"))
    claims = _keys(keys["match"], optional=("claims",)).get("claims")
    match = {name: _texts(value) for name, value in _mapping(claims).items()} if claims else {}
    filters = _list(_only(keys["inject"], "filters")) if "inject" in keys else []
    grant = Grant(
        operations=tuple(map(_operation, _one_or_list(keys["allow"]))),
        collections=_texts(keys["collections"]) if "collections" in keys else ("*",),
        conditions=tuple(map(_condition, filters)),
        max_limit=_limit(_only(keys["limits"], "max_limit")) if "limits" in keys else None,
    )
    return Rule(match, grant)


def _condition(node: yaml.Node) -> Condition:
    keys = _keys(node, required=("field",), optional=("op", "value", "from_claim"))
    field, op = _text(keys["field"]), _text(keys["op"]).lower() if "op" in keys else "="
    if op not in OPERATORS:
        raise _wrong(keys["op"], f"op must be one of {', '.join(OPERATORS)}")
    if ("value" in keys) == ("from_claim" in keys):
        raise _wrong(node, "a filter needs either `value` or `from_claim`")
    if "from_claim" in keys:
        return Condition(field, op, from_claim=_text(keys["from_claim"]))
    values = _texts(keys["value"]) if Condition(field, op).takes_list else (_text(keys["value"]),)
    if not values:
        raise _wrong(keys["value"], "the list of values is empty")
    return Condition(field, op, tuple(sorted(set(values))))


def _operation(node: yaml.Node) -> str:
    name = _text(node)
    if name.upper() not in _OPERATIONS:
        raise _wrong(node, f"unknown operation {name!r} (use {', '.join(READS + WRITES)})")
    return _OPERATIONS[name.upper()]


def _limit(node: yaml.Node) -> int:
    text = _text(node)
    if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise _wrong(node, "max_limit must be a whole number from 1 to 999999999")
    return int(text)


def _only(node: yaml.Node, key: str) -> yaml.Node:
    return _keys(node, required=(key,))[key]


def _keys(
    node: yaml.Node, required: tuple[str, ...] = (), optional: tuple[str, ...] = ()
) -> dict[str, yaml.Node]:
    found = _mapping(node)
    for key, _ in node.value:
        if key.value not in required + optional:
            raise _wrong(key, f"unknown key {key.value!r} (use {', '.join(required + optional)})")
    for name in required:
        if name not in found:
            raise _wrong(node, f"the key {name!r} is missing")
    return found


def _mapping(node: yaml.Node) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        raise _wrong(node, "expected `key: value` pairs")
    found: dict[str, yaml.Node] = {}
    for key, value in node.value:
        if _text(key) in found or key.value == "<<":
            raise _wrong(key, f"the key {key.value!r} is repeated or merged in")
        found[key.value] = value
    return found


def _list(node: yaml.Node) -> list[yaml.Node]:
    if not isinstance(node, yaml.SequenceNode):
        raise _wrong(node, "expected a list")
    return list(node.value)


def _one_or_list(node: yaml.Node) -> list[yaml.Node]:
    return _list(node) if isinstance(node, yaml.SequenceNode) else [node]


def _texts(node: yaml.Node) -> tuple[str, ...]:
    return tuple(map(_text, _one_or_list(node)))


def _text(node: yaml.Node) -> str:
    # An unquoted != is a YAML tag on an empty value.
    if not isinstance(node, yaml.ScalarNode) or node.tag.endswith(":null") or not node.value:
        raise _wrong(node, 'expected one value (put a sign such as "!=" in quotes)')
    if not node.value.isprintable():
        raise _wrong(node, f"{node.value!r} holds a line break or an invisible character")
    return str(node.value)


def _wrong(node: yaml.Node, problem: str) -> Refusal:
    return _malformed(node.start_mark.line, problem)


def _malformed(lines_before: int, problem: str) -> Refusal:
    return Refusal(
        "bad_policy",
        f"policies.yaml, line {lines_before + 1}: {problem}. "
        "Every request is refused until the file is corrected.",
    )
