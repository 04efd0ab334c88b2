"""The llama.cpp wheel for the far machine: the installed build if it suits, else a new one."""

import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path

from desk.bundle.dependencies import pip
from desk.bundle.profile import Profile, numbers, shortfalls
from desk.bundle.wheels import pack
from desk.errors import DeskError
from desk.gpu import output_of
from desk.progress import Progress

LLAMA = "llama-cpp-python"

# Each of llama.cpp's switches, and the processor features that it relies on.
_X86_SWITCHES = {
    "SSE42": "sse4_2",
    "AVX": "avx",
    "AVX2": "avx2",
    "BMI2": "bmi2",
    "FMA": "fma",
    "F16C": "f16c",
    "AVX_VNNI": "avx_vnni",
    "AVX512": "avx512f avx512cd avx512vl avx512dq avx512bw",
    "AVX512_VBMI": "avx512vbmi",
    "AVX512_VNNI": "avx512_vnni",
    "AVX512_BF16": "avx512_bf16",
}
_ARM_EXTENSIONS = {"asimddp": "dotprod", "asimdhp": "fp16", "i8mm": "i8mm"}
_COMPILERS = {"CUDA": "nvcc", "VULKAN": "glslc"}
# Libraries that a bare machine lacks. The GPU's driver is the far machine's own.
_CARRIED = re.compile(r"^\s*(lib(?:gomp|omp|cudart|cublas|cublasLt)\.so\S*) => (/.*) \(", re.M)


@dataclass(frozen=True)
class Build:
    needs: Profile
    """What a machine must have to run it."""
    cmake_options: list[str] | None
    """None for the build that is installed here."""


def on_cpu(machine: Profile) -> Profile:
    """The machine without its GPU."""
    return replace(
        machine, gpu="", gpu_backend="CPU", gpu_gigabytes=0.0, cuda_capability="", cuda_version=""
    )


def installed_backend() -> str:
    names = " ".join(file.name for file in distribution(LLAMA).files or ())
    found = re.search(r"ggml-(cuda|metal|vulkan)\.(?:so|dylib)", names)
    return found[1].upper() if found else "CPU"


def plan_build(far: Profile, here: Profile, backend_here: str) -> Build:
    """How to get llama.cpp for `far`, or a refusal that says what cannot be built here."""
    if far.platform not in ("glibc", "macos") or not numbers(far.platform_version):
        raise DeskError("cannot_bundle", "A bundle can be made for Linux with glibc, or for macOS.")
    # A compiler links against the system that it runs on, whatever processor it builds for.
    if problems := shortfalls(far, replace(on_cpu(here), cpu_features=[])):
        raise DeskError(
            "cannot_bundle",
            f"llama.cpp built here would not run there: {problems[0]}. Run `desk bundle` on a "
            f"machine or in a container with {far.system} {far.architecture} and "
            f"{far.platform} {far.platform_version} or earlier.",
        )
    # The installed build was tuned to this processor, and may use any feature that it has.
    installed = on_cpu(here) if backend_here == "CPU" else replace(here, gpu_backend=backend_here)
    if backend_here == far.gpu_backend and not shortfalls(far, installed):
        return Build(installed, None)
    options = {"LLAVA_BUILD": "OFF", "GGML_NATIVE": "OFF"} | _cpu_options(far) | _gpu_options(far)
    return Build(far, [f"-D{name}={value}" for name, value in options.items()])


def _cpu_options(far: Profile) -> dict[str, str]:
    features = set(far.cpu_features)
    if far.architecture == "x86_64":
        # Several default to ON, so those that the processor lacks must be turned off by name.
        return {
            f"GGML_{switch}": "ON" if features.issuperset(needed.split()) else "OFF"
            for switch, needed in _X86_SWITCHES.items()
        }
    if far.architecture not in ("aarch64", "arm64"):
        return {}
    extensions = [_ARM_EXTENSIONS[name] for name in _ARM_EXTENSIONS if name in features]
    return {"GGML_CPU_ARM_ARCH": "+".join(["armv8.2-a" if extensions else "armv8-a", *extensions])}


def _gpu_options(far: Profile) -> dict[str, str]:
    if far.gpu_backend == "CPU":
        return {}
    compiler = _COMPILERS.get(far.gpu_backend)
    if compiler and not shutil.which(compiler):
        raise _no_gpu_build(far, f"{compiler} is not installed here")
    options = {f"GGML_{far.gpu_backend}": "ON"}
    if far.gpu_backend == "CUDA":
        toolkit = re.search(r"release (\d+)", output_of("nvcc", "--version"))
        if not (far.cuda_capability and far.cuda_version):
            raise _no_gpu_build(far, "the profile lacks its cuda_capability or cuda_version")
        if toolkit and numbers(toolkit[1]) > numbers(far.cuda_version)[:1]:
            problem = f"its driver runs CUDA {far.cuda_version}, and nvcc here is {toolkit[1]}"
            raise _no_gpu_build(far, problem)
        options["CMAKE_CUDA_ARCHITECTURES"] = far.cuda_capability.replace(".", "")
        options["GGML_CUDA_NCCL"] = "OFF"
    return options


def _no_gpu_build(far: Profile, problem: str) -> DeskError:
    return DeskError(
        "cannot_bundle",
        f"Cannot build llama.cpp for {far.gpu or far.gpu_backend}: {problem}. "
        "Mend that, or leave the GPU unused with --cpu.",
    )


def make_wheel(build: Build, folder: Path, progress: Progress) -> tuple[Path, list[str]]:
    """The wheel, and the names of the system's libraries that were put into it."""
    installed = distribution(LLAMA)
    if build.cmake_options is None:
        progress("The llama.cpp that is installed here suits the far machine.", 0, 0)
        return _repack(installed, folder)
    progress("Building llama.cpp for the far machine. This takes several minutes.", 0, 0)
    with tempfile.TemporaryDirectory(dir=folder) as target:
        # pip's cache would return a wheel that was built with other options.
        options = ("--no-deps", "--no-cache-dir", f"--no-binary={LLAMA}", "--target", target)
        wanted, flags = f"{LLAMA}=={installed.version}", " ".join(build.cmake_options)
        pip("build llama.cpp", "install", *options, wanted, CMAKE_ARGS=flags)
        [built] = distributions(name=LLAMA, path=[target])
        return _repack(built, folder)


def _repack(installed: Distribution, folder: Path) -> tuple[Path, list[str]]:
    contents = {
        file.as_posix(): Path(file.locate())
        for file in installed.files or ()
        if (file.parts[0] == "llama_cpp" and file.suffix != ".pyc") or "licenses" in file.parts
    }
    # llama.cpp's libraries look beside themselves first.
    linked = output_of("ldd", str(installed.locate_file("llama_cpp/lib/libllama.so")))
    carried = dict(_CARRIED.findall(linked))
    contents |= {f"llama_cpp/lib/{name}": Path(path) for name, path in carried.items()}
    tag = re.findall(r"(?m)^Tag: (\S+)", installed.read_text("WHEEL") or "")[0]
    return pack(installed, tag, contents, folder), sorted(carried)
