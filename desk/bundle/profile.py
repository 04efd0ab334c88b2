"""Describes a machine. Standard library only: it also runs where desk is not installed."""

import json
import os
import platform
import re
import sys
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from desk.errors import DeskError
from desk.gpu import find_gpu, output_of

FORMAT = 1

# The features that a compiler may use unasked when it builds for the processor that it runs on.
_INSTRUCTIONS = re.compile(
    r"(sse|ssse|avx|fma|bmi|amx|apx|asimd|sve|sme[2bfi]).*"
    r"|pni|f16c|abm|popcnt|movbe|gfni|xop|tbm|i8mm|bf16|fphp|atomics|i?lrcpc|fcma"
)
# macOS's names for the features that choose llama.cpp's code, and Linux's, which a profile uses.
_LINUX_NAMES = {
    "avx1_0": "avx",
    "avx2_0": "avx2",
    "feat_dotprod": "asimddp",
    "feat_fp16": "asimdhp",
    "feat_i8mm": "i8mm",
}


@dataclass(frozen=True)
class Profile:
    """docs/offline.md explains each field."""

    format: int
    system: str
    architecture: str
    platform: str
    platform_version: str
    python: str
    cpu_features: list[str]
    cores: int
    gigabytes: float
    gpu: str = ""
    gpu_backend: str = "CPU"
    gpu_gigabytes: float = 0.0
    cuda_capability: str = ""
    cuda_version: str = ""


def this_machine() -> Profile:
    system = platform.system()
    base, version = ("macos", platform.mac_ver()[0]) if system == "Darwin" else platform.libc_ver()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if os.name == "posix" else 0
    return Profile(
        format=FORMAT,
        system=system,
        architecture=platform.machine(),
        platform=base,
        platform_version=version,
        python=f"{sys.version_info.major}.{sys.version_info.minor}",
        cpu_features=_cpu_features(),
        cores=os.cpu_count() or 1,
        gigabytes=round(memory / 1e9, 1),
        **_gpu_fields(memory / 1e9),
    )


def read_profile(path: Path) -> Profile:
    """The profile that `desk doctor --profile` or the profiler printed, saved as `path`."""
    try:
        content = dict(json.loads(path.read_bytes()))
        if content["format"] != FORMAT:
            raise ValueError(f"its format is {content['format']!r}, and this desk reads {FORMAT}")
        profile = Profile(**content)
        _check_fields(profile)
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise DeskError(
            "bad_profile",
            f"{path} is not a machine's profile ({error}). Make one on the far machine with "
            "`desk doctor --profile`, or see `desk bundle --profiler`.",
        ) from error
    return profile


def shortfalls(machine: Profile, built_for: Profile) -> list[str]:
    """Why machine code that was built for one machine may not run on another."""
    has, needs = (f"{p.system} {p.architecture} {p.platform}" for p in (machine, built_for))
    if has != needs:
        return [f"it needs {needs}, not {has}"]
    found = []
    if numbers(machine.platform_version)[:2] < numbers(built_for.platform_version)[:2]:
        wanted = f"{built_for.platform} {built_for.platform_version} or later"
        found.append(f"it needs {wanted}, not {machine.platform_version}")
    if missing := sorted(set(built_for.cpu_features) - set(machine.cpu_features)):
        found.append(f"it needs a processor with {', '.join(missing)}")
    if built_for.gpu_backend not in ("CPU", machine.gpu_backend):
        found.append(f"it needs a GPU with a {built_for.gpu_backend} driver")
    elif built_for.cuda_capability not in ("", machine.cuda_capability):
        found.append(f"it needs a GPU of compute capability {built_for.cuda_capability}")
    elif numbers(machine.cuda_version)[:1] < numbers(built_for.cuda_version)[:1]:
        found.append(f"it needs a driver for CUDA {built_for.cuda_version}")
    return found


def numbers(version: str) -> tuple[int, ...]:
    """A version in a form that sorts.

    >>> numbers("2.9") < numbers("2.36")
    True
    """
    return tuple(map(int, re.findall(r"\d+", version)))


def _check_fields(profile: Profile) -> None:
    kinds: dict[Any, Any] = {float: (int, float), list[str]: list}
    for field in fields(profile):
        if not isinstance(getattr(profile, field.name), kinds.get(field.type, field.type)):
            raise ValueError(f"{field.name} has the wrong type")
    if not all(isinstance(feature, str) for feature in profile.cpu_features):
        raise ValueError("cpu_features must be names")
    if not re.fullmatch(r"\d+\.\d+", profile.python):
        raise ValueError('python must be a version such as "3.12"')
    if profile.gpu_backend not in ("CPU", "CUDA", "METAL", "VULKAN"):
        raise ValueError("gpu_backend must be CPU, CUDA, METAL or VULKAN")


def _cpu_features() -> list[str]:
    if (listing := Path("/proc/cpuinfo")).exists():
        line = re.search(r"(?m)^(?:flags|Features)\s*:(.*)", listing.read_text())
        names = line[1].split() if line else []
    else:
        present = re.findall(r"(?m)(\w+): 1$", output_of("sysctl", "hw.optional").lower())
        names = [_LINUX_NAMES.get(name, name) for name in present]
    return sorted(filter(_INSTRUCTIONS.fullmatch, names))


def _gpu_fields(gigabytes: float) -> dict[str, Any]:
    gpu = find_gpu()
    if gpu is None:
        return {}
    found: dict[str, Any] = {"gpu": gpu.name, "gpu_backend": gpu.backend}
    if gpu.backend == "METAL":
        # macOS lets the GPU have at least two thirds of the memory that it shares.
        found["gpu_gigabytes"] = round(gigabytes * 2 / 3, 1)
    if gpu.backend == "CUDA":
        query = ("--query-gpu=memory.total,compute_cap", "--format=csv,noheader,nounits")
        cards = re.findall(r"(\d+), (\d+\.\d+)", output_of("nvidia-smi", *query))
        driver = re.search(r"CUDA Version: ([\d.]+)", output_of("nvidia-smi"))
        found["gpu_gigabytes"] = round(sum(int(memory) for memory, _ in cards) * 2**20 / 1e9, 1)
        found["cuda_capability"] = cards[0][1] if cards else ""
        found["cuda_version"] = driver[1] if driver else ""
    return found
