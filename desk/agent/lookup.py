"""Finds the excerpts that a question is shown."""

from collections.abc import Sequence

from desk.agent.passages import Excerpt, Passage, numbered
from desk.agent.run import Run
from desk.agent.terms import language_of
from desk.agent.wording import note
from desk.inference.chat import Message


def search(run: Run, query: str, limit: int, using: str = "") -> list[Passage]:
    limit = min(limit, run.access.max_limit or limit)
    return [
        Passage.of_row(row) for row in run.call("search", query=query, limit=limit, using=using)
    ]


def reranked(run: Run, query: str, hits: Sequence[Passage]) -> list[Passage]:
    """Best first by the cross-encoder, if there is one and it knows the text's language."""
    reranker = run.workspace.models.reranker()
    if not (reranker and hits):
        return list(hits)
    if reranker.languages and language_of(f"{query} {hits[0].text}") not in reranker.languages:
        return list(hits)
    scores = reranker.score(query, [hit.text for hit in hits])
    return [hit for _, hit in sorted(zip(scores, hits, strict=True), key=lambda pair: -pair[0])]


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
