"""What a model is told of a table's columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from desk.agent.question import Question
from desk.agent.terms import keys_of, stems
from desk.gateway import Source
from desk.text import fold, one_line

Column = dict[str, Any]

_MOST_COLUMNS = 40
_FEW_VALUES = 8
_LONGEST_VALUE = 40
_LONGEST_LINE = 180
_IDLE_WORDS = stems("total altogether overall table file library log distinct unique listed exist")
_TIMES = re.compile(
    r"\b(\d{4}|\d\d:\d\d|date|day|week|month|year|hour|minute|when|before|after|since|between|last"
    r"|first|latest|earliest|jour|mois|annee|heure|avant|apres|depuis)s?\b"
)


@dataclass(frozen=True)
class Table:
    source: Source
    name: str
    """The shortest name that `tables` knows it by."""
    columns: list[Column]

    @property
    def words(self) -> frozenset[str]:
        """Of its name, its columns, and the values that recur in them."""
        values = [
            str(value)
            for column in self.columns
            for value, count in column["commonest"]
            if len(str(value)) <= _LONGEST_VALUE and (count > 1 or self.source.records < 20)
        ]
        return keys_of(" ".join([PurePath(self.name).stem, *self.shape, *values]))

    @property
    def shape(self) -> list[str]:
        return shape_of(self.columns)

    def needs_judgement_for(self, question: Question) -> bool:
        """It holds free text, and the question counts by a quality that no column records."""
        quality = question.quality
        recorded = any(
            _is_named(each, quality) or _asked(each, question.text) for each in self.columns
        )
        has_prose = self.source.kind == "table" and any(map(_is_prose, self.columns))
        return has_prose and bool(stems(quality) - _IDLE_WORDS) and not recorded

    def subjects_of(self, question: Question) -> list[Column]:
        """The columns that the question names, other than to state a condition."""
        text = question.in_context
        return [column for column in self._named_in(text) if not _asked(column, text)]

    def described(self, question: str) -> str:
        return "\n".join(_line(each, _typical(each, question)) for each in self._first_columns)

    def touched_by(self, question: Question, sample: str) -> str:
        """Only what the question touches: a small model uses any column that it is shown.

        `sample` is the record that has most of the question's words.
        """
        text = question.in_context
        columns = [column for column in self._first_columns if column["name"] not in self._own]
        named = self._named_in(text)
        if _TIMES.search(fold(text)) and not any(map(_is_time, named)):
            named += filter(_is_time, columns)
        lines = [
            _line(column, asked or _typical(column, text))
            for column in columns
            if (asked := _asked(column, text))
            or column in named
            or (column["type"] == "number" and not question.counts)
        ]
        if self.source.kind == "log":
            sample = one_line(sample or self.columns[0]["commonest"][0][0])[:_LONGEST_LINE]
            return "\n".join([f"- 'text' (text): {sample!r}, ...", *lines])
        unexplained = stems(text) - stems(" ".join([*lines, *self.shape]))
        prose = next(filter(_is_prose, columns), None)
        in_prose = unexplained & stems(sample) or self.needs_judgement_for(question)
        if prose and prose not in named and in_prose:
            lines.append(_line(prose, _typical(prose, text)))
        # With nothing recognized, the question is in other words than the table's.
        return "\n".join(lines) if named or (lines and question.counts) else self.described(text)

    def _named_in(self, text: str) -> list[Column]:
        named = [column for column in self.columns if _is_named(column, text)]
        return [column for column in named if column["name"] not in self._own]

    @property
    def _own(self) -> tuple[str, ...]:
        """Columns of desk's making, which a question about "lines" does not mean."""
        return ("text", "line") if self.source.kind == "log" else ()

    @property
    def _first_columns(self) -> list[Column]:
        return self.columns[:_MOST_COLUMNS]


def shape_of(columns: Sequence[Column]) -> list[str]:
    return [column["name"] for column in columns]


def _is_prose(column: Column) -> bool:
    spaced = any(str(value).count(" ") > 3 for value, _ in column["commonest"])
    return spaced and column["type"] == "text" and column["distinct"] > _FEW_VALUES


def _is_time(column: Column) -> bool:
    return bool(column["type"] == "date" or column["name"] == "timestamp")


def _is_named(column: Column, question: str) -> bool:
    name = column["name"]
    parts = stems(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name))
    return _says(question, name) or (bool(parts) and parts <= stems(question))


def _asked(column: Column, question: str) -> list[Any]:
    """The column's common values that the question mentions."""
    values = [] if _is_prose(column) else [value for value, _ in column["commonest"]]
    return [value for value in values if isinstance(value, str) and _says(question, value)]


def _says(question: str, word: str) -> bool:
    """Letter case and endings aside: "warnings" says WARN, and "July" says Jul."""
    ending = r"\w{0,6}" if len(word) > 2 and word.isalpha() else ""
    if len(word) < 3:
        return word.isalnum() and bool(re.search(rf"(?<=\W){re.escape(word)}\b", question))
    return bool(re.search(rf"(?<!\w){re.escape(fold(word))}{ending}(?!\w)", fold(question)))


def _typical(column: Column, question: str) -> list[Any]:
    values = [value for value, _ in column["commonest"]]
    if column["distinct"] <= _FEW_VALUES:
        return values
    count = 1 if len(str(values[0])) > 12 else 2
    return _asked(column, question) or values[:count]


def _line(column: Column, values: Sequence[Any]) -> str:
    shown = ", ".join(map(_shortened, values))
    more = ", ..." if column["distinct"] > len(values) else ""
    missing = " or None" if column["missing"] else ""
    return f"- {column['name']!r} ({column['type']}{missing}): {shown}{more}"


def _shortened(value: object) -> str:
    if not isinstance(value, str):
        return repr(value)
    longest = _LONGEST_VALUE * 2
    return repr(one_line(value)[:longest] + ("..." if len(value) > longest else ""))
