"""Loads weights where they run best. Processes that want the same GPU take turns."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock

from desk.inference.machine import Memory, gpu_memory, main_memory, usable_cores
from desk.inference.native import Context, Weights
from desk.inference.sizing import LANES, Shape
from desk.inference.store import Installed, wrong_model
from desk.progress import Progress
from desk.settings import Settings

_POLL_SECONDS = 0.5


class GpuQueue:
    """Which desk processes hold the GPU: a file for each, named by its id and start time."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._folder = folder
        self._progress = progress
        self._holder = f"{os.getpid()}-{psutil.Process().create_time():.0f}"
        self._mark = folder / f"{self._holder}-{id(self)}.holder"

    @contextmanager
    def turn(self, has_room: Callable[[], bool]) -> Iterator[None]:
        """Waits until there is room or nobody to wait for; nobody else loads meanwhile."""
        self._folder.mkdir(parents=True, exist_ok=True)
        # Two processes that each hold a small model must not wait for each other for ever.
        self.leave()
        announced: list[str] = []
        while True:
            with FileLock(self._folder / "turn.lock"):
                holders = self._others()
                if not holders or has_room():
                    self._mark.touch()
                    yield
                    return
            if holders != announced:
                self._progress(f"The GPU is full. Waiting for {', '.join(holders)}.", 0, 0)
                announced = holders
            time.sleep(_POLL_SECONDS)

    def leave(self) -> None:
        self._mark.unlink(missing_ok=True)

    def _others(self) -> list[str]:
        holders = set()
        for mark in self._folder.glob("*.holder"):
            pid, started, _ = mark.name.split("-")
            if f"{pid}-{started}" == self._holder:
                continue
            with suppress(psutil.Error):
                process = psutil.Process(int(pid))
                if f"{process.create_time():.0f}" == started and process.status() != "zombie":
                    holders.add(f"{process.name()} (process {pid})")
                    continue
            mark.unlink(missing_ok=True)
        return sorted(holders)


class Loader:
    def __init__(
        self,
        settings: Settings,
        folder: Path,
        progress: Progress,
        gpu: Callable[[], Memory | None] = gpu_memory,
    ) -> None:
        self._settings = settings
        self._progress = progress
        self._gpu = gpu
        self._queue = GpuQueue(folder / "gpu", progress)
        self.threads = settings.threads or usable_cores()

    def chat_context(self, model: Installed) -> Context:
        with self.weights(model, self._settings.window, self._settings.gpu_layers) as weights:
            if weights.text(f"{weights.architecture}.attention.causal") == "false":
                raise wrong_model(model)
            shape, gpu = Shape.of(weights), self._gpu()
            window = self._settings.window or shape.window(
                main_memory().free, weights.gpu_layers, gpu.free if gpu else 0
            )
            window = min(window, shape.trained_window)
            return Context(weights, window=window, threads=self.threads, sequences=LANES + 1)

    @contextmanager
    def weights(
        self, model: Installed, window: int | None, layers: int | None
    ) -> Iterator[Weights]:
        """Make the contexts inside this block, before another process measures the GPU."""
        gpu = self._gpu() if self._settings.gpu_layers != 0 else None
        if gpu is None:
            yield Weights(model.path)
            return
        shape = Shape.of(Weights(model.path, header_only=True))
        wanted = min(layers or shape.gpu_layers(gpu.total, window), shape.layers)

        def fitting() -> int:
            return shape.gpu_layers((self._gpu() or gpu).free, window)

        with self._queue.turn(lambda: fitting() >= wanted):
            placed = wanted if layers else fitting()
            if placed < shape.layers and not layers:
                self._progress(
                    f"The GPU has room for {placed} of the {shape.layers} layers of "
                    f"{model.entry.name}; the rest run on the CPU, which is slower.",
                    0,
                    0,
                )
            yield Weights(model.path, placed)

    def close(self) -> None:
        self._queue.leave()
