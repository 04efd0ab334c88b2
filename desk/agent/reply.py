"""Reads what a model wants from its reply: to run code, to answer, or neither."""

import ast
import re
import textwrap
import warnings
from dataclasses import dataclass

_REASONING = re.compile(r"\A.*(?<![\"'])</think>", re.DOTALL)
_OPEN_REASONING = re.compile(r"(?<![\"'])<think>.*", re.DOTALL)
_PYTHON_TAGS = ("python", "python3", "py", "repl", "ipython")
_FENCE = re.compile(
    rf"(?<!`)(`{{3,}})[ \t]*(?:([\w+-]*)[ \t]*\r?\n|({'|'.join(_PYTHON_TAGS)})[ \t]+|)",
    re.IGNORECASE,
)
_FINAL = re.compile(r"\bFINAL(_VAR)?\s?\(")
_LABELLED = re.compile(r"^\W{0,4}final(?: answer)?\W{0,4}:[* \t]*(.+)", re.IGNORECASE | re.M)
_ANSWER = re.compile(r"Answer:\s*(.*)", re.DOTALL)
_REFUSAL = re.compile(r"\W*(?:NOT[ _]FOUND\b|(?i:not[ _]found)\W*$)")
_MOST_FENCES = 20


@dataclass(frozen=True)
class Intent:
    """At most one of `code` and `final` is set: a turn that runs code does not also answer."""

    code: str | None = None
    final: str | None = None
    prose: str = ""


def read_reply(reply: str) -> Intent:
    """
    >>> read_reply("FINAL(Acme (UK) Ltd), as the lease says (page 2)").final
    'Acme (UK) Ltd'
    """
    text = without_reasoning(reply)
    if code := _code(text):
        return Intent(code=code)
    marks = list(_FINAL.finditer(text))[:_MOST_FENCES]
    # A FINAL that starts its line is the answer; one inside a sentence may only be talk of it.
    marks.sort(key=lambda mark: (text[mark.start() - 1 : mark.start()] not in "\n", -mark.start()))
    for mark in marks:
        if argument := _unquoted(_bracketed(text[mark.end() :])):
            return Intent(code=f"FINAL_VAR({argument!r})") if mark[1] else Intent(final=argument)
    if labelled := _LABELLED.search(text) or _ANSWER.match(text):
        return Intent(final=_unquoted(labelled[1]))
    return Intent(final=text) if is_refusal(text) else Intent(prose=text)


def without_reasoning(reply: str) -> str:
    return _OPEN_REASONING.sub("", _REASONING.sub("", reply)).strip()


def is_refusal(answer: str) -> bool:
    return bool(_REFUSAL.match(answer))


def syntax_tree(code: str) -> ast.Module | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def _code(text: str) -> str:
    tagged: list[str] = []
    untagged: list[str] = []
    position = 0
    for _ in range(_MOST_FENCES):
        if not (fence := _FENCE.search(text, position)):
            break
        tag = (fence[2] or fence[3] or "").lower()
        body, position = _fenced(text, fence.end(), fence[1], tag in ("", *_PYTHON_TAGS))
        if tag in _PYTHON_TAGS:
            tagged.append(body)
        elif tag == "qql":
            tagged.append(f"print(qql({body!r}))")
        elif not tag:
            untagged.append(body)
    # After a block of code, a bare fence holds the output that the model imagines.
    return "\n".join(tagged or untagged[:1]).strip()


def _fenced(text: str, start: int, fence: str, is_python: bool) -> tuple[str, int]:
    """A block's body and end. A fence that leaves the code broken is inside one of its strings."""
    closings = re.compile(f"{fence}`*|\\Z").finditer(text, start)
    blocks = [
        (textwrap.dedent(text[start : closing.start()]).strip(), closing.end())
        for closing, _ in zip(closings, range(_MOST_FENCES), strict=False)
    ]
    return next((block for block in blocks if is_python and syntax_tree(block[0])), blocks[0])


def _bracketed(text: str) -> str:
    depth = 1
    for bracket in re.finditer(r"[()]", text):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return text[: bracket.start()]
    return text.partition("\n")[0].rstrip().removesuffix(")")


def _unquoted(text: str) -> str:
    text = text.strip()
    for quote in ('"""', '"', "'", "`", "**"):
        inside = text[len(quote) : -len(quote)]
        if text.startswith(quote) and text.endswith(quote) and quote not in inside:
            return inside.strip()
    return text
