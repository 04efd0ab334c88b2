import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest
from packaging.requirements import Requirement

from desk import DeskError
from desk.bundle.dependencies import fetch_dependencies
from desk.bundle.profile import Profile
from desk.bundle.wheels import describe, licence_of, pack_desk
from desk.progress import silent

FAR = Profile(1, "Linux", "x86_64", "glibc", "2.28", "3.99", [], 4, 8.0)


@pytest.fixture
def index(tmp_path, monkeypatch):
    """The only place where pip looks."""
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    return tmp_path / "index"


def test_desks_wheel_is_the_same_from_a_checkout_and_from_that_wheel(tmp_path):
    first = zipfile.ZipFile(pack_desk(tmp_path))
    names = set(first.namelist())
    assert {
        "desk/grammar/qql.lark",
        "desk/models/catalog.toml",
        "wasm_sandbox/sandbox.wit",
    } <= names
    assert not [name for name in names if name.endswith((".gguf", ".wasm", ".pyc", ".pickle"))]

    site = tmp_path / "site"
    first.extractall(site)
    code = "import pathlib, desk.bundle.wheels as w; print(w.__file__, w.pack_desk(pathlib.Path()))"
    module, wheel = subprocess.check_output(
        [sys.executable, "-c", code], cwd=site, text=True
    ).split()
    assert module.startswith(str(site))
    assert set(zipfile.ZipFile(site / wheel).namelist()) == names


def test_wheels_follow_the_far_machines_python_and_glibc(tmp_path, index, make_wheel):
    folder = tmp_path / "wheels"
    make_wheel(
        folder,
        "example-app",
        "Requires-Dist: Example_Native[fast]",
        'Requires-Dist: example-old; python_version < "3.99"',
        'Requires-Dist: example-unasked; extra == "more"',
    )
    needs = 'Requires-Dist: example-new; python_version >= "3.99" and extra == "fast"'
    for glibc in ("2_17", "2_34"):
        make_wheel(index, "example-native", needs, tag=f"cp311-abi3-manylinux_{glibc}_x86_64")
    make_wheel(index, "example-new", "Requires-Dist: example-app")

    fetch_dependencies([Requirement("example-app")], folder, FAR, silent)
    assert sorted(wheel.name for wheel in folder.iterdir()) == [
        "example_app-1.0-py3-none-any.whl",
        "example_native-1.0-cp311-abi3-manylinux_2_17_x86_64.whl",
        "example_new-1.0-py3-none-any.whl",
    ]


def test_a_package_with_no_wheel_for_the_far_machine_is_named(tmp_path, index, make_wheel):
    make_wheel(index, "example-native", tag="cp311-abi3-manylinux_2_17_x86_64")
    far = replace(FAR, architecture="aarch64")
    with pytest.raises(DeskError, match="No matching distribution found for example-native"):
        fetch_dependencies([Requirement("example-native")], tmp_path, far, silent)


@pytest.mark.parametrize(
    ("header", "licence"),
    [
        ("License-Expression: MIT", "MIT"),
        ("Classifier: License :: OSI Approved :: BSD License", "BSD License"),
        ("License: Apache 2.0\n        and pages of text", "Apache 2.0"),
        ("Summary: Silent", "not declared"),
    ],
)
def test_the_licence_is_found_where_it_is_declared(tmp_path, make_wheel, header, licence):
    assert licence_of(describe(make_wheel(tmp_path, "example", header))) == licence
