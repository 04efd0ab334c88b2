"""Decides whether a question needs all the data, and tells the model what that data is like."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from desk.agent.passages import Passage, one_line
from desk.agent.question import Question
from desk.agent.run import Run
from desk.agent.terms import keys_of, stems
from desk.gateway import Source

_MOST_TABLES = 6
_MOST_COLUMNS = 40
_FEW_VALUES = 8
_LONGEST_VALUE = 40


@dataclass(frozen=True)
class Table:
    source: Source
    name: str
    """The shortest name that `tables` knows it by."""
    columns: list[dict[str, Any]]

    @property
    def words(self) -> frozenset[str]:
        """Of its name, its columns, and the values that recur in them."""
        names = " ".join(column["name"] for column in self.columns)
        values = [
            str(value)
            for column in self.columns
            for value, count in column["commonest"]
            if len(str(value)) <= _LONGEST_VALUE and (count > 1 or self.source.records < 20)
        ]
        return keys_of(f"{PurePath(self.name).stem} {names} {' '.join(values)}")

    @property
    def shape(self) -> list[str]:
        return [column["name"] for column in self.columns]

    def described(self, question: str) -> str:
        return "\n".join(_column_line(column, question) for column in self.columns[:_MOST_COLUMNS])


def short_name(source: str, sources: Sequence[Source]) -> str:
    name = PurePath(source).name
    return name if sum(other.source.endswith(name) for other in sources) == 1 else source


def named_in(question: str, sources: Sequence[Source]) -> list[Source]:
    """The sources whose file names the question comes closest to, if it names any."""
    asked = stems(question)

    def closeness(source: Source) -> float:
        name = PurePath(source.source)
        words = stems(name.stem.replace("_", " "))
        return 2 * (name.name.lower() in question.lower()) + len(words & asked) / max(len(words), 1)

    best = max(map(closeness, sources), default=0)
    return [source for source in sources if closeness(source) == best >= 0.5]


def tables_for(run: Run, question: Question, hits: Sequence[Passage]) -> list[Table]:
    """The tables and logs that the question is likeliest to be about, best first."""
    sources = run.access.sources()
    tabular = {source.source: source for source in sources if source.kind != "prose"}
    named = [source.source for source in named_in(question.in_full, list(tabular.values()))]
    found = [hit.source for hit in hits if hit.source in tabular]
    tables = [
        Table(tabular[source], short_name(source, sources), run.call("columns", source=source))
        for source in list(dict.fromkeys([*named, *found, *tabular]))[:_MOST_TABLES]
    ]
    asked = stems(question.in_full)
    return sorted(
        tables, key=lambda table: -len(asked & table.words) - (table.source.source in named)
    )


def needs_rows(
    question: Question, tables: Sequence[Table], hits: Sequence[Passage], prose: set[str]
) -> bool:
    """ "How many ERROR entries?" is for code; "How many men were lost?" is for the report."""
    if not (tables and question.aggregates):
        return False
    if not prose or question.is_about_records:
        return True
    asked = stems(question.in_full)
    in_prose = max(
        (len(asked & stems(hit.text)) for hit in hits[:5] if hit.source in prose), default=0
    )
    in_rows = [
        len(asked & (tables[0].words | stems(hit.text))) for hit in hits if hit.source not in prose
    ]
    return max([len(asked & tables[0].words), *in_rows]) >= max(in_prose, 1)


def _column_line(column: dict[str, Any], question: str) -> str:
    values = [value for value, _ in column["commonest"]]
    if column["distinct"] > _FEW_VALUES:
        asked = [
            value
            for value in values
            if len(str(value)) > 2 and str(value).lower() in question.lower()
        ]
        values = list(dict.fromkeys([*asked, *values]))[: 1 if len(str(values[0])) > 12 else 2]
    shown = ", ".join(_shortened(value) for value in values)
    more = ", ..." if column["distinct"] > len(values) else ""
    missing = " or None" if column["missing"] else ""
    return f"- {column['name']!r} ({column['type']}{missing}): {shown}{more}"


def _shortened(value: object) -> str:
    if not isinstance(value, str):
        return repr(value)
    longest = _LONGEST_VALUE * 2
    return repr(one_line(value)[:longest] + ("..." if len(value) > longest else ""))
