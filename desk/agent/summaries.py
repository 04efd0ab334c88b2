"""Summarizes more than fits a window, as a tree whose leaves point to their text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from desk.agent.passages import sentences
from desk.agent.terms import keys_of, names_and_numbers
from desk.agent.tree import Node, in_groups
from desk.agent.wording import note
from desk.errors import DeskError
from desk.text import one_line

if TYPE_CHECKING:
    from desk.agent.run import Run

MapItems = Callable[[str, Sequence[str]], list[dict[str, Any]]]

_LONGEST_PIECE = 12_000
_LONGEST_SUMMARY = 700
_MOST_CHILDREN = 8


def summarize(run: "Run", map_items: MapItems, source: str | None, focus: str) -> str:
    """The root's summary, then its children's, each with the place where its text begins."""
    every = [each["source"] for each in run.library.sources()]
    names = [run.library.resolve(source)] if source else every
    size = min(_LONGEST_PIECE, run.model.card.window)
    instruction = f"{note('summarize')} {note('summarize_focus', focus=focus) if focus else ''}"

    def condensed(texts: Sequence[str]) -> list[str]:
        results = map_items(instruction.strip(), texts)
        if error := next((each["error"] for each in results if each["error"]), None):
            raise DeskError("summary_failed", f"A part could not be summarized: {error}")
        return [_faithful(each["value"], text) for each, text in zip(results, texts, strict=True)]

    known = run.workspace.summaries
    pieces = [piece for name in names for piece in _pieces(run, name, size)]
    if not pieces:
        raise DeskError("bad_call", "There is no text to summarize.")
    level = [
        replace(piece, id=f"s{len(known) + number}", text=text)
        for number, (piece, text) in enumerate(
            zip(pieces, condensed([piece.expanded() for piece in pieces]), strict=True), 1
        )
    ]
    while len(level) > 1:
        groups = in_groups(level, max(2, min(_MOST_CHILDREN, size // _LONGEST_SUMMARY)))
        texts = condensed(["\n".join(node.text for node in group) for group in groups])
        level = [Node.above(group, text) for group, text in zip(groups, texts, strict=True)]
    known += level[0].walk()
    run.workspace.sources.update(names)
    return "\n\n".join([level[0].text, *(child.line for child in level[0].children)])


def _pieces(run: "Run", source: str, size: int) -> Iterator[Node]:
    text, start = run.call("document", source=source), 0
    for _, end in sentences(text):
        if end - start >= size * 0.9 or end == len(text):
            place = run.access.record_at(source, start).payload["place"]
            where = one_line(f"{PurePath(source).name}, {place}")
            yield Node("", "", original=text[start:end].__str__, where=where)
            start = end


def _faithful(summary: str, text: str) -> str:
    """Without the sentences that name what the text does not; failing all, the text's opening."""
    held, kept = keys_of(text), ""
    for start, end in sentences(summary):
        terms = [term for term in names_and_numbers(summary[start:end]) if not term.is_in(held)]
        if not terms and len(kept) + end - start <= _LONGEST_SUMMARY:
            kept += summary[start:end]
    return one_line(kept or text[slice(*next(sentences(text), (0, 0)))])
