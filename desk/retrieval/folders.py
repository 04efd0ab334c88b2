"""Index folders. A seal says what one holds, and shows whether its files were touched since."""

import hashlib
import json
import shutil
import time
from array import array
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from desk.errors import DeskError

FORMAT = 1
"""Raise it when an index's layout or the analyzer changes: every index is then rebuilt."""
UNUSED_DAYS = 30


def digest(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


class IndexFolder:
    """One index on disk. Hold `lock` around every use."""

    def __init__(self, path: Path, library: str) -> None:
        self.path = path
        self.data = path / "data"
        self.lock = FileLock(f"{path}.lock", thread_local=False)
        self._seal = path / "seal.json"
        self._members = path / "members"
        self._origin = [FORMAT, library]

    def sealed_at(self) -> int | None:
        """The library's change number when it was sealed; None if it cannot be trusted."""
        with suppress(OSError, ValueError, TypeError):
            origin, change, files = json.loads(self._seal.read_bytes())
            if origin == self._origin and files == self._files():
                return int(change)
        return None

    def prepare(self) -> int | None:
        """Like `sealed_at`, but notes the use, and empties a folder that cannot be trusted."""
        if (change := self.sealed_at()) is not None:
            self._seal.touch()
            return change
        self.remove()
        self.data.mkdir(parents=True)
        self._members.touch()
        return None

    def members(self) -> frozenset[int]:
        return frozenset(array("q", self._members.read_bytes()))

    def sealed_members(self) -> frozenset[int]:
        """Without the lock: the members if the seal held while they were read, else none."""
        with suppress(OSError, ValueError):
            members = self.members()
            if self.sealed_at() is not None:
                return members
        return frozenset()

    def seal(self, change: int, members: Collection[int] | None = None) -> None:
        if members is not None:
            self._members.write_bytes(array("q", members))
        self._seal.write_text(json.dumps([self._origin, change, self._files()]))

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    @contextmanager
    def explaining_failure(self) -> Iterator[None]:
        """The engines report a full or failing disk as exceptions of any type."""
        try:
            yield
        except DeskError:
            raise
        except Exception as error:
            self.remove()
            raise DeskError(
                "storage",
                f"Cannot use the search index in {self.path.parent}: {error}. Check the folder's "
                "permissions and free space, then run the command again to rebuild the index.",
            ) from error

    def _files(self) -> str:
        # Tantivy's readers touch its lock files, which hold nothing.
        files = [path for path in self.data.rglob("*") if path.is_file() and path.suffix != ".lock"]
        stats = {str(path.relative_to(self.path)): path.stat() for path in [*files, self._members]}
        return digest(*sorted(f"{name} {s.st_size} {s.st_mtime_ns}" for name, s in stats.items()))

    def is_long_unused(self) -> bool:
        used = self._seal if self._seal.exists() else self.path
        return time.time() - used.stat().st_mtime > UNUSED_DAYS * 86_400


def index_folders(root: Path, library: str, kind: str = "*") -> list[IndexFolder]:
    return [IndexFolder(path, library) for path in sorted(root.glob(f"*.{kind}")) if path.is_dir()]


def evict_unused(root: Path, library: str) -> None:
    for folder in index_folders(root, library):
        with suppress(Timeout, OSError):
            if folder.is_long_unused():
                with folder.lock.acquire(blocking=False):
                    folder.remove()
