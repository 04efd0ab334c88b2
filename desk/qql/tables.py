"""The grammar's parsing tables, which are slow to work out and so are kept like bytecode."""

import contextlib
import functools
import os
import zlib
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

import lark


@functools.cache
def load_parser() -> lark.Lark:
    source = resources.files("desk.grammar") / "qql.lark"
    grammar = source.read_bytes()
    name = f"qql-{zlib.crc32(grammar):08x}.lark-{lark.__version__}.pickle"
    for folder in _cache_folders(Path(str(source))):
        # A damaged pickle can raise anything, and building the tables again mends it.
        with contextlib.suppress(Exception), (folder / name).open("rb") as file:
            return lark.Lark.load(file)
    parser = lark.Lark(
        grammar.decode(),
        parser="lalr",
        lexer="basic",
        start=["script", "lone_filter"],
        propagate_positions=True,
    )
    for folder in _cache_folders(Path(str(source))):
        with contextlib.suppress(OSError):
            _save(parser, folder / name)
            break
    return parser


def _cache_folders(grammar: Path) -> Iterator[Path]:
    # Loading a pickle runs code, so never lark's own choice, the shared temporary folder.
    yield grammar.parent / "__pycache__"
    import platformdirs

    yield platformdirs.user_cache_path("desk", appauthor=False)


def _save(parser: lark.Lark, path: Path) -> None:
    path.parent.mkdir(mode=0o755, parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    try:
        with draft.open("wb") as file:
            parser.save(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
