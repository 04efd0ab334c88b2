"""For a small model, the engine chooses the form of each turn and constrains it."""

from collections.abc import Sequence
from dataclasses import replace

from desk.agent.lookup import reranked, show
from desk.agent.loop import Loop
from desk.agent.passages import Passage
from desk.agent.plan import Form, Plan
from desk.agent.question import Question
from desk.agent.results import Outcome
from desk.agent.run import Run
from desk.agent.survey import Table, named_in, short_name
from desk.agent.wording import grammar, note, preamble

CODE = Form("```python\n", stop=("```",), most_tokens=200)
CODE_OR_ANSWER = Form(grammar=grammar("turn"), most_tokens=200)
ANSWER = Form("FINAL(", stop=("\n",), most_tokens=64)


def reading_plan(run: Run, task: str) -> Plan:
    """To answer from what the task shows, with no code."""
    if run.model.card.guided:
        return Plan(preamble("read_guided"), task, False, ANSWER, with_history=False)
    return Plan(preamble("read"), task, runs_code=False)


def look_up(run: Run, question: Question, hits: Sequence[Passage]) -> Outcome:
    hits = reranked(run, question.in_full, hits)
    task = note(
        "task", excerpts=show(run, [[hit] for hit in hits[:4]], 0.5), question=question.in_full
    )
    return Loop(run, question, reading_plan(run, task)).converse()


def compute(run: Run, question: Question, tables: Sequence[Table]) -> Outcome:
    """The engine writes the line that loads the data, and the model writes the rest."""
    kind, loading, data = _rows(run, question, tables) if tables else _text(run, question)
    task = note("task", excerpts=data, question=question.in_full)
    form = replace(CODE, opening=f"{CODE.opening}{loading}\n")
    plan = Plan(
        preamble(kind), task, form=form, takes_last_value=True, chances=3, with_history=False
    )
    return Loop(run, question, plan).converse()


def _rows(run: Run, question: Question, tables: Sequence[Table]) -> tuple[str, str, str]:
    best, sources = tables[0], run.access.sources()
    # Files of one shape are one table, unless the question tells them apart by name.
    alike = [table.source for table in tables if table.shape == best.shape]
    if len(alike) == len(tables):
        alike = [source for source in sources if source.kind == best.source.kind]
    chosen = named_in(question.in_full, alike) or alike
    loading = "rows = " + " + ".join(f"tables[{short_name(s.source, sources)!r}]" for s in chosen)
    return "compute_rows", loading, note("rows", columns=best.described(question.in_full))


def _text(run: Run, question: Question) -> tuple[str, str, str]:
    sources = run.access.sources()
    named = named_in(question.in_full, sources)
    whole = f"documents[{short_name(named[0].source, sources)!r}]" if len(named) == 1 else "context"
    return "compute_text", f"text = {whole}", note("text", count=len(sources))
