"""Keeps a one-process resource open between operations, but only while nobody else wants it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from filelock import BaseFileLock, FileLock, Timeout

IDLE_SECONDS = 2.0
_POLL_SECONDS = 0.05


class Lease:
    """Holds `lock` during each `use`, and calls `on_release` before it lets go."""

    def __init__(self, lock: BaseFileLock, on_release: Callable[[], None]) -> None:
        self._lock = lock
        self._on_release = on_release
        self._in_use = threading.RLock()
        self._last_use = 0.0

    @contextmanager
    def use(self) -> Iterator[None]:
        with self._in_use:
            if self._lock.is_locked and self._is_wanted():
                self.release()
            if not self._lock.is_locked:
                queued(self._lock)
                threading.Thread(target=self._watch, daemon=True).start()
            try:
                yield
            finally:
                self._last_use = time.monotonic()

    def release(self) -> None:
        with self._in_use:
            if self._lock.is_locked:
                try:
                    self._on_release()
                finally:
                    self._lock.release()

    def _watch(self) -> None:
        while self._lock.is_locked:
            time.sleep(_POLL_SECONDS)
            with self._in_use:
                is_idle = time.monotonic() - self._last_use > IDLE_SECONDS
                if self._lock.is_locked and (is_idle or self._is_wanted()):
                    self.release()

    def _is_wanted(self) -> bool:
        try:
            with _turnstile(self._lock).acquire(blocking=False):
                return False
        except Timeout:
            return True


def queued(lock: BaseFileLock) -> AbstractContextManager[object]:
    """Acquires a leased lock. Waiting in its turnstile tells the holder that it is wanted."""
    with _turnstile(lock):
        return lock.acquire()


def _turnstile(lock: BaseFileLock) -> BaseFileLock:
    return FileLock(f"{lock.lock_file}.queue")
