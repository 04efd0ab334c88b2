"""The stated limits on one file. docs/library.md lists them."""

from desk.library.content import Unreadable

FILE_BYTES = 512 * 2**20
UNPACKED_BYTES = 512 * 2**20
PAGES = 5_000
ROWS = 2_000_000
COLUMNS = 2_000
CELLS = 30_000_000
NESTING = 32
ATTACHMENT_DEPTH = 4
READER_SECONDS = 120
READER_BYTES = 4 * 2**30


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Unreadable(f"over the limit of {limit:,} {what}")


def check_unpacked(size: int) -> None:
    if size > UNPACKED_BYTES:
        raise Unreadable(f"unpacks to over the limit of {UNPACKED_BYTES >> 20} MB")


def check_lines(text: str) -> None:
    check(text.count("\n"), ROWS, "lines in a table or log: split it")
