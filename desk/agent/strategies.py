"""The ways to answer, as settings of the one loop. All but `auto` exist to be compared with it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import PurePath

from desk.agent.auto import auto
from desk.agent.evidence import Output
from desk.agent.guided import reading_plan, tools_plan
from desk.agent.lookup import reranked, search, show
from desk.agent.loop import Loop
from desk.agent.passages import Excerpt, Passage
from desk.agent.plan import Plan
from desk.agent.question import Question
from desk.agent.results import Outcome
from desk.agent.run import Run
from desk.agent.transcript import fenced
from desk.agent.wording import note, preamble
from desk.errors import DeskError
from desk.text import one_line

Strategy = Callable[[Run, Question], Outcome]

_MOST_CHARACTERS_A_TOKEN = 8
_MOST_NAMES = 40
_TOOLS = {
    "agent": ["grep", "read"],
    "agent-search": ["search", "grep", "read"],
    "rlm": ["context", "llm_query"],
}
_CALLS_OF = {
    "context": {"sources", "document"},
    "llm_query": {"llm_query_batched"},
}


def whole(run: Run, question: Question) -> Outcome:
    sources, window = run.access.sources(), run.model.card.window
    characters = sum(source.characters for source in sources)
    if characters <= window * _MOST_CHARACTERS_A_TOKEN:
        with run.step("look"):
            texts = {each.source: run.call("document", source=each.source) for each in sources}
        shown = "\n".join(f"{_name(source)}:\n{fenced(text)}" for source, text in texts.items())
        task = note("task", excerpts=shown, question=question.in_full)
        loop = Loop(run, question, reading_plan(run, task))
        if loop.fits():
            run.evidence.outputs += map(Output, texts.values())
            return loop.converse()
    reason = f"The text does not fit: {characters:,} characters, and a window of {window:,} tokens."
    return Outcome("not_found", reason=reason)


def rag(run: Run, question: Question) -> Outcome:
    with run.step("look"):
        hits = search(run, question.in_full, 32, using="dense")
    return _read(run, question, hits)


def hybrid(run: Run, question: Question) -> Outcome:
    with run.step("look"):
        hits = search(run, question.in_full, 48)
    return _read(run, question, reranked(run, question.in_full, hits)[:16])


def _read(run: Run, question: Question, hits: Sequence[Passage]) -> Outcome:
    excerpts: list[Excerpt] = [[hit] for hit in hits]
    task = note("task", excerpts=show(run, excerpts, 0.7), question=question.in_full)
    return Loop(run, question, reading_plan(run, task)).converse()


def _with_tools(name: str, run: Run, question: Question) -> Outcome:
    """No opening search: the model has only these tools, and has to look for itself."""
    tools, run.allowed = _TOOLS[name], calls_allowed(name)
    run.access.require_scroll()
    sources = run.access.sources()
    if "context" in tools:
        characters = sum(source.characters + 2 for source in sources) - 2
        library = note("context_size", characters=characters)
    else:
        names = [f"{_name(each.source)}: {each.characters:,} characters" for each in sources]
        library = note("listing", count=len(sources), names="\n".join(names[:_MOST_NAMES]))
    described = "\n".join(note(f"tool_{tool}") for tool in tools)
    example = note(f"example_{tools[0]}")
    task = f"{library}\n\n{note('question', question=question.in_full)}"
    if run.model.card.guided:
        plan = tools_plan(task, described, example)
    else:
        plan = Plan(preamble("tools", tools=described, example=example), task)
    return Loop(run, question, plan).converse()


def calls_allowed(strategy: str | None) -> set[str] | None:
    """The host calls that a strategy's code may make; None for all."""
    if strategy not in _TOOLS:
        return None
    return set().union(*(_CALLS_OF.get(tool, {tool}) for tool in _TOOLS[strategy]))


def _name(source: str) -> str:
    return one_line(PurePath(source).name)


STRATEGIES: dict[str, Strategy] = {
    "auto": auto,
    "whole": whole,
    "rag": rag,
    "hybrid": hybrid,
    **{name: partial(_with_tools, name) for name in _TOOLS},
}


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise DeskError("bad_setting", f"Unknown strategy {name!r}. Use: {', '.join(STRATEGIES)}.")
    return STRATEGIES[name]
