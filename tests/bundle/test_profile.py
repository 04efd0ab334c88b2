import json
import subprocess
import sys
from dataclasses import asdict

import pytest

from desk import DeskError
from desk.bundle.profile import read_profile, this_machine
from tests.support import desk_json


def test_the_profiler_needs_no_desk_and_agrees_with_it(tmp_path):
    profiler = desk_json("bundle", "--profiler", cwd=tmp_path)["path"]
    command = [sys.executable, "-I", "-S", profiler]
    (tmp_path / "far.json").write_bytes(subprocess.check_output(command, cwd=tmp_path))
    assert read_profile(tmp_path / "far.json") == this_machine()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_saved_by_an_editor_is_read(tmp_path, encoding):
    (tmp_path / "far.json").write_text(json.dumps(asdict(this_machine())), encoding=encoding)
    assert read_profile(tmp_path / "far.json") == this_machine()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "its format is 2"),
        ({"cores": "many"}, "cores has the wrong type"),
        ({"python": "three"}, "python must be a version"),
        ({"gpu_backend": "cuda -DX=1"}, "gpu_backend must be"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_wrong_profile_is_refused_with_the_cause(tmp_path, change, cause):
    (tmp_path / "far.json").write_text(json.dumps(asdict(this_machine()) | change))
    with pytest.raises(DeskError, match=cause):
        read_profile(tmp_path / "far.json")


def test_a_machine_that_cannot_be_built_for_leaves_no_file(tmp_path):
    far = tmp_path / "far.json"
    far.write_text(json.dumps(asdict(this_machine()) | {"architecture": "riscv64"}))
    error = desk_json("bundle", "--for", far, cwd=tmp_path)["error"]
    assert error["code"] == "cannot_bundle"
    assert "riscv64" in error["message"]
    assert list(tmp_path.iterdir()) == [far]


def test_an_nvidia_card_is_described(tmp_path, monkeypatch):
    tool = tmp_path / "nvidia-smi"
    tool.write_text(
        '#!/bin/sh\ncase "$1" in *=name) echo Card;; *compute_cap) echo "24564, 8.9";;'
        ' *) echo "| Driver Version: 550.54  CUDA Version: 12.4 |";; esac\n'
    )
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("platform.system", lambda: "Linux")
    found = this_machine()
    assert (found.gpu, found.gpu_backend, found.gpu_gigabytes) == ("Card", "CUDA", 25.8)
    assert (found.cuda_capability, found.cuda_version) == ("8.9", "12.4")
