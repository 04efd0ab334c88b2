"""What this machine offers llama.cpp: cores, memory and GPUs."""

import ctypes
import math
import os
from dataclasses import dataclass
from pathlib import Path

import psutil

from desk.inference.catalog import Machine

_CONTROL_GROUP = Path("/sys/fs/cgroup")
_DISCRETE_GPU, _INTEGRATED_GPU = 1, 2


@dataclass(frozen=True)
class Memory:
    """In bytes."""

    free: int
    total: int


def this_machine() -> Machine:
    gpu = gpu_memory()
    return Machine(main_memory().total / 1e9, usable_cores(), gpu.total / 1e9 if gpu else 0.0)


def usable_cores() -> int:
    """llama.cpp's threads spin, so one more than there are cores to run them is ruinous."""
    logical = os.cpu_count() or 1
    # On a small machine, a core's second thread adds more than it costs.
    limits = [max(psutil.cpu_count(logical=False) or logical, min(logical, 4))]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    if len(quota := _container_limit("cpu.max")) == 2:
        limits.append(math.ceil(quota[0] / quota[1]))
    return min(limits)


def main_memory() -> Memory:
    memory = psutil.virtual_memory()
    total = min([memory.total, *_container_limit("memory.max")])
    return Memory(min(memory.available, total - psutil.Process().memory_info().rss), total)


def gpu_memory() -> Memory | None:
    """The memory of the GPUs that this build of llama.cpp drives: discrete ones, if any."""
    from llama_cpp._ggml import libggml as ggml

    ggml.ggml_backend_dev_get.restype = ctypes.c_void_p
    count = ggml.ggml_backend_dev_count()
    devices = [ctypes.c_void_p(ggml.ggml_backend_dev_get(ctypes.c_size_t(i))) for i in range(count)]
    for kind in (_DISCRETE_GPU, _INTEGRATED_GPU):
        sizes = []
        for device in devices:
            if ggml.ggml_backend_dev_type(device) == kind:
                free, total = ctypes.c_size_t(), ctypes.c_size_t()
                ggml.ggml_backend_dev_memory(device, ctypes.byref(free), ctypes.byref(total))
                sizes.append((free.value, total.value))
        if sizes:
            return Memory(*map(sum, zip(*sizes, strict=True)))
    return None


def _container_limit(name: str) -> list[int]:
    try:
        return [int(word) for word in (_CONTROL_GROUP / name).read_text().split()]
    except (OSError, ValueError):  # No such file, or the word "max".
        return []
