"""Indexes are derived: they survive damage, other processes and removals."""

import os
import shutil
import threading
from contextlib import closing

import pytest
from tantivy import Index

from desk import DeskError
from tests.retrieval.rig import Rig

QUERY = "QUERY 'red fox' FROM docs"


def files_of(rig):
    return [path for path in rig.home.indexes.rglob("*") if path.is_file()]


def overwrite(path):
    with path.open("r+b") as file:
        file.write(b"\xff" * 64)


@pytest.fixture
def edge(tmp_path):
    with closing(Rig(tmp_path, "edge")) as rig:
        rig.put({1: "red fox", 2: "red hen", 3: "owl"})
        yield rig


@pytest.mark.parametrize("damage", [os.remove, overwrite, lambda path: os.truncate(path, 3)])
def test_a_damaged_index_is_rebuilt(edge, damage):
    expected = edge.scores(QUERY)
    for suffix in (".term", ".json", ".dat", ""):
        edge.restart()
        for path in [path for path in files_of(edge) if path.suffix == suffix]:
            damage(path)
        assert edge.scores(QUERY) == expected


def test_indexes_deleted_under_a_running_process_are_rebuilt(edge):
    edge.run(QUERY)
    shutil.rmtree(edge.home.indexes)
    edge.put({4: "a red fox cub"})
    assert set(edge.ids(f"{QUERY} LIMIT 2")) == {1, 4}


def test_reopening_and_adding_rebuild_nothing(edge):
    edge.run(QUERY)
    edge.restart()
    segments = {path for path in edge.home.indexes.rglob("*") if len(path.stem) >= 32}
    edge.put({4: "a red fox cub"})
    assert 4 in edge.ids(f"{QUERY} LIMIT 2")
    assert all(path.exists() for path in segments)


def test_the_indexes_of_a_replaced_library_are_not_trusted(edge, tmp_path):
    edge.run(QUERY)
    edge.close()
    edge.home.library.unlink()
    with closing(Rig(tmp_path, "edge")) as fresh:
        fresh.put({1: "owl", 2: "hen", 3: "red fox"})
        assert (
            fresh.ids(f"{QUERY} USING sparse") == fresh.ids(f"{QUERY} USING dense LIMIT 1") == [3]
        )


def test_a_removed_file_leaves_no_word_in_any_scopes_index(rig):
    rig.add("kept.txt", "An ordinary note.", tenant="a")
    secret = rig.add("secret.txt", "The password is zqxjkvw.", tenant="a")

    def holders():
        # A term's frequency counts the records that are only marked as deleted.
        folders = rig.home.indexes.glob("*.keywords/data")
        return [f for f in folders if Index.open(str(f)).searcher().doc_freq("terms", "zqxjkvw")]

    for policy in (None, "tenant = 'a'"):
        assert rig.ids("QUERY 'zqxjkvw' FROM docs USING sparse", policy)
    assert len(holders()) == 2
    old_terms = [path for path in files_of(rig) if path.suffix == ".term"]
    rig.library.remove(secret)
    rig.retriever.forget_removed()
    assert holders() == []
    assert not any(path.exists() for path in old_terms)
    assert rig.texts("QUERY 'zqxjkvw note' FROM docs", "tenant = 'a'") == ["An ordinary note."]


def test_erasing_takes_the_vectors_off_the_disk_too(edge):
    edge.run(QUERY)
    start = edge.models.given.vector("owl").tobytes()[:32]
    edge.run("DELETE FROM docs WHERE id = 3")
    edge.retriever.forget_removed(erase=True)
    assert not any(start in path.read_bytes() for path in files_of(edge))
    assert edge.ids(QUERY) == [1, 2]


def test_two_openers_share_a_home_while_one_adds(edge, tmp_path):
    seen = []

    def ask():
        with closing(Rig(tmp_path, "edge")) as other:
            seen.extend(other.ids(f"{QUERY} LIMIT 1") for _ in range(12))

    asker = threading.Thread(target=ask)
    asker.start()
    for number in range(10, 16):
        edge.put({number: f"marmot{number}"})
        assert edge.ids(f"QUERY 'marmot{number}' FROM docs LIMIT 1") == [number]
    asker.join()
    assert seen == [[1]] * 12


def test_a_long_unused_index_is_evicted(edge):
    edge.run(f"{QUERY} USING sparse", "id != 1")
    (old,) = edge.home.indexes.glob("*.keywords")
    os.utime(old / "seal.json", (0, 0))
    edge.run(f"{QUERY} USING sparse")
    assert not old.exists()


def test_an_index_that_cannot_be_written_is_a_clear_error(edge):
    edge.home.indexes.write_text("in the way")
    with pytest.raises(DeskError, match="Cannot use the search index"):
        edge.run(QUERY)
