"""The guest's operating system: a made-up clock, seeded randomness, and nothing else.

wasmtime's own WASI is never linked. It would show the real clock, and a sleep in it cannot be
interrupted. Whatever the guest imports that is not defined here is a trap.
"""

import random
import zlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from wasmtime import Engine, WasmtimeError
from wasmtime.component import (
    Component,
    ComponentInstanceType,
    LinkerInstance,
    ResourceHost,
    ResourceType,
    Variant,
)

_SECOND = 10**9
_TICK = 10**6
"""Each reading of the clock takes a millisecond, so that a loop that waits on it ends."""
_LATEST = 2**62
_MOST_RANDOM_BYTES = 2**16


class World:
    """What one interpreter can observe. It depends only on the seed and on what has run."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._elapsed = 0
        self._start_time: float | None = None
        self._epoch = 0

    def start_at(self, start_time: float) -> None:
        """Sets the clock, unless it is already running from `start_time`."""
        if start_time != self._start_time:
            self._start_time = start_time
            self._epoch = round(start_time * 10**6) * 1000 - self._elapsed - _TICK

    def monotonic(self) -> int:
        self.sleep(_TICK)
        return self._elapsed

    def now(self) -> int:
        return self._epoch + self.monotonic()

    def sleep(self, nanoseconds: int) -> None:
        self._elapsed = min(self._elapsed + max(nanoseconds, 0), _LATEST)

    def random_bytes(self, count: int) -> bytes:
        if count > _MOST_RANDOM_BYTES:
            raise WasmtimeError("too many random bytes were asked for at once")
        return self._random.randbytes(count)


def define(
    root: LinkerInstance, engine: Engine, guest: Component, world: Callable[[], World]
) -> None:
    """Defines the part of WASI that CPython needs in order to fail politely."""
    interfaces = _interfaces(world)
    for versioned_name, imported in guest.type.imports(engine).items():
        if not isinstance(interface := imported.ty, ComponentInstanceType):
            continue
        with root.add_instance(versioned_name) as instance:
            for name, item in interface.exports(engine).items():
                if isinstance(item.ty, ResourceType):
                    instance.add_resource(name, ResourceType.host(_kind(name)), lambda *_: None)
            for name, function in interfaces.get(versioned_name.partition("@")[0], {}).items():
                instance.add_func(name, function)


def _kind(resource: str) -> int:
    """Interfaces share resources by name, and wasmtime tells them apart by number."""
    return zlib.crc32(resource.encode())


def _interfaces(world: Callable[[], World]) -> dict[str, dict[str, Callable[..., Any]]]:
    """Each function is called with the store, then the guest's arguments."""

    def handle(resource: str) -> Callable[..., ResourceHost]:
        return lambda *_: ResourceHost.own(0, _kind(resource))

    def always(result: object) -> Callable[..., object]:
        return lambda *_: result

    def on_borrowed(result: object) -> Callable[..., object]:
        def method(store: Any, borrowed: Any, *_: object) -> object:
            borrowed.drop(store)
            return result

        return method

    def sleep(_: object, nanoseconds: int) -> ResourceHost:
        world().sleep(nanoseconds)
        return handle("pollable")()

    def subscribe(store: Any, stream: Any) -> ResourceHost:
        stream.drop(store)
        return handle("pollable")()

    def poll(store: Any, pollables: list[Any]) -> list[int]:
        for pollable in pollables:
            pollable.drop(store)
        return list(range(len(pollables)))

    def moment(nanoseconds: int) -> SimpleNamespace:
        return SimpleNamespace(seconds=nanoseconds // _SECOND, nanoseconds=nanoseconds % _SECOND)

    # wasmtime spells the error `closed` as None, with a tag only where success is None too.
    closed, closed_with_tag = on_borrowed(None), on_borrowed(Variant("err"))
    denied = always("access-denied")
    return {
        "wasi:io/poll": {"poll": poll, "[method]pollable.block": on_borrowed(None)},
        "wasi:io/streams": {
            "[method]input-stream.read": closed,
            "[method]input-stream.subscribe": subscribe,
            "[method]output-stream.subscribe": subscribe,
            "[method]output-stream.check-write": closed,
            "[method]output-stream.blocking-write-and-flush": closed_with_tag,
            "[method]output-stream.blocking-flush": closed_with_tag,
        },
        "wasi:clocks/monotonic-clock": {
            "now": lambda _: world().monotonic(),
            "resolution": always(_TICK),
            "subscribe-duration": sleep,
            "subscribe-instant": lambda store, when: sleep(store, when - world().monotonic()),
        },
        "wasi:clocks/wall-clock": {
            "now": lambda _: moment(world().now()),
            "resolution": always(moment(_TICK)),
        },
        "wasi:random/random": {"get-random-bytes": lambda _, count: world().random_bytes(count)},
        "wasi:cli/environment": {"get-environment": always([]), "get-arguments": always([])},
        "wasi:cli/stdin": {"get-stdin": handle("input-stream")},
        "wasi:cli/stdout": {"get-stdout": handle("output-stream")},
        "wasi:cli/stderr": {"get-stderr": handle("output-stream")},
        **{
            f"wasi:cli/terminal-{stream}": {f"get-terminal-{stream}": always(None)}
            for stream in ("stdin", "stdout", "stderr")
        },
        "wasi:filesystem/preopens": {"get-directories": always([])},
        "wasi:sockets/instance-network": {"instance-network": handle("network")},
        "wasi:sockets/ip-name-lookup": {"resolve-addresses": on_borrowed("access-denied")},
        "wasi:sockets/tcp-create-socket": {"create-tcp-socket": denied},
        "wasi:sockets/udp-create-socket": {"create-udp-socket": denied},
    }
