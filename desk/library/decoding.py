"""Turns bytes into text."""

import chardet

from desk.library.content import Unreadable


def decode(data: bytes) -> str:
    """The text of a file in any common encoding, with plain line ends."""
    encoding = chardet.detect(
        # Colour codes would make a terminal's log pass for binary data.
        data.replace(b"\x1b[", b"  "),
        exclude_encodings=("utf-7", "hz"),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise Unreadable("binary data, not text")
    return tidy(data.decode(encoding, errors="replace"))


def tidy(text: str) -> str:
    """Text with one kind of line end, and without a byte-order mark or NULs."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
