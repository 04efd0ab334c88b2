"""A grammar that lets a model answer only by copying a run of words from what it is shown."""

import json
import re

_PIECE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,:]\d+)*|[^\W_]+|\S")


def span_grammar(text: str, also: tuple[str, ...] = ()) -> str:
    """GBNF for a run of `text`, or one of `also`, and then the bracket that closes FINAL.

    >>> print(span_grammar("Ned Land."))
    root ::= (w0 | w1) ")"
    w0 ::= "Ned" (" " w1)?
    w1 ::= "Land" (w2)?
    w2 ::= "."
    """
    pieces = list(_PIECE.finditer(text))
    starts = [f"w{at}" for at, piece in enumerate(pieces) if piece[0][0].isalnum() or piece[0] in "$€£-"]
    rules = [f'root ::= ({" | ".join([*starts, *map(_literal, also)])}) ")"']
    for at, piece in enumerate(pieces):
        rest = ""
        if at + 1 < len(pieces):
            space = '" " ' if pieces[at + 1].start() > piece.end() else ""
            rest = f" ({space}w{at + 1})?"
        rules.append(f"w{at} ::= {_literal(piece[0])}{rest}")
    return "\n".join(rules)


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace(r"\b", r"\x08")
