"""Looks at the disk: which files are under a path, and whether a missing one is really gone."""

import os
import stat
import sys
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from desk.library.content import well_formed
from desk.text import printable

_CLUTTER = {"Thumbs.db", "desktop.ini", "__pycache__", "__MACOSX", "$RECYCLE.BIN"}
_MARKS_OF_A_HOME = {"library.db", "library.lock"}


class Found(NamedTuple):
    path: str
    size: int = 0
    device: str = ""
    stamp: str = ""
    problem: str = ""


def walk(root: str, excluded: Container[str]) -> Iterator[Found]:
    """The files at or under `root`, by name. Hidden files and desk's homes are left out."""
    pending = [root]
    while pending:
        path = pending.pop()
        if path in excluded:
            continue
        if path != storable(path):
            yield Found(storable(path), problem="its name is not valid Unicode: rename it")
            continue
        try:
            status = os.lstat(path)
            if stat.S_ISDIR(status.st_mode):
                pending += reversed(_children(path))
            else:
                yield _found(path, status)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            yield Found(path, problem=cannot_open(error))


def storable(path: str) -> str:
    """The path, spelled out if its bytes are not valid text."""
    return path if path.isascii() or path == well_formed(path) else printable(path)


def cannot_open(error: OSError) -> str:
    return f"cannot be opened ({error.strerror})"


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def inode_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_dev}:{status.st_ino}"


def is_unmounted(folder: Path, inode: str) -> bool:
    """Whether a folder is missing, or is an empty stand-in for the one that was added."""
    try:
        return inode_of(folder) != inode and not any(folder.iterdir())
    except OSError:
        return True


def is_out_of_reach(path: str, device: str) -> bool:
    """Whether a file that was not found lies behind a closed folder or a bare mount point."""
    # In a locale that cannot spell its name, it was never looked for.
    if not path.isascii() and sys.getfilesystemencoding() != "utf-8":
        return True
    for folder in Path(path).parents:
        try:
            is_empty = not any(folder.iterdir())
            return is_empty and bool(device) and str(folder.stat().st_dev) != device
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            break
    return True


def _children(folder: str) -> list[str]:
    names = sorted(os.listdir(folder))  # noqa: PTH208
    if _MARKS_OF_A_HOME.issubset(names):
        return []
    prefix = folder.rstrip(os.sep) + os.sep
    return [prefix + n for n in names if not n.startswith((".", "~$")) and n not in _CLUTTER]


def _found(path: str, status: os.stat_result) -> Found:
    problem = ""
    if stat.S_ISLNK(status.st_mode):
        problem = "a symbolic link, which is not followed: add its target"
    elif not stat.S_ISREG(status.st_mode):
        problem = "not a regular file"
    # The change time catches an edit that put the modification time back.
    stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    return Found(path, status.st_size, str(status.st_dev), stamp, problem)
