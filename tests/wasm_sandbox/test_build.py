"""The cache of built guests. An empty component stands in for the one that takes a minute."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from wasmtime import Engine, wat2wasm

from desk.home import models_folder
from wasm_sandbox import SandboxError, build


@pytest.fixture
def notices(monkeypatch):
    def componentize(scratch):
        (scratch / "guest.wasm").write_bytes(wat2wasm("(component)"))
        return scratch / "guest.wasm"

    monkeypatch.setattr(build, "_componentize", componentize)
    return []


def test_the_digest_is_that_of_the_real_guest(sandbox):
    guest = build.portable_guest(models_folder(), print)
    assert sandbox.guest_digest == hashlib.sha256(guest.read_bytes()).hexdigest()


def test_callers_that_start_together_share_one_build(tmp_path, notices):
    with ThreadPoolExecutor(4) as pool:
        guests = set(pool.map(build.portable_guest, [tmp_path] * 4, [notices.append] * 4))
    assert len(guests) == 1
    assert sum(notice.startswith("Building") for notice in notices) == 1


def test_another_source_gets_another_guest(tmp_path, notices, monkeypatch):
    first = build.portable_guest(tmp_path, notices.append)
    monkeypatch.setattr(build, "_source_key", lambda: "changed")
    assert build.portable_guest(tmp_path, notices.append) != first


def test_a_carried_guest_is_compiled_once_and_not_rebuilt(tmp_path, notices):
    carried = build.portable_guest(tmp_path / "near", lambda _: None)
    (tmp_path / "far/sandbox").mkdir(parents=True)
    carried.rename(tmp_path / "far/sandbox" / carried.name)
    for _ in range(2):
        guest = build.portable_guest(tmp_path / "far", notices.append)
        build.compiled_guest(Engine(), guest, notices.append)
    assert notices == ["Compiling the sandbox for this machine, once."]


def test_code_that_does_not_load_is_compiled_again(tmp_path, notices):
    guest = build.portable_guest(tmp_path, notices.append)
    build.compiled_guest(Engine(), guest, notices.append).close()
    next(guest.parent.glob("*.cwasm")).write_bytes(b"for another machine")
    build.compiled_guest(Engine(), guest, notices.append)
    assert sum(notice.startswith("Compiling") for notice in notices) == 2


def test_a_damaged_guest_is_refused_by_name(tmp_path, notices):
    guest = build.portable_guest(tmp_path, notices.append)
    guest.write_bytes(b"damaged")
    with pytest.raises(SandboxError, match=f"{guest.name} is damaged"):
        build.compiled_guest(Engine(), guest, notices.append)


def test_a_cache_that_cannot_be_written_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SandboxError, match="Cannot keep the sandbox in"):
        build.portable_guest(tmp_path / "file", print)
