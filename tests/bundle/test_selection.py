from dataclasses import replace

import pytest

from desk import DeskError
from desk.bundle.profile import this_machine
from desk.bundle.selection import select_models
from desk.inference.catalog import catalog
from desk.inference.store import Store, sha256_of
from desk.progress import silent


@pytest.fixture
def store(tmp_path):
    """Holds a stand-in for every model of the catalog, so that none is downloaded."""
    store = Store(tmp_path)
    for entry in catalog().values():
        (tmp_path / "weights").write_text(entry.name)
        store.install(entry, tmp_path / "weights", "main", sha256_of(tmp_path / "weights"))
    return store


def chosen(store, names=(), far=None):
    return {model.entry.role: model.entry for model in select_models(store, names, far, silent)}


def test_without_a_profile_the_models_in_use_are_carried(store):
    store.choose(store.named("chat", "smollm2-1.7b"))
    assert chosen(store)["chat"].name == "smollm2-1.7b"


def test_a_profile_picks_models_for_the_far_machine_unless_one_is_named(store):
    small = replace(this_machine(), gigabytes=8.0, cores=2, gpu_gigabytes=0.0)
    large = replace(small, gpu_gigabytes=48.0)
    assert not any(entry.wants_gpu for entry in chosen(store, far=small).values())
    assert chosen(store, far=large)["chat"].gigabytes > 10
    assert chosen(store, ["smollm2-135m"], large)["chat"].name == "smollm2-135m"


def test_a_bundle_needs_exactly_one_chat_model(store, tmp_path):
    with pytest.raises(DeskError, match="Name one of them"):
        chosen(store, ["smollm2-135m", "smollm2-1.7b"])
    with pytest.raises(DeskError, match="No chat model"):
        chosen(Store(tmp_path / "empty"))
