"""One live interpreter, and the watch kept over it.

The guest runs on a thread of its own. The caller's thread answers its host calls and keeps the
time, so Ctrl-C and the host's exceptions never have to cross WebAssembly frames.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from wasmtime import Store, WasmtimeError
from wasmtime.component import Variant

from wasm_sandbox.results import Notice, SandboxError
from wasm_sandbox.runtime import WASM_STACK_BYTES, Runtime
from wasm_sandbox.stops import Stop, Stopped
from wasm_sandbox.wasi import World

Answer = Callable[[str, str], tuple[str, str]]
"""From a host call's name and arguments to the case and content of a `reply` in sandbox.wit."""

_stack_size_lock = threading.Lock()


@dataclass(frozen=True)
class _Request:
    name: str
    arguments: str


class Instance:
    """After any exception from `run`, only `close`, `output` and `cut` are of use."""

    def __init__(self, guest: Path, seed: int, megabytes: int, notice: Notice) -> None:
        self.world = World(seed)
        self.output: list[str] = []
        self.cut = 0
        self._room = self._overflow = 0
        self._unused_seed: int | None = seed % 2**64
        self._from_guest: SimpleQueue[_Request | str | Exception] = SimpleQueue()
        self._to_guest: SimpleQueue[Variant | None] = SimpleQueue()
        self._store_in_use = threading.Lock()
        self._runtime = Runtime.lease(guest, self, notice)
        self._store = Store(self._runtime.engine)
        self._store.set_limits(memory_size=megabytes * 2**20)
        self._store.set_epoch_deadline(1)
        try:
            self._exports = self._runtime.linker.instantiate(self._store, self._runtime.component)
        except WasmtimeError as error:
            self.close()
            cause = str(error).strip().splitlines()[-1].strip()
            message = f"The sandbox cannot start in {megabytes} MB ({cause}). Allow it more memory."
            raise SandboxError(message) from error

    def run(self, code: str, room: int, answer: Answer, seconds: float, deadline: float) -> str:
        """The guest's report on `code`. Raises Stopped after `seconds` of the guest's own time."""
        self.output, self.cut, self._room, self._overflow = [], 0, room, 0
        thread = threading.Thread(target=self._run_guest, args=(code, room), daemon=True)
        try:
            _start_with_room_for_wasm(thread)
            return self._serve(answer, seconds, deadline)
        except BaseException:
            self._runtime.engine.increment_epoch()
            self._to_guest.put(None)
            raise
        finally:
            if thread.ident:
                thread.join()

    def close(self) -> None:
        with self._store_in_use:  # A second Ctrl-C can get here before the guest has stopped.
            self._store.close()
        self._runtime.release()

    def _serve(self, answer: Answer, seconds: float, deadline: float) -> str:
        while True:
            began = time.monotonic()
            allowed = min(seconds, deadline - began, threading.TIMEOUT_MAX)
            limit = Stop.TIME if allowed == seconds else Stop.DEADLINE
            if allowed <= 0:
                raise Stopped(limit)
            try:
                message = self._from_guest.get(timeout=allowed)
            except Empty:
                raise Stopped(limit) from None
            seconds -= time.monotonic() - began
            if isinstance(message, str):
                return message
            if isinstance(message, Exception):
                too_deep = "call stack exhausted" in str(message)
                raise Stopped(Stop.RECURSION if too_deep else Stop.CRASH) from message
            self._to_guest.put(Variant(*answer(message.name, message.arguments)))

    # What follows runs on the guest's thread.

    def _run_guest(self, code: str, room: int) -> None:
        try:
            with self._store_in_use:
                if self._unused_seed is not None:
                    self._call_export("prepare", self._unused_seed)
                    self._unused_seed = None
                self._from_guest.put(self._call_export("run", code, room))
        except Exception as error:
            self._from_guest.put(error)

    def _call_export(self, name: str, *arguments: object) -> Any:
        function = self._exports.get_func(self._store, name)
        assert function is not None
        result = function(self._store, *arguments)
        function.post_return(self._store)
        return result

    def on_call(self, name: str, arguments: str) -> Variant:
        self._from_guest.put(_Request(name, arguments))
        if (reply := self._to_guest.get()) is None:
            raise WasmtimeError("stopped by the host")
        return reply

    def on_emit(self, text: str, cut: int) -> None:
        # The guest keeps to its room by itself, but a block can undo that.
        if kept := text[: self._room]:
            self.output.append(kept)
        self._room -= len(kept)
        self._overflow += len(text) - len(kept)
        self.cut = cut + self._overflow


def _start_with_room_for_wasm(thread: threading.Thread) -> None:
    """On a smaller stack, a deep recursion would end the process instead of the guest."""
    with _stack_size_lock:
        usual = threading.stack_size(4 * WASM_STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
