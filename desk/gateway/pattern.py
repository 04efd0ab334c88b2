"""Turns a Python-style regular expression into one for RE2 to run over folded text."""

import re
import unicodedata
from collections.abc import Iterator

import re2

from desk.errors import DeskError
from desk.gateway.folding import plain

MAX_PATTERN_CHARACTERS = 2_000
_MAX_PROGRAM_BYTES = 64 * 2**20
_WIDEST_FOLDED_RANGE = 1_000

_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[pPx]\{[^}]*\}|[pP][A-Z]|.)"
_SET = r"\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]"
_FLAGS = r"\(\?[a-zA-Z-]+[:)]"
_TOKEN = re.compile(rf"{_ESCAPE}|{_SET}|{_FLAGS}|\(\?P?<\w+>|\{{,\d+\}}|.", re.DOTALL)
_MEMBER = re.compile(rf"(\[:\w+:\]|{_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_REPLACED = {" ": r"(?:\s+)", r"\w": r"[\w\pL]", r"\W": r"[^\w\pL]", r"\Z": r"\z"}
_REPLACED_IN_SET = {" ": r"\s", r"\w": r"\w\pL", "-": r"\-"}
# RE2 skips ahead to a literal, but takes a caseless s or k for a set, since each has a third form
# (long s, the kelvin sign). Folded text has neither.
_CASELESS = {letter: f"(?-i:[{letter}{letter.swapcase()}])" for letter in "sSkK"}
_SEPARATOR = r"(?:^|$|[^\w\pL])"
_WORD = re.compile(r"\w(?:.*\w)?", re.DOTALL)


class Pattern:
    """Matches in time linear in the text, whatever the pattern."""

    def __init__(self, pattern: str, ignore_case: bool) -> None:
        if not 0 < len(pattern) <= MAX_PATTERN_CHARACTERS:
            raise _bad(f"a pattern has 1 to {MAX_PATTERN_CHARACTERS:,} characters")
        tokens = [_unescaped(t) for t in _TOKEN.findall(unicodedata.normalize("NFC", pattern))]
        if r"\C" in tokens:  # To RE2 it is one byte, which could split a character.
            raise _bad("invalid escape sequence")
        # RE2's \b knows only Latin letters: beside others, take a separator and give it back.
        self._takes_separators = r"\b" in tokens and any(map(_is_other_alphabet, pattern))
        if self._takes_separators:
            tokens = [_SEPARATOR if token == r"\b" else token for token in tokens]
        options = re2.Options()
        options.case_sensitive = not ignore_case
        options.never_capture = True
        options.log_errors = False
        options.max_mem = _MAX_PROGRAM_BYTES
        parts = list(map(_translated, tokens, [*tokens[1:], ""]))
        if ignore_case and not re.search(_FLAGS, pattern):
            parts = [_CASELESS.get(part, part) for part in parts]
        expression = "".join(parts)
        try:
            self._regex = re2.compile(f"(?m){expression}".encode(errors="replace"), options)
        except re2.error as error:
            raise _bad(error.args[0].decode(errors="replace").partition(": ")[0]) from None

    def spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        """The byte span of each match, empty ones included."""
        if not self._takes_separators:
            return (found.span() for found in self._regex.finditer(data))
        return self._spans_without_separators(data)

    def _spans_without_separators(self, data: bytes) -> Iterator[tuple[int, int]]:
        end = 0
        while end < len(data) and (found := self._regex.search(data, end)):
            text = found[0].decode()
            first, last = word.span() if (word := _WORD.search(text)) else (0, len(text))
            start, stop = (found.start() + len(text[:i].encode()) for i in (first, last))
            yield start, stop
            end = max(stop, end + 1)


def _unescaped(token: str) -> str:
    r"""The character itself, for escapes such as `\u00e9` and `\ ` whose character is folded."""
    if len(token) in (4, 6) and token.startswith((r"\x", r"\u")) and "{" not in token:
        character = chr(int(token[2:], 16))
        return rf"\x{ord(character):02x}" if character.isascii() else character
    if len(token) == 2 and token[0] == "\\" and (token[1] == " " or not token.isascii()):
        return token[1]
    return token


def _translated(token: str, following: str) -> str:
    if token in _REPLACED:
        return _REPLACED[token]
    if token in ("-", r"\-") and following.isalpha():
        return r"-(?:\n\s*)?"
    if token.startswith("{,"):
        return "{0" + token[1:]
    if token.startswith("[") and len(token) > 2:
        opening = "[^" if token[1] == "^" else "["
        members = _MEMBER.findall(token[len(opening) : -1])
        return opening + "".join(_member(*map(_unescaped, ends)) for ends in members) + "]"
    if len(token) == 1 and not token.isascii():
        return _REPLACED[" "] if plain(token) == " " else f"(?:{_literal(plain(token))})"
    return token


def _member(first: str, last: str) -> str:
    """One character or range of a set, with whatever its characters fold to."""
    if not last:
        return _REPLACED_IN_SET.get(first, first) if first.isascii() else _literal(plain(first))
    folded = ""
    if len(first) == len(last) == 1 and ord(last) - ord(first) <= _WIDEST_FOLDED_RANGE:
        codes = range(max(ord(first), 128), ord(last) + 1)
        folded = "".join(sorted({part for code in codes for part in plain(chr(code))}))
    return f"{first}-{last}{_literal(folded)}"


def _literal(text: str) -> str:
    return "".join(rf"\x{{{ord(character):x}}}" for character in text)


def _is_other_alphabet(character: str) -> bool:
    return character.lower() != character.upper() and not plain(character).isascii()


def _bad(problem: str) -> DeskError:
    return DeskError(
        "bad_pattern",
        f"grep cannot use this pattern: {problem}. It has no look-ahead, look-behind or "
        r"back-references, and \ goes before a literal ( [ + * or ?. Example: \bred (cat|dog)s?\b",
    )
