"""Reads CSV and TSV, whatever the separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from desk.library import limits
from desk.library.content import Table
from desk.library.grids import table_in

_SEPARATORS = "\t;,|"
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_ONE_COLUMN_OF_DECIMALS = re.compile(r"[^,;|\t\n]+(\n+-?\d+(,\d+)?)+,?\s*")
# How exports keep Excel from dropping leading zeros: ="007".
_TEXT_FORMULA = re.compile(r'(?<=[,;\t\n])="(\d+)"(?=[,;\t\n]|$)')
_SAMPLED_CHARACTERS = 100_000
_SAMPLED_ROWS = 200

csv.field_size_limit(limits.FILE_BYTES)


def read_delimited(text: str) -> Table:
    limits.check_lines(text)
    text = _TEXT_FORMULA.sub(r"\1", text) if '="' in text else text
    if declared := _DECLARATION.match(text):
        separator, text = declared[1], text[declared.end() :]
    elif _ONE_COLUMN_OF_DECIMALS.fullmatch(text, 0, _SAMPLED_CHARACTERS):
        separator = "\t"
    else:
        separator = max(_SEPARATORS, key=lambda one: _regularity(text[:_SAMPLED_CHARACTERS], one))
    # Semicolons come from places where the comma is the decimal mark, but not only from there.
    numerals = "unsure" if separator == ";" else "point"
    try:
        return table_in(enumerate(_rows(text, separator, strict=True), 1), numerals)
    except csv.Error:
        # A quote that is never closed would swallow the rows after it.
        table = table_in(enumerate(_one_row_a_line(text, separator), 1), numerals)
        if separator != "\t":
            table.notes.append(
                "its quotation marks do not pair up, so each line is read as one row"
            )
        return table


def _rows(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _one_row_a_line(text: str, separator: str) -> Iterator[list[str]]:
    for line in text.split("\n"):
        yield line.split("\t") if separator == "\t" else next(_rows(line, separator), [])


def _regularity(sample: str, separator: str) -> tuple[bool, int]:
    """Whether `separator` splits most rows, and how many rows it gives the same width."""
    widths = [len(row) for row in islice(_rows(sample, separator), _SAMPLED_ROWS) if row]
    split = Counter(width for width in widths if width > 1)
    alike = max(split.values(), default=0)
    return split.total() * 2 > len(widths), alike + split.total()
