"""For a small model, the engine chooses the form of each turn and constrains it."""

from collections.abc import Sequence
from dataclasses import replace

from desk.agent.loop import Loop
from desk.agent.passages import Passage
from desk.agent.plan import Form, Plan
from desk.agent.question import Question
from desk.agent.results import Outcome
from desk.agent.run import Run
from desk.agent.survey import named_in, parts_of, short_name
from desk.agent.table import Table
from desk.agent.terms import stems
from desk.agent.wording import note, preamble

CODE = Form("```python\n", stop=("```",), most_tokens=200)
# After a space, a name is spelled in the same tokens as in the text, so it is copied more surely.
ANSWER = Form("Answer:", stop=("\n",), most_tokens=64)


def reading_plan(run: Run, task: str) -> Plan:
    """To answer from what the task shows, with no code."""
    if run.model.card.guided:
        return Plan(preamble("read_words"), task, False, ANSWER, with_history=False)
    return Plan(preamble("read"), task, runs_code=False)


def tools_plan(task: str, tools: str, example: str) -> Plan:
    """Left to choose, a small model searches for ever. So it looks and answers by turns."""
    examples = preamble("tools_guided", tools=tools, example=example)
    further = iter([note("look_again")])
    return Plan(examples, task, form=CODE, after_output=ANSWER, further=further, patience=1)


def compute(run: Run, question: Question, table: Table | None, hits: Sequence[Passage]) -> Outcome:
    """The engine writes the line that loads the data, and the model writes the rest."""
    asked = question.text if question.continues else question.in_full
    start = _start_of_code(question, table)
    if table.needs_judgement_for(question) if table else question.judges_lines:
        asked, start = note("takes_judgement", question=asked), "items = ["
    if not table:
        task = note("question", question=asked)
        return _converse(run, question, "prose", f"{_text(run, question)}\n{start}", task)

    about, loading = question.in_context, _rows(run, question, table)
    found = [hit.text for hit in hits if hit.source == table.source.source]
    sample = max(found, key=lambda text: len(stems(text) & stems(about)), default="")
    # A small model cannot mend its code, but may write other code when shown all the columns.
    for columns in dict.fromkeys([table.touched_by(question, sample), table.described(about)]):
        task = note("task", excerpts=note("rows", columns=columns), question=asked)
        outcome = _converse(run, question, table.source.kind, f"{loading}\n{start}", task)
        start = ""
        if outcome.status == "answered":
            break
    return outcome


def _start_of_code(question: Question, table: Table | None) -> str:
    """Where the question leaves no doubt of the calculation, the model only fills it in."""
    if not table:
        return "FINAL(len(re.findall(" if question.counts_occurrences else ""
    if question.counts_every_row:
        return "FINAL(len(rows))"
    subjects = table.subjects_of(question)
    if question.counts_plainly and not (subjects or question.counts_occurrences):
        return "FINAL(sum(1 for r in rows"
    has_amounts = any(column["type"] == "number" for column in table.columns)
    one_category = [column["type"] for column in subjects] in (["text"], ["date"])
    return "FINAL(Counter(" if question.ranks and one_category and not has_amounts else ""


def _converse(run: Run, question: Question, kind: str, start: str, task: str) -> Outcome:
    plan = Plan(
        preamble(f"compute_{kind}"),
        task,
        form=replace(CODE, opening=CODE.opening + start),
        takes_last_value=True,
        patience=1,
        with_history=bool(question.continues),
    )
    return Loop(run, question, plan).converse()


def _rows(run: Run, question: Question, table: Table) -> str:
    sources = run.access.sources()
    with run.step("look"):
        names = [short_name(part.source, sources) for part in parts_of(run, question, table)]
    if len(names) == sum(source.kind != "prose" for source in sources) > 2:
        return "rows = [r for table in tables.values() for r in table]"
    return "rows = " + " + ".join(f"tables[{name!r}]" for name in names)


def _text(run: Run, question: Question) -> str:
    sources = run.access.sources()
    named = named_in(question.in_full, sources)
    whole = f"documents[{short_name(named[0].source, sources)!r}]" if len(named) == 1 else "context"
    return f"text = {whole}"
