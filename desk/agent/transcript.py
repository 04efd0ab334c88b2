"""The conversation that the model reads, kept inside its window."""

import re
from collections.abc import Sequence
from dataclasses import replace

from desk.agent.wording import note
from desk.errors import DeskError
from desk.inference.chat import ChatModel, Message

# Dropping rewrites the middle of the prompt, which is then evaluated again: so drop seldom.
_SHARE_AFTER_DROPPING = 0.65


def fenced(text: str) -> str:
    """`text` inside a fence that nothing in it can close."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


class Transcript:
    """The opening messages, which stay, then pairs of a reply and what came of it."""

    def __init__(self, model: ChatModel, opening: Sequence[Message], reply_tokens: int) -> None:
        self._model = model
        self._opening = list(opening)
        self._turns: list[tuple[Message, Message]] = []
        self._outputs_dropped = 0
        self.reply_tokens = min(reply_tokens, model.card.window // 4)
        self._room = model.card.window - self.reply_tokens

    @property
    def messages(self) -> list[Message]:
        return [*self._opening, *(message for turn in self._turns for message in turn)]

    def fits(self) -> bool:
        return self._size() <= self._room

    def cut(self, text: str, most_characters: int) -> str:
        """The start of an output, as much as one turn may show."""
        spare = self._room - self._model.count_tokens(self._opening) - self.reply_tokens
        allowance = max(64, min(spare - 64, self._model.card.window // 3))
        text = text[:most_characters]
        while (tokens := self._model.count_tokens([Message("user", text)])) > allowance and text:
            text = text[: int(len(text) * allowance / tokens * 0.9)]
        return text

    def add(self, reply: str, feedback: str) -> None:
        self._turns.append((Message("assistant", reply), Message("user", feedback)))
        if not self.fits():
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        goal = self._room * _SHARE_AFTER_DROPPING
        while self._size() > goal and self._outputs_dropped < len(self._turns) - 1:
            reply, _ = self._turns[self._outputs_dropped]
            self._turns[self._outputs_dropped] = (reply, Message("user", note("output_dropped")))
            self._outputs_dropped += 1
        while self._size() > goal and self._outputs_dropped > 1:
            del self._turns[0]
            self._outputs_dropped -= 1
        if not self.fits():
            reply, feedback = self._turns.pop()
            start = replace(reply, content=reply.content[: self.reply_tokens])
            self._turns.append((start, feedback))
        if not self.fits():
            raise DeskError("out_of_budget", "The model's window is full. Raise `window`.")

    def _size(self) -> int:
        return self._model.count_tokens(self.messages)
