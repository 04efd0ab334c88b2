"""Decides whether a question needs all the data, and which data that is."""

from collections.abc import Sequence
from pathlib import PurePath

from desk.agent.passages import Passage
from desk.agent.question import Question
from desk.agent.run import Run
from desk.agent.table import Table, shape_of
from desk.agent.terms import stems
from desk.gateway import Source

_MOST_TABLES = 6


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


def parts_of(run: Run, question: Question, table: Table) -> list[Source]:
    """Files of one shape are one table, unless the question tells them apart by name."""
    others = [source for source in run.access.sources() if source.kind == table.source.kind]
    if table.source in (named := named_in(question.in_full, others)):
        others = named
    return [
        each for each in others if shape_of(run.call("columns", source=each.source)) == table.shape
    ]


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
