"""Runs risky readers in a process of their own, so that a hang or a crash costs one file."""

import os
import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Collection
from contextlib import suppress

from desk.library import limits
from desk.library.content import Document, Unreadable


class Reader:
    """Reads files. The other process starts on first need, and again after it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(
        self, name: str, data: bytes, password: str, partition_fields: Collection[str]
    ) -> list[Document]:
        from desk.library import readers

        if readers.suffix_of(name) not in readers.RISKY:
            return readers.read_documents(name, data, password, partition_fields)
        outcome = self._ask((limits.READER_SECONDS, name, data, password, partition_fields))
        if isinstance(outcome, Unreadable):
            raise outcome
        return outcome

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(BrokenPipeError), process:
                pass

    def _ask(self, request: object) -> list[Document] | Unreadable:
        # -P keeps the current folder, which may be the user's documents, off the import path.
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert process.stdin and process.stdout
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            outcome: list[Document] | Unreadable = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            timed_out = process.wait() == -signal.SIGALRM
            self.close()
            if timed_out:
                return Unreadable(f"not read within the limit of {limits.READER_SECONDS} seconds")
            return Unreadable("its reader crashed: the file is damaged, or needs too much memory")
        return outcome


def _serve() -> None:
    from desk.library.readers import read_documents

    # Whatever a parser prints must not mix with the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (limits.READER_BYTES, limits.READER_BYTES))
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        seconds, *request = pickle.load(sys.stdin.buffer)
        # Unhandled, the alarm ends the process even inside native code, and even if orphaned.
        signal.setitimer(signal.ITIMER_REAL, seconds)
        outcome: list[Document] | Unreadable
        try:
            outcome = read_documents(*request)
        except Unreadable as error:
            outcome = error
        signal.alarm(0)
        pickle.dump(outcome, replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
