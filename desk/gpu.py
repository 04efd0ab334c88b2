"""Finds this machine's GPU. Standard library only: set-up runs it before anything is installed."""

import platform
import re
import shutil
import subprocess
from dataclasses import dataclass


@dataclass(frozen=True)
class Gpu:
    name: str
    backend: str
    """The part of llama.cpp that drives it: CUDA, METAL or VULKAN."""
    missing_tool: str = ""
    """What must be installed before that part can be built."""


def find_gpu() -> Gpu | None:
    """The GPU that llama.cpp should be built for, preferring one whose tools are installed."""
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return Gpu("Apple silicon", "METAL")
    found = []
    if names := output_of("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").splitlines():
        found.append(Gpu(names[0], "CUDA", _unless("nvcc", "the CUDA toolkit (nvcc)")))
    # Software renderers list themselves too, with the type CPU.
    real_device = r"deviceType\s*=\s*\w+_(?:DISCRETE|INTEGRATED)_GPU\s+deviceName\s*=\s*(.+)"
    if device := re.search(real_device, output_of("vulkaninfo", "--summary")):
        found.append(Gpu(device[1], "VULKAN", _unless("glslc", "the Vulkan SDK (glslc)")))
    return min(found, key=lambda gpu: bool(gpu.missing_tool), default=None)


def _unless(program: str, package: str) -> str:
    return "" if shutil.which(program) else package


def output_of(*command: str) -> str:
    try:
        return subprocess.run(
            command, capture_output=True, text=True, timeout=20, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
