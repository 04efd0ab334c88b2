"""What a chat remembers: its recent turns whole, and the older ones folded into a tree."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from desk.agent.terms import names_and_numbers
from desk.agent.tree import Node, in_groups
from desk.agent.wording import note
from desk.inference.chat import ChatModel, Message
from desk.text import fold, one_line

_FAN_OUT = 4
_GIST = 160
_ASKS_AGAIN = r"^(and|what about|how about|et)\b(?! (wh|how|qu|com|pourquoi))"
_POINTS_BACK = re.compile(
    r"^(and|what about|how about|et)\b|\b(he|she|it|they|him|her|his|its|their|them|those|that one"
    r"|(?<!is )(?<!are )(?<!was )(?<!were )there|the same|then|that (?:\w+ ?)?\?"
    r"|ils?|elles?|lui|son|sa|ses|leurs?|celui|celle|cela)(\b|$)"
)


@dataclass(frozen=True)
class Exchange:
    question: str
    answer: str | None
    messages: Sequence[Message]
    """As the model read and wrote them, so that the next turn finds them cached."""
    verbatim: Callable[[], str]


class Memory:
    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self._folded = 0

    def messages(self, model: ChatModel, preamble: Sequence[Message]) -> list[Message]:
        """The chat so far, in at most 40% of the window that the preamble leaves."""
        taken = model.count_tokens(preamble)
        room = (model.card.window - taken) * 0.4

        def size() -> int:
            return model.count_tokens([*preamble, *self._messages()]) - taken

        if self.exchanges and size() > room:
            # Folding changes the start of the prompt, so fold much at a time.
            while self._folded < len(self.exchanges) and size() > room / 2:
                self._folded += 1
        return self._messages()

    def nodes(self) -> list[Node]:
        """Every node that `expand` can name."""
        return [node for peak in self._peaks(len(self.exchanges)) for node in peak.walk()]

    def referent(self, question: str) -> str:
        """What "he" or "that one" may stand for: the names of the turns that it leans on."""
        words: list[str] = []
        for earlier in reversed(self.exchanges[-3:]):
            if not points_back(question):
                break
            question = earlier.question
            words += [one_line(earlier.answer or "")[:80]]
            words += [term.written for term in names_and_numbers(question)] or [question]
        return " ".join(dict.fromkeys(filter(None, words)))

    def continued_by(self, question: str) -> str:
        """The last whole question, if this one only changes a part of it."""
        asked = [question, *(each.question for each in reversed(self.exchanges))]
        whole = next((each for each in asked if not re.match(_ASKS_AGAIN, fold(each))), question)
        return "" if whole is question else whole

    def _messages(self) -> list[Message]:
        recent = [message for each in self.exchanges[self._folded :] for message in each.messages]
        if not self._folded:
            return recent
        lines = "\n".join(peak.line for peak in self._peaks(self._folded))
        folded = [Message("user", note("folded", lines=lines)), Message("assistant", "Understood.")]
        return folded + recent

    def _peaks(self, count: int) -> list[Node]:
        """The fewest nodes that cover the first `count` turns: the older, the coarser."""
        level = [
            Node(
                f"t{number}", _gist([each.question, each.answer or "NOT FOUND"]), (), each.verbatim
            )
            for number, each in enumerate(self.exchanges[:count], 1)
        ]
        peaks: list[Node] = []
        while level:
            whole = len(level) - len(level) % _FAN_OUT
            peaks = level[whole:] + peaks
            groups = in_groups(level[:whole], _FAN_OUT)
            level = [Node.above(group, _gist([node.text for node in group])) for group in groups]
        return peaks


def points_back(question: str) -> bool:
    """A pronoun that comes after a name of the question's own refers to that name."""
    pronoun = _POINTS_BACK.search(fold(question))
    before = question[: pronoun.start()] if pronoun else ""
    return bool(pronoun) and all(term.opens_sentence for term in names_and_numbers(before))


def _gist(texts: Sequence[str]) -> str:
    width = _GIST // len(texts)
    return " / ".join(textwrap.shorten(text[:_GIST], width, placeholder="…") for text in texts)
