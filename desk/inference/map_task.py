"""What `llm_map` is asked to do: checked once, then worded for each item."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from desk.errors import DeskError
from desk.inference.chat import Message
from desk.text import one_line

MOST_LABELS = 200

_CLOSED_QUESTION = re.compile(r"(is|are|was|were|do|does|did|has|have|can)\b[^?]*\?", re.IGNORECASE)


def bad_map(message: str) -> DeskError:
    return DeskError("bad_map", message)


def as_text(value: Any) -> str:
    """An item or a value as the model reads it: text as it is, anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


@dataclass(frozen=True)
class Task:
    instruction: str
    labels: tuple[Any, ...]
    schema: Mapping[str, Any] | None
    examples: tuple[tuple[str, str], ...]
    """Each an item and its result, as the model reads them."""

    @classmethod
    def checked(cls, instruction: Any, labels: Any, schema: Any, examples: Any) -> "Task":
        """The arguments may come from a model's code, so nothing is assumed of them."""
        if not isinstance(instruction, str) or not instruction.strip():
            raise bad_map("Give an instruction, such as 'Is this message spam?'.")
        if labels is not None and schema is not None:
            raise bad_map("Give labels or a schema, not both.")
        if schema is not None and not isinstance(schema, Mapping):
            raise bad_map('A schema is a JSON Schema, such as {"type": "integer"}.')
        labels = () if labels is None else _checked_labels(labels)
        shown = []
        for item, value in _pairs(examples or ()):
            if labels and as_text(value) not in map(as_text, labels):
                raise bad_map(
                    f"An example has the label {value!r}, which is not in {list(labels)}."
                )
            result = as_text(value) if schema is None else json.dumps(value, ensure_ascii=False)
            shown.append((as_text(item), result))
        return cls(instruction.strip(), labels, schema, tuple(shown))

    @property
    def options(self) -> list[str]:
        """How the model says each label."""
        return self._verdicts or [as_text(label) for label in self.labels]

    @property
    def opening(self) -> str:
        return "Label: " if self.labels and not self._verdicts else ""

    @property
    def _verdicts(self) -> list[str]:
        """For "Is it X?" with X and not X: without examples, a model weighs Yes and No better."""
        words = [as_text(label).lower() for label in self.labels]
        if len(words) != 2 or self.examples or not _CLOSED_QUESTION.fullmatch(self.instruction):
            return []
        for verdicts, (yes, no) in ((["Yes", "No"], words), (["No", "Yes"], words[::-1])):
            asked = re.search(rf"\b{re.escape(yes)}\W*$", self.instruction.lower())
            if (yes, no) in (("yes", "no"), ("true", "false")) or (asked and no == f"not {yes}"):
                return verdicts
        return []

    def conversation(self, item: str) -> list[Message]:
        """All that is long comes before the item, so that it is evaluated once."""
        if self._verdicts:
            asked = f'Text: "{one_line(item)}"\n\n{self.instruction}'
            return [Message("system", "You are a careful assistant."), Message("user", asked)]
        if self.labels:
            return [Message("system", "You label texts."), Message("user", self._sheet(item))]
        rule = "Reply with the result only."
        if self.schema is not None:
            rule = f"Reply in JSON, by this schema: {as_text(self.schema)}"
        messages = [Message("system", f"{self.instruction}\n{rule}")]
        for text, result in self.examples:
            messages += [Message("user", text), Message("assistant", result)]
        return [*messages, Message("user", item)]

    def _sheet(self, item: str) -> str:
        shown = [f"Text: {one_line(text)}\nLabel: {label}" for text, label in self.examples]
        task = f"{self.instruction}\nLabels: {', '.join(self.options)}"
        return "\n\n".join([task, *shown, f"Text: {one_line(item)}"])


def _checked_labels(labels: Any) -> tuple[Any, ...]:
    if not isinstance(labels, list | tuple):
        raise bad_map("Give the labels as a list, such as ['spam', 'not spam'].")
    distinct = {as_text(label).strip(): label for label in labels}
    if "" in distinct or not 2 <= len(distinct) <= MOST_LABELS:
        raise bad_map(f"Give 2 to {MOST_LABELS} different labels, none of them empty.")
    return tuple(distinct.values())


def _pairs(examples: Any) -> list[Sequence[Any]]:
    """Examples as (item, result) pairs, a dict from item to result, or dicts of text and label."""
    if isinstance(examples, Mapping):
        return list(examples.items())
    pairs: list[Sequence[Any]] = []
    for example in examples if isinstance(examples, list | tuple) else [None]:
        if isinstance(example, Mapping) and {"text", "label"} <= set(example):
            pairs.append((example["text"], example["label"]))
        elif isinstance(example, list | tuple) and len(example) == 2:
            pairs.append(example)
        else:
            raise bad_map("Give the examples as pairs, such as [('Win a prize now', 'spam')].")
    return pairs
