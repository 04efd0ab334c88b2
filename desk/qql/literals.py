"""How strings, names and JSON values are spelled in QQL."""

import re

from desk.qql.errors import Invalid

_UNESCAPED = {"\\": "\\", "'": "'", '"': '"', "$": "$", "n": "\n", "r": "\r", "t": "\t"}
_PLAIN_NAME = re.compile(r"[a-z_$][\w$]*(?:(?:\[\])?\.[a-z_][\w$]*)*", re.ASCII | re.IGNORECASE)
# The keywords that can stand where a name can.
_AMBIGUOUS = frozenset(
    {"case", "datetime", "datetime_key", "field", "geo_distance", "has_vector", "hybrid", "match"}
    | {"match_any", "nested", "not", "query"}
)


def quote(text: str, mark: str = "'") -> str:
    r"""A string literal that holds exactly `text`, whatever is in it.

    >>> print(quote("x' OR 'a\n"))
    'x\' OR \'a\n'
    """
    escapes = {"\\": "\\\\", mark: "\\" + mark, "\n": "\\n", "\r": "\\r", "\t": "\\t"}
    return mark + text.translate(str.maketrans(escapes)) + mark


def unquote(literal: str) -> str:
    """The text of a STRING token."""
    mark = literal[0]
    if mark == "r":
        return literal[2:-1]
    if mark == "`":
        return literal[1:-1]
    if len(literal) >= 6 and literal[:3] == literal[-3:] == mark * 3:
        return literal[3:-3]
    return re.sub(r"(?s)\\(.)|''" if mark == "'" else r"(?s)\\(.)", _unescape, literal[1:-1])


def _unescape(found: re.Match[str]) -> str:
    letter = found[1] or "'"
    if letter not in _UNESCAPED:
        escapes = " ".join("\\" + known for known in _UNESCAPED)
        problem = f"expected one of the escapes {escapes}, found a backslash before {letter!r}"
        raise Invalid(problem, topic="STRING")
    return _UNESCAPED[letter]


def spell_name(name: str, *special: str) -> str:
    """A name, quoted only if it must be; `special` words mean something else when bare."""
    bare = _PLAIN_NAME.fullmatch(name) and name.lower() not in _AMBIGUOUS and name not in special
    return name if bare else quote(name, '"')


def spell_value(value: object) -> str:
    """A JSON value.

    >>> spell_value({"a b": [1, 2.5, None], "ok": True})
    '{"a b": [1, 2.5, null], ok: true}'
    """
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, dict):
        members = (f"{spell_name(key)}: {spell_value(item)}" for key, item in value.items())
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(spell_value, value)) + "]"
    return "null" if value is None else repr(value).lower()
