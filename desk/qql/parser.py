"""Reads QQL text: checks its size, parses it with the grammar, and builds the nodes."""

import re
from typing import Any, cast

from lark import Token, Tree
from lark.exceptions import UnexpectedCharacters, UnexpectedToken, VisitError

from desk.qql.ast import Filter, Statement
from desk.qql.build_statements import StatementBuilder
from desk.qql.errors import Invalid, located, one_of, too_large
from desk.qql.limits import MAX_CHARACTERS, MAX_NESTING
from desk.qql.tables import load_parser

_DESCRIPTIONS = {
    "NAME": "a name",
    "STRING": "a quoted string",
    "NUMBER": "a number",
    "NUMBERS": '"["',
    "$END": "the end",
}
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_TOO_DEEP = f"the query is nested more than {MAX_NESTING} deep; write it flatter"
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse(text: str, strict: bool = False) -> list[Statement]:
    """The statements in `text`, or a DeskError. With `strict`, only QQL v1 is accepted.

    >>> parse("count from docs")
    [Count(collection='docs', filter=None, shard=None, exact=None)]
    """
    return cast(list[Statement], _read(text, "script", strict))


def parse_filter(text: str) -> Filter:
    """What may follow WHERE, and nothing else.

    >>> parse_filter("year != 2024")
    Not(operand=Compare(field='year', op='=', value=2024))
    """
    return cast(Filter, _read(text, "lone_filter", strict=False))


def _read(text: str, start: str, strict: bool) -> Any:
    keywords = [(-1, "WHERE")] if start == "lone_filter" else []
    try:
        _check_text(text)
        tree = _parse_tree(text, start, keywords)
        _check_depth(tree)
        return _build(tree, strict)
    except Invalid as mistake:
        raise located(mistake, text, keywords) from None


def _check_text(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise too_large(
            f"the query has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}; split it"
        )
    if broken := _SURROGATE.search(text):
        raise Invalid("expected UTF-8 text, found a stray byte", offset=broken.start())


def _parse_tree(text: str, start: str, keywords: list[tuple[int, str]]) -> Tree[Token]:
    """Parses `text`, noting in `keywords` those that it passes."""
    parser: Any = load_parser().parse_interactive(text, start)
    brackets = 0
    try:
        for token in parser.iter_parse():
            if token.type not in _DESCRIPTIONS and token[0].isalpha():
                if token.type in parser.choices():
                    keywords.append((token.start_pos or 0, token.upper()))
                else:
                    token.type = "NAME"
            brackets += _NESTING.get(token, 0)
            if brackets > MAX_NESTING:
                raise too_large(_TOO_DEEP, token.start_pos)
        return cast(Tree[Token], parser.feed_eof())
    except UnexpectedToken as error:
        offset = len(text.rstrip()) if error.token.type == "$END" else error.token.start_pos
        keywords[:] = [keyword for keyword in keywords if keyword[0] != offset]
        raise _unexpected(parser.accepts(), str(error.token), offset) from None
    except UnexpectedCharacters as error:
        offset = error.pos_in_stream or 0
        if error.char in "'\"`":
            problem = f"expected a closing {error.char} for the string that starts here"
            raise Invalid(problem, topic="STRING", offset=offset) from None
        word = re.split("[ \t\r\n]", text[offset:], maxsplit=1)[0]
        raise _unexpected(parser.accepts(), word, offset) from None


def _unexpected(terminals: set[str], found: str, offset: int | None) -> Invalid:
    expected = sorted(set(map(_describe, terminals)), key=_words_first)
    shown = repr(found[:40]) if found else "the end"
    return Invalid(f"expected {one_of(expected)}, found {shown}", offset=offset)


def _describe(terminal: str) -> str:
    if terminal in _DESCRIPTIONS:
        return _DESCRIPTIONS[terminal]
    spelling: str = load_parser().get_terminal(terminal).pattern.value
    return spelling if spelling[0].isalpha() else f'"{spelling}"'


def _words_first(description: str) -> tuple[bool, bool, str]:
    return not description.startswith("a "), not description.isupper(), description


def _check_depth(tree: Tree[Token]) -> None:
    # Long chains of operators nest without brackets, and all that follows recurses.
    level = [tree]
    for _ in range(MAX_NESTING):
        level = [child for parent in level for child in parent.children if isinstance(child, Tree)]
        if not level:
            return
    raise too_large(_TOO_DEEP, level[0].meta.start_pos)


def _build(tree: Tree[Token], strict: bool) -> Any:
    try:
        return StatementBuilder(strict).transform(tree)
    except VisitError as error:
        mistake = error.orig_exc
        if isinstance(mistake, Invalid) and mistake.offset is None:
            place = error.obj.meta if isinstance(error.obj, Tree) else error.obj
            mistake.offset = place.start_pos
        raise mistake from None
