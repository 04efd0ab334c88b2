"""Runs llama.cpp's quantizer in a process of its own, which Ctrl-C can stop."""

import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

from desk.errors import DeskError
from desk.progress import Progress

_TENSOR_COUNT = re.compile(r"\[ *(\d+)/ *(\d+)\]")


def quantize(source: Path, target: Path, kind: str, progress: Progress) -> None:
    """`kind` is one of llama.cpp's file types, such as Q4_K_M."""
    command = [sys.executable, "-P", "-m", __name__, str(source), str(target), kind]
    line = ""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as child:
        try:
            for line in child.stderr or ():
                if count := _TENSOR_COUNT.match(line):
                    progress(f"Quantizing to {kind}", int(count[1]), int(count[2]))
        except BaseException:
            child.kill()
            raise
    if child.returncode:
        message = f"Quantizing failed ({line.strip()}). Check the free space, and pull again."
        raise DeskError("conversion_failed", message)


def _main(source: str, target: str, kind: str) -> int:
    import llama_cpp

    parameters = llama_cpp.llama_model_quantize_default_params()
    parameters.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}")
    paths = os.fsencode(source), os.fsencode(target)
    return int(llama_cpp.llama_model_quantize(*paths, ctypes.pointer(parameters)))


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
