"""The installer, on a bundle of stand-ins. tests/bench/bundle.py installs a real one."""

import json
import os
import subprocess
import sys
import tarfile
from dataclasses import replace
from importlib.metadata import distribution

import pytest

from desk import DeskError
from desk.bundle.archive import FOLDER, Member, write_archive
from desk.bundle.profile import this_machine
from desk.bundle.wheels import pack
from desk.inference.catalog import entry_named
from desk.inference.store import Installed

STAND_IN = {
    "llama_cpp.py": "",
    "desk/home.py": "import os\ndef models_folder(): return os.environ['DESK_MODELS']",
    "desk/cli.py": "import os, sys\ndef main():\n"
    "    print(*sys.argv[1:], file=open(os.environ['DESK_MODELS'] + '/calls', 'a'))\n"
    "    return os.getenv('STAND_IN_ERROR')",
}


@pytest.fixture(scope="module")
def members(tmp_path_factory, make_wheel):
    folder, pip = tmp_path_factory.mktemp("members"), distribution("pip")
    files = (file for file in pip.files if file.parts[0] == "pip" and file.suffix != ".pyc")
    wheels = [
        pack(pip, "py3-none-any", {str(file): file.locate() for file in files}, folder),
        make_wheel(folder, "stand-in", modules=STAND_IN, scripts="desk = desk.cli:main"),
    ]
    (folder / "weights").write_bytes(b"GGUF" * 50_000)
    weights = Member("models/minilm.gguf", folder / "weights", "Apache-2.0")
    return [*(Member(f"wheels/{wheel.name}", wheel) for wheel in wheels), weights]


@pytest.fixture
def unpacked(tmp_path, members):
    def unpack(**needs):
        model = Installed(entry_named("minilm"), tmp_path / "minilm.gguf", "")
        write_archive(tmp_path / "b.tar", members, [model], replace(this_machine(), **needs))
        with tarfile.open(tmp_path / "b.tar") as archive:
            archive.extractall(tmp_path)
        return tmp_path / FOLDER

    return unpack


def install(bundle, *options, **variables):
    prefix, models = bundle.parent / "a prefix", bundle.parent / "models"
    command = [sys.executable, "-S", bundle / "install.py", "--prefix", prefix, *options]
    environment = os.environ | {"DESK_MODELS": str(models)} | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def refusal(bundle):
    done = install(bundle)
    assert done.returncode == 1
    assert not (bundle.parent / "a prefix").exists()
    assert not (bundle.parent / "models").exists()
    return done.stderr


def test_the_manifest_lists_every_file_with_its_sum_and_licence(unpacked):
    bundle = unpacked()
    listed = json.loads((bundle / "manifest.json").read_text())["files"]
    present = {str(file.relative_to(bundle)) for file in bundle.rglob("*") if file.is_file()}
    assert set(listed) == present - {"manifest.json"}
    assert listed["models/minilm.gguf"]["licence"] == "Apache-2.0"
    assert install(bundle, "--check").returncode == 0
    assert not (bundle.parent / "a prefix").exists()


def test_an_upgrade_replaces_the_installation_only_once_it_works(unpacked, tmp_path):
    bundle, command = unpacked(), tmp_path / "a prefix" / "bin" / "desk"
    environments = tmp_path / "a prefix" / "lib" / "desk"
    assert install(bundle).returncode == 0
    assert (tmp_path / "models" / "minilm.gguf").stat().st_size == 200_000
    assert "models use minilm --role embedding" in (tmp_path / "models" / "calls").read_text()
    first = command.resolve()

    assert "start the sandbox: broken" in install(bundle, STAND_IN_ERROR="broken").stderr
    assert command.resolve() == first
    assert list(environments.iterdir()) == [first.parent.parent]

    assert install(bundle).returncode == 0
    assert list(environments.iterdir()) == [command.resolve().parent.parent]
    assert not first.exists()


def test_another_desk_command_is_left_alone(unpacked, tmp_path):
    command = tmp_path / "a prefix" / "bin" / "desk"
    command.parent.mkdir(parents=True)
    command.write_text("mine")
    assert "is not from a bundle" in install(unpacked()).stderr
    assert command.read_text() == "mine"


def test_damaged_and_missing_files_are_named(unpacked):
    bundle = unpacked()
    (bundle / "models" / "minilm.gguf").write_bytes(b"GGUF" * 49_999 + b"GGUG")
    (bundle / "profiler.pyz").unlink()
    assert "profiler.pyz is missing; models/minilm.gguf is damaged" in refusal(bundle)


@pytest.mark.parametrize("damage", [lambda text: text[:99], lambda text: text.replace("emb", "x")])
def test_a_damaged_manifest_is_named(unpacked, damage):
    manifest = unpacked() / "manifest.json"
    manifest.write_text(damage(manifest.read_text()))
    assert "manifest.json is damaged" in refusal(manifest.parent)


@pytest.mark.parametrize(
    ("needs", "cause"),
    [
        ({"python": "3.99"}, "is for Python 3.99"),
        ({"architecture": "riscv64"}, "riscv64"),
        ({"platform_version": "99.1"}, "99.1 or later"),
        ({"cpu_features": ["avx4096"]}, "a processor with avx4096"),
        ({"gpu_backend": "CUDA", "cuda_capability": "99.0"}, "needs a GPU"),
    ],
)
def test_a_bundle_for_another_machine_is_refused_by_what_differs(unpacked, needs, cause):
    assert cause in refusal(unpacked(**needs))


def test_a_damaged_model_is_not_bundled(tmp_path, members):
    weights = replace(members[-1], sha256="0" * 64)
    with pytest.raises(DeskError, match="weights is damaged"):
        write_archive(tmp_path / "b.tar", [weights], [], this_machine())
