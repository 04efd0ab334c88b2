"""Sizing, and taking turns on a GPU. The GPU's memory here is only a number."""

import subprocess
import sys

from desk.inference.loading import GpuQueue, Loader
from desk.inference.machine import Memory
from desk.inference.native import Weights
from desk.inference.sizing import Shape
from desk.inference.store import Store
from desk.settings import Settings

GB = 2**30
LARGE = Shape(16 * GB, layers=65, trained_window=262_144, per_token=65_536, per_sequence=GB // 7)
HOLDER = """
import pathlib, sys
from desk.inference.loading import GpuQueue
with GpuQueue(pathlib.Path(sys.argv[1]), print).turn(lambda: True):
    pass
print("holding", flush=True)
input()
"""


def test_a_shape_counts_only_the_layers_that_attend(qwen_file):
    shape = Shape.of(Weights(qwen_file, header_only=True))
    assert (shape.layers, shape.trained_window, shape.per_token) == (5, 4096, 64 * 2 * 2)
    assert shape.per_sequence > 0


def test_layers_and_window_follow_the_memory():
    assert LARGE.gpu_layers(24 * GB, None) == 65
    assert 30 < LARGE.gpu_layers(12 * GB, None) < 45
    assert LARGE.gpu_layers(GB // 2, None) == 0
    assert LARGE.window(GB, 65, 7 * GB) == 32_768
    assert [LARGE.window(free * GB) for free in (1, 4, 64)] == [4_096, 16_384, 65_536]


def test_a_full_gpu_is_waited_for_by_name_until_its_holder_dies(tmp_path):
    command, notices = [sys.executable, "-c", HOLDER, tmp_path], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"holding\n"
        queue = GpuQueue(tmp_path, lambda text, *_: (notices.append(text), holder.kill()))
        with queue.turn(lambda: True):
            assert not notices
        with queue.turn(lambda: False):
            assert holder.poll() is not None
    [notice] = notices
    assert f"process {holder.pid}" in notice


def test_running_on_the_cpu_beside_a_gpu_is_never_silent(tmp_path, qwen_file):
    notices = []
    loader = Loader(
        Settings(threads=1),
        tmp_path,
        lambda text, *_: notices.append(text),
        lambda: Memory(0, 8 * GB),
    )
    context = loader.chat_context(Store(tmp_path).named("chat", str(qwen_file)))
    assert context.window == 4096
    assert "room for 0 of the 5 layers" in notices[0]
