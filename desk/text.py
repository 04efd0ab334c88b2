"""Text operations that several layers must agree on."""

import re
import unicodedata

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\U00020000-\U000323af"
)
"""For a regex's set: Thai, Lao, Burmese, Khmer, kana, Han and Hangul, where words run together."""

_ACCENTS = re.compile("[\u0300-\u036f]+")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def fold(text: str) -> str:
    """Drops what a reader would not count as a difference: case, accents, curly apostrophes.

    >>> fold("L’Île du Cœur")
    "l'ile du coeur"
    """
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    bare = bare.replace("’", "'").replace("œ", "oe").replace("æ", "ae")
    return unicodedata.normalize("NFC", bare)


def one_line(text: str) -> str:
    """A document cannot start a line of a prompt, so it cannot pose as a part of it."""
    return " ".join(text.split())


def printable(text: str) -> str:
    r"""Spells out control characters, so that a document cannot drive a terminal.

    >>> printable("a\x1b[2Jb")
    'a\\x1b[2Jb'
    """
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
