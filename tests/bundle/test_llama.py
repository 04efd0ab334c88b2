"""The choice of a llama.cpp build. Compiling one takes minutes, so no test does."""

import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from desk import DeskError
from desk.bundle.llama import Build, make_wheel, plan_build
from desk.bundle.profile import Profile, this_machine
from desk.progress import silent

AVX2 = ["sse4_2", "avx", "avx2", "bmi2", "f16c", "fma"]
HERE = Profile(1, "Linux", "x86_64", "glibc", "2.36", "3.11", AVX2, 8, 16.0)
CUDA = replace(HERE, gpu="Card", gpu_backend="CUDA", cuda_capability="8.9", cuda_version="12.4")


def turned(state, build):
    return {option[2:].split("=")[0] for option in build.cmake_options if option.endswith(state)}


@pytest.fixture
def nvcc(tmp_path, monkeypatch):
    (tmp_path / "nvcc").write_text("#!/bin/sh\necho 'Cuda compilation tools, release 12.6'\n")
    (tmp_path / "nvcc").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path / "nvcc"


def test_the_installed_build_serves_a_machine_that_has_all_that_this_one_has():
    far = replace(HERE, cpu_features=[*AVX2, "avx512f"], platform_version="2.39", python="3.13")
    assert plan_build(far, HERE, "CPU") == Build(HERE, None)


def test_an_older_processor_gets_a_build_without_what_it_lacks():
    build = plan_build(replace(HERE, cpu_features=["sse4_2", "avx", "avx512f"]), HERE, "CPU")
    assert turned("=ON", build) == {"GGML_SSE42", "GGML_AVX"}
    assert turned("=OFF", build) >= {"GGML_NATIVE", "GGML_AVX2", "GGML_FMA", "GGML_AVX512"}


def test_an_arm_processor_gets_its_own_extensions():
    here = replace(HERE, architecture="aarch64", cpu_features=["asimddp", "i8mm"])
    build = plan_build(replace(here, cpu_features=["asimddp"]), here, "CPU")
    assert "-DGGML_CPU_ARM_ARCH=armv8.2-a+dotprod" in build.cmake_options


@pytest.mark.parametrize(("here", "backend"), [(HERE, "CPU"), (CUDA, "CUDA")])
def test_a_gpu_gets_a_build_for_its_own_generation(nvcc, here, backend):
    build = plan_build(replace(CUDA, cuda_capability="7.5"), here, backend)
    assert {"-DGGML_CUDA=ON", "-DCMAKE_CUDA_ARCHITECTURES=75"} <= set(build.cmake_options)


def test_a_gpu_build_is_not_sent_to_a_machine_without_one():
    assert "GGML_CUDA" not in turned("=ON", plan_build(HERE, CUDA, "CUDA"))


@pytest.mark.parametrize(
    ("far", "cause"),
    [
        (replace(HERE, platform_version="2.28"), "glibc 2.28 or earlier"),
        (replace(HERE, architecture="aarch64"), "with Linux aarch64"),
        (replace(HERE, system="Windows", platform=""), "Linux with glibc, or for macOS"),
        (replace(CUDA, cuda_version="11.8"), "driver runs CUDA 11.8, and nvcc here is 12"),
        (replace(HERE, gpu_backend="VULKAN"), "glslc is not installed here.*--cpu"),
    ],
)
def test_what_cannot_be_built_here_is_named(nvcc, far, cause):
    with pytest.raises(DeskError, match=cause):
        plan_build(far, HERE, "CPU")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_repacked_wheel_loads_with_the_libraries_that_it_carries(tmp_path):
    wheel, carried = make_wheel(Build(this_machine(), None), tmp_path, silent)
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    code = "import ctypes; ctypes.CDLL('./libllama.so'); print(open('/proc/self/maps').read())"
    folder = tmp_path / "site" / "llama_cpp" / "lib"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)
    for library in ["libggml-cpu", *carried]:
        assert f"{folder}/{library}" in loaded
