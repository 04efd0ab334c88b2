from array import array

import pytest

from desk import DeskError
from desk.library.writes import Written
from tests.library.samples import payloads, texts


def test_an_id_is_replaced_only_in_its_own_namespace(library):
    for namespace, text in (("a", "First."), ("b", "Other."), ("a", "Second.")):
        library.writes.upsert("notes", [Written(1, {"text": text})], namespace)
    assert texts(library) == ["Other.", "Second."]
    assert library.listing().records == 2


def test_a_given_vector_survives_an_update_but_not_a_new_text(library):
    numbers = library.writes.upsert("notes", [Written(1, {"text": "Old."}, [0, 2])], embedder="m")
    numbers = library.writes.update(numbers, lambda payload: payload | {"n": 1})
    assert [row["vector"] for row in library.db["vectors"].rows] == [array("f", [0, 1]).tobytes()]
    library.writes.update(numbers, lambda payload: payload | {"text": "New."})
    assert library.db["vectors"].count == 0


def test_writers_share_no_vector(library):
    for namespace in "ab":
        library.writes.upsert("notes", [Written(1, {"text": "The same."})], namespace)
    assert len({row["digest"] for row in library.db["records"].rows}) == 2


def test_a_written_record_cannot_pose_as_a_file(library):
    numbers = library.writes.upsert("notes", [Written("x", {"source": "/contract.pdf"})])
    library.writes.update(numbers, lambda payload: payload)
    [record] = payloads(library)
    assert (record["source"], record["row_source"]) == ("qql:notes", "/contract.pdf")


def test_records_from_files_cannot_be_changed(library, folder):
    (folder / "a.txt").write_text("One.")
    library.add(folder)
    numbers = [row["number"] for row in library.db["records"].rows]
    with pytest.raises(DeskError, match="came from a file"):
        library.writes.delete(numbers)
    with pytest.raises(DeskError, match="holds files"):
        library.writes.drop_collection("docs")
    assert texts(library) == ["One."]


def test_deleting_leaves_a_removal_for_the_indexes(library):
    numbers = library.writes.upsert("notes", [Written(1, {"text": "One.", "n": 1})])
    seen = library.change()
    assert library.writes.delete(numbers) == 1
    assert [
        row["record"] for row in library.db["removals"].rows_where("number > ?", [seen])
    ] == numbers
    assert library.db["fields"].count == 0
    assert library.writes.drop_collection("notes")
    assert library.collections() == []
