"""Reads a question file, and says whether an answer is the expected one."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from desk.errors import DeskError
from desk.library.content import Unreadable
from desk.library.decoding import decode
from desk.text import UNSPACED, fold

EXAMPLE = '{"question": "Who signed the lease?", "answer": "Ada Marsh"}'

# Scripts that put no space between words have no word edges to respect.
_LETTER = rf"[^\W{UNSPACED}]"
_GROUPED_DIGITS = re.compile(r"(?<![\d.,])\d{1,3}(?:[, ]\d{3})+(?!\d)")
_TRAILING_ZEROS = re.compile(r"(?<![\w.])(\d+)(?:\.0+|(\.\d*[1-9])0+)(?!\.?\d)")


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    right: re.Pattern[str] | None
    """None when the library does not hold the answer."""
    wrong: re.Pattern[str] | None = None
    passage: re.Pattern[str] | None = None
    """Finds the answer's passage in what the model was shown."""
    file: str | None = None
    """The one source that the question is asked of."""

    def is_right(self, answer: str | None) -> bool:
        """With None for NOT FOUND, which is right only where nothing else is."""
        if self.right is None or answer is None:
            return self.right is None and answer is None
        return matches(self.right, answer) and not matches(self.wrong, answer)


def matches(pattern: re.Pattern[str] | None, text: str) -> bool:
    """Whatever the text's case, accents, spacing and way of writing a number."""
    plain = _plain(text)
    return bool(pattern and (pattern.search(plain) or pattern.search(_bare_numbers(plain))))


def whole_value(*values: str) -> re.Pattern[str]:
    """Finds any of the values, but not inside a longer word, number, date or address.

    >>> [matches(whole_value("1318"), text) for text in ("It is 1,318.", "13180", "1318.5")]
    [True, False, False]
    """
    patterns = []
    for value in (_bare_numbers(_plain(value)) for value in values):
        before = r"(?<!\d[,:/])(?<!-)" if value[0].isdigit() else ""
        after = r"(?![-,:/]\d)" if value[-1].isdigit() else ""
        patterns.append(before + re.escape(value) + after)
    choice = "|".join(patterns)
    return re.compile(rf"(?<!{_LETTER})(?<!{_LETTER}\.)(?:{choice})(?!\.?{_LETTER})")


def read_questions(path: Path) -> list[Question]:
    """Every question of a JSON Lines file, or an error that names the first bad line."""
    try:
        lines = decode(path.read_bytes()).split("\n")
    except Unreadable as error:
        raise DeskError("bad_questions", f"{path} is {error}. Save it as JSON Lines.") from error
    questions: dict[str, Question] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            question = _question(json.loads(line), default_id=str(number))
            if questions.setdefault(question.id, question) is not question:
                raise ValueError(f"the id {question.id!r} is used twice")
        except (ValueError, RecursionError) as error:
            problem = (
                f"bad JSON ({error.msg})" if isinstance(error, json.JSONDecodeError) else error
            )
            message = f"{path}, line {number}: {problem}. Write one question a line, like {EXAMPLE}"
            raise DeskError("bad_questions", message) from error
    if not questions:
        raise DeskError("bad_questions", f"{path} is empty. Write one question a line: {EXAMPLE}")
    return list(questions.values())


def _question(row: Any, default_id: str) -> Question:
    if not isinstance(row, dict):
        raise ValueError("not a JSON object")
    row = {key.strip().lower(): value for key, value in row.items()}
    if not (text := _text(row, "question")):
        raise ValueError('there is no "question"')
    # A misspelt key must not turn a question into one that has no answer.
    if "answer" not in row and "right" not in row:
        raise ValueError('there is no "answer" (null if the library does not hold it)')
    right = _regex(row, "right") or _expected(row.get("answer"))
    edit = _text(row, "replace")
    return Question(
        id=default_id if row.get("id") is None else str(row["id"]),
        text=text,
        right=right,
        wrong=_regex(row, "wrong"),
        passage=_regex(row, "passage") or (whole_value(edit) if edit else right),
        file=_text(row, "file"),
    )


def _expected(answer: Any) -> re.Pattern[str] | None:
    if answer is None:
        return None
    values = answer if isinstance(answer, list) else [answer]
    if not values or not all(type(v) in (str, int, float) and _plain(str(v)) for v in values):
        raise ValueError('"answer" must be text, a number, a list of those, or null')
    return whole_value(*(str(value).strip().removesuffix(".") or "." for value in values))


def _text(row: dict[str, Any], key: str) -> str | None:
    value = row.get(key)
    if value is not None and not (isinstance(value, str) and _plain(value)):
        raise ValueError(f'"{key}" must be text, and not empty')
    return value


def _regex(row: dict[str, Any], key: str) -> re.Pattern[str] | None:
    if not (pattern := _text(row, key)):
        return None
    # Folding the whole pattern would turn \S into \s.
    unaccented = re.sub(r"[^\x00-\x7f]+", lambda found: fold(found[0]), pattern)
    try:
        return re.compile(unaccented, re.IGNORECASE)
    except re.error as error:
        raise ValueError(f'"{key}" is not a regular expression ({error})') from error


def _plain(text: str) -> str:
    return " ".join(fold(text).split())


def _bare_numbers(text: str) -> str:
    ungrouped = _GROUPED_DIGITS.sub(lambda found: re.sub("[, ]", "", found[0]), text)
    return _TRAILING_ZEROS.sub(r"\1\2", ungrouped)
