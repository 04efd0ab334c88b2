"""Finds the excerpts that a question is shown."""

from collections.abc import Sequence

from desk.agent.passages import Excerpt, Passage, numbered
from desk.agent.run import Run
from desk.agent.terms import language_of
from desk.agent.wording import note
from desk.inference.chat import Message
from desk.text import one_line


def search(run: Run, query: str, limit: int, using: str = "") -> list[Passage]:
    limit = min(limit, run.access.max_limit or limit)
    return [
        Passage.of_row(row) for row in run.call("search", query=query, limit=limit, using=using)
    ]


def rerank_scores(run: Run, query: str, hits: Sequence[Passage]) -> list[float] | None:
    """The cross-encoder's, if there is one and it knows the text's language."""
    reranker = run.workspace.models.reranker()
    if not (reranker and hits):
        return None
    language = language_of(f"{query} {hits[0].text}")
    if reranker.languages and language not in reranker.languages:
        return None
    with run.step("look"):
        return reranker.score(query, [one_line(hit.text) for hit in hits])


def reranked(run: Run, query: str, hits: Sequence[Passage]) -> list[Passage]:
    if scores := rerank_scores(run, query, hits):
        return [hit for _, hit in sorted(zip(scores, hits, strict=True), key=lambda each: -each[0])]
    return list(hits)


def show(run: Run, excerpts: Sequence[Excerpt], share_of_window: float) -> str:
    """As many of the excerpts as fit, as text for the model. They then count as evidence."""
    model, kept = run.model, list(excerpts)
    with run.step("look") as step:
        while kept:
            step.output = numbered(kept, with_sources=not model.card.guided)
            if (
                model.count_tokens([Message("user", step.output)])
                <= model.card.window * share_of_window
            ):
                run.evidence.shown += [passage for excerpt in kept for passage in excerpt]
                return step.output
            kept.pop()
        step.output = note("no_excerpts")
        return step.output
