"""Turns a conversation into tokens with the model's own chat template.

The template is rendered with placeholders, and never sees a message's text. Its markup and the
messages are then tokenized apart, so that no text can become a control token.
"""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NoReturn

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from desk.errors import DeskError
from desk.inference.chat import Message
from desk.inference.vocabulary import Vocabulary

THINK, END_THINK = "<think>", "</think>"
_CLOSING = f"\n{END_THINK}\n\n"
_PLACEHOLDER = re.compile("\ue000([0-9]+)\ue001")
_CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant{{ '\\n' }}"
)


@dataclass(frozen=True)
class Turn:
    """A message as tokens, with the markup that comes before it."""

    message: Message
    tokens: Sequence[int]


@dataclass(frozen=True)
class Prompt:
    turns: Sequence[Turn]
    tokens: list[int]
    """The turns, then the markup that opens the reply."""
    preamble: int
    """How many of the tokens come from fixed messages."""
    closing: list[int]
    """The markup that ends the reasoning, if the reply starts inside it."""


class Template:
    def __init__(self, source: str, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._source = source or _CHATML
        can_reason = THINK in source and len(vocabulary.markup(END_THINK)) == 1
        self._closing = vocabulary.markup(_CLOSING) if can_reason else []
        # A batch repeats its leading messages, and a transcript is measured again and again.
        self._plain = lru_cache(256)(vocabulary.plain)
        self._layout = lru_cache(64)(self._lay_out)

    def forget(self) -> None:
        self._plain.cache_clear()

    def prompt(
        self, messages: Sequence[Message], *, reason: bool = False, earlier: Sequence[Turn] = ()
    ) -> Prompt:
        """As far as `messages` repeat `earlier` turns, their tokens are kept, reasoning and all.

        Qwen's template would drop that reasoning, and its cache cannot be cut back to match.
        """
        reason = reason and bool(self._closing)
        slots, cue = self._layout(tuple(message.role for message in messages), reason)
        turns: list[Turn] = []
        tokens: list[int] = []
        preamble, repeating, fixed = 0, True, True
        for place, (markup, index) in enumerate(slots):
            message = messages[index]
            repeating = repeating and place < len(earlier) and earlier[place].message == message
            turn = (
                earlier[place]
                if repeating
                else Turn(message, markup + self._plain(message.content))
            )
            if fixed and not message.fixed and tokens and message.role == "user":
                preamble += len(markup)
            turns.append(turn)
            tokens += turn.tokens
            if fixed := fixed and message.fixed:
                preamble = len(tokens)
        return Prompt(turns, tokens + cue, preamble, self._closing if reason else [])

    def _lay_out(
        self, roles: tuple[str, ...], reason: bool
    ) -> tuple[list[tuple[list[int], int]], list[int]]:
        """Each message's index with the markup before it, and the markup that opens the reply."""
        vocabulary = self._vocabulary
        *parts, cue = _PLACEHOLDER.split(self._render(roles, reason))
        if {int(index) for index in parts[1::2]} != set(range(len(roles))) or not roles:
            raise _unusable("it leaves messages out")
        opened = cue.rstrip().endswith(THINK)
        if reason and not opened:
            cue += f"{THINK}\n"
        elif opened and not reason:
            cue += _CLOSING
        markups = [vocabulary.markup(text) for text in parts[::2]]
        if vocabulary.wants_bos and markups[0][:1] != [vocabulary.bos]:
            markups[0].insert(0, vocabulary.bos)
        return list(zip(markups, map(int, parts[1::2]), strict=True)), vocabulary.markup(cue)

    def _render(self, roles: tuple[str, ...], reason: bool) -> str:
        messages = [{"role": role, "content": f"\ue000{i}\ue001"} for i, role in enumerate(roles)]
        try:
            return self._filled(messages, reason)
        except DeskError:
            if roles[:2] != ("system", "user"):
                raise
        # Some templates have no system role, and expect its text in the first question.
        system, first, *rest = messages
        first["content"] = f"{system['content']}\n\n{first['content']}"
        return self._filled([first, *rest], reason)

    def _filled(self, messages: list[dict[str, str]], reason: bool) -> str:
        try:
            return _compiled(self._source).render(
                messages=messages,
                add_generation_prompt=True,
                enable_thinking=reason,
                bos_token=self._vocabulary.text([self._vocabulary.bos]),
                eos_token=self._vocabulary.text([self._vocabulary.eos]),
                raise_exception=_refuse,
                strftime_now=time.strftime,
            )
        except (jinja2.TemplateError, TypeError) as error:
            raise _unusable(str(error)) from error


@lru_cache(4)
def _compiled(source: str) -> jinja2.Template:
    """A template comes with the model's file, so it runs in Jinja's sandbox."""
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    return environment.from_string(source)


def _refuse(reason: str) -> NoReturn:
    raise jinja2.TemplateError(reason)


def _unusable(reason: str) -> DeskError:
    message = f"This model's chat template cannot hold the conversation ({reason}). Use another."
    return DeskError("bad_model", message)
