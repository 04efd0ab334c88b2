"""The default strategy: the engine looks first, then has the model read, compute or summarize."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from threading import Thread

from desk.agent import guided
from desk.agent.lookup import reranked, search, show
from desk.agent.loop import Loop
from desk.agent.passages import Passage
from desk.agent.plan import Plan
from desk.agent.question import Question
from desk.agent.reading import look_up
from desk.agent.results import Outcome
from desk.agent.run import Run
from desk.agent.survey import named_in, needs_rows, short_name, tables_for
from desk.agent.table import Table
from desk.agent.terms import stems
from desk.agent.verdict import yes_or_no
from desk.agent.wording import note, preamble
from desk.errors import DeskError

_CANDIDATES = 20
_FIRST_PAGE = 4
_SECOND_PAGE = 8
_MOST_NAMES = 12


def auto(run: Run, question: Question) -> Outcome:
    sources = run.access.sources()
    prose = {source.source for source in sources if source.kind == "prose"}
    Thread(target=_load_the_model, args=[run], daemon=True).start()
    with run.step("look"):
        hits = search(run, question.in_full, _CANDIDATES) if run.access.may("QUERY") else []
        tabular = run.access.may_scroll and any(hit.source not in prose for hit in hits[:3])
        describe = tabular or (run.access.may_scroll and question.aggregates)
        tables = tables_for(run, question, hits) if describe else []
    if question.wants_summary and run.access.may_scroll and sources:
        return _summarize(run, question, hits)
    over_rows = needs_rows(question, tables, hits, prose)
    computes = over_rows or (question.is_about_the_text and run.access.may_scroll and bool(sources))
    if run.model.card.guided:
        if computes:
            return guided.compute(run, question, tables[0] if over_rows else None, hits)
        read = yes_or_no if question.is_yes_or_no else look_up
        return read(run, question, hits)

    parts = [_library(run, question, tables)]
    further: Iterator[str] = iter(())
    if computes:
        parts.append(note("must_compute"))
    else:
        hits = reranked(run, question.in_full, hits)
        parts.append(show(run, [[hit] for hit in hits[:_FIRST_PAGE]], 0.3))
        further = _more_excerpts(run, hits[_FIRST_PAGE:][:_SECOND_PAGE])
    task = note("task", excerpts="\n\n".join(parts), question=question.text)
    return Loop(run, question, Plan(preamble("auto"), task, further=further)).converse()


def _load_the_model(run: Run) -> None:
    """A failure comes again where the model is first used, and is reported there."""
    with suppress(DeskError):
        run.workspace.chat_model()


def _more_excerpts(run: Run, hits: Sequence[Passage]) -> Iterator[str]:
    if hits:
        yield note("more_excerpts", excerpts=show(run, [[hit] for hit in hits], 0.3))


def _library(run: Run, question: Question, tables: Sequence[Table]) -> str:
    """What a free model is told of the library: its collections, some names, and its tables."""
    sources = run.access.sources()
    names = [repr(short_name(source.source, sources)) for source in sources[:_MOST_NAMES]]
    lines = [
        note(
            "library",
            today=run.record.started[:10],
            collections=", ".join(run.access.collections()),
            count=len(sources),
            names=", ".join(names + ["..."] * (len(sources) > _MOST_NAMES)),
        )
    ]
    for table in tables[:3]:
        columns = table.described(question.in_full)
        lines.append(note("table", name=table.name, rows=table.source.records, columns=columns))
    return "\n".join(lines)


def _summarize(run: Run, question: Question, hits: Sequence[Passage]) -> Outcome:
    """The engine writes this one line of code itself: there is nothing for a model to decide."""
    sources = run.access.sources()
    chosen = [source.source for source in named_in(question.subject, sources)]
    focus = ""
    if not chosen and stems(question.subject) and hits:
        chosen, focus = [hits[0].source], question.in_full
    calls = [f"summarize({name!r}, {focus!r})" for name in chosen] or ["summarize()"]
    code = f"FINAL('\\n\\n'.join([{', '.join(calls)}]))" if calls[1:] else f"FINAL({calls[0]})"
    return Loop(run, question, Plan([], question.text, chances=1)).conclude(code)
