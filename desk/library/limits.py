"""The stated limits on one file. docs/library.md lists them."""

FILE_BYTES = 512 * 2**20
UNPACKED_BYTES = 512 * 2**20
PAGES = 5_000
COLUMNS = 2_000
NESTING = 32
ATTACHMENT_DEPTH = 4
READER_SECONDS = 120
READER_BYTES = 4 * 2**30
