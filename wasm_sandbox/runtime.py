"""The guest, loaded and linked, ready to make interpreters."""

from collections import defaultdict
from pathlib import Path
from typing import Protocol

from wasmtime import Config, Engine
from wasmtime.component import Linker, Variant

from wasm_sandbox import wasi
from wasm_sandbox.build import compiled_guest
from wasm_sandbox.results import Notice

WASM_STACK_BYTES = 2**21


class Tenant(Protocol):
    """The interpreter that a runtime's imports answer to."""

    world: wasi.World

    def on_call(self, name: str, arguments: str) -> Variant: ...
    def on_emit(self, text: str, cut: int) -> None: ...


class Runtime:
    """Serves one interpreter at a time.

    A guest is stopped by advancing its engine's epoch, which stops every guest of that engine. So
    interpreters that are alive together never share one, and an idle one is used again.
    """

    def __init__(self, guest: Path, notice: Notice) -> None:
        config = Config()
        config.epoch_interruption = True
        config.max_wasm_stack = WASM_STACK_BYTES
        self._guest = guest
        self._tenants: list[Tenant] = []
        self.engine = Engine(config)
        self.component = compiled_guest(self.engine, guest, notice)
        self.linker = Linker(self.engine)
        tenants = self._tenants  # wasmtime keeps these functions, so they must not hold `self`.
        with self.linker.root() as root:
            root.add_func("call", lambda _, name, arguments: tenants[0].on_call(name, arguments))
            root.add_func("emit", lambda _, text, cut: tenants[0].on_emit(text, cut))
            wasi.define(root, self.engine, self.component, lambda: tenants[0].world)
        self.linker.define_unknown_imports_as_traps(self.component)

    @classmethod
    def lease(cls, guest: Path, tenant: Tenant, notice: Notice) -> "Runtime":
        try:
            runtime = _idle[guest].pop()
        except IndexError:
            runtime = cls(guest, notice)
        runtime._tenants.append(tenant)
        return runtime

    def release(self) -> None:
        self._tenants.clear()
        _idle[self._guest].append(self)


_idle: defaultdict[Path, list[Runtime]] = defaultdict(list)
