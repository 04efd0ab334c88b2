"""Reads scanned pages with RapidOCR, from the `ocr` extra. Its models come in its wheel."""

import os
import signal
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pypdfium2

from desk.library import limits

_LONGEST_SIDE = 2_000
_MODELS = {"Det": "*_det_*.onnx", "Cls": "*_cls_*.onnx", "Rec": "*_rec_*.onnx"}


def is_installed() -> bool:
    return all(find_spec(package) for package in ("rapidocr", "onnxruntime"))


def read_page(page: pypdfium2.PdfPage) -> str:
    # A long scan is slow but not stuck, so each page winds back the worker's alarm.
    if signal.alarm(0):
        signal.alarm(limits.READER_SECONDS)
    picture = page.render(scale=_LONGEST_SIDE / max(page.get_size())).to_numpy()
    return "\n".join(_engine()(picture).txts or ())


@cache
def _engine() -> Any:
    # ONNX Runtime reports to its makers unless this is set before it loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import rapidocr

    # Given its models' paths, RapidOCR never tries to download them.
    folder = Path(rapidocr.__file__).with_name("models")
    paths = {f"{stage}.model_path": str(min(folder.glob(name))) for stage, name in _MODELS.items()}
    return rapidocr.RapidOCR(params={"Global.log_level": "critical", **paths})
