"""All that the engine says to a model is data, in the prompts folder."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from desk.inference.chat import Message


@cache
def all_prompts() -> dict[str, str]:
    folder = files("desk.agent") / "prompts"
    entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    return {entry.name: entry.read_text(encoding="utf-8") for entry in entries}


def preamble(name: str, **values: str) -> list[Message]:
    """A system message and any example turns. They hold no library text, so they can be cached."""
    text = all_prompts()[f"{name}.txt"]
    parts = re.split(r"^=== (\w+)\n", text.format(**values) if values else text, flags=re.M)
    turns = zip(parts[1::2], parts[2::2], strict=True)
    return [Message(role, content.strip(), fixed=True) for role, content in turns]  # type: ignore[arg-type]


def preamble_in(language: str | None, name: str) -> list[Message]:
    """A small model answers in the language of its examples."""
    translated = f"{name}_{language}"
    return preamble(translated if f"{translated}.txt" in all_prompts() else name)


def note(name: str, /, **values: object) -> str:
    return str(_notes()[name]).strip().format(**values)


@cache
def _notes() -> dict[str, str]:
    return tomllib.loads(all_prompts()["notes.toml"])
