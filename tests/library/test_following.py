import os
import shutil
import sqlite3

import pytest

from desk import DeskError
from desk.home import Home
from desk.library import Library, limits
from tests.library.samples import payloads, pdf, texts


def write(folder, **files):
    for name, text in files.items():
        path = folder / f"{name.replace('__', '/')}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)


def test_bad_files_are_skipped_by_name_and_the_good_one_is_in(library, folder, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2_000)
    bad = {
        "binary.txt": (bytes(range(256)), "binary"),
        "blank.md": (b" \n", "no text"),
        "cut.pdf": (pdf("Lost.")[:90], "damaged"),
        "empty.txt": (b"", "empty"),
        "fake.docx": (b"not a package", "damaged"),
        "header.csv": (b"a,b\n", "no rows"),
        "large.txt": (b"x" * 2_001, "limit"),
    }
    for name, (data, _) in bad.items():
        (folder / name).write_bytes(data)
    write(folder, good="Fine.")
    report = library.add(folder)
    assert texts(library) == ["Fine."]
    assert report.skipped == library.listing().skipped
    for remark, (name, (_, cause)) in zip(report.skipped, bad.items(), strict=True):
        assert remark.source.endswith(name) and cause in remark.reason


def test_similar_and_odd_names_are_all_kept(library, folder):
    names = ["a_b", "a b", "x__same", "y__same", "50% [new] 'é'\n#1"]
    write(folder, **dict.fromkeys(names, "The same text."))
    library.add(folder)
    assert len({one["id"] for one in payloads(library)}) == len(names)


def test_links_pipes_hidden_files_and_homes_are_not_read(folder, tmp_path):
    write(tmp_path, outside="Outside.")
    write(folder, good="Fine.", **{".secret": "Hidden.", ".git__config": "Hidden."})
    (folder / "out.txt").symlink_to(tmp_path / "outside.txt")
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    library = Library(Home.open(folder / "home"))
    (folder / "home" / "token.key").write_text("Private.")
    assert len(library.add(folder).skipped) == 3
    assert texts(library) == ["Fine."]
    with pytest.raises(DeskError, match="home"):
        library.add(folder / "home" / "token.key")


def test_a_missing_path_adds_nothing(library, folder):
    write(folder, a="One.")
    with pytest.raises(DeskError, match="nowhere"):
        library.add([folder, folder / "nowhere"])
    assert library.sync().added == 0


def test_sync_follows_edits_moves_and_deletions(library, folder):
    write(folder, edited="Old.", moved="Moved.", sub__deleted="Gone.", same="Same.")
    library.add(folder, fields={"tenant": "acme"})
    before = (folder / "edited.txt").stat()
    write(folder, edited="New.", created="Made.")
    os.utime(folder / "edited.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    (folder / "moved.txt").rename(folder / "there.txt")
    shutil.rmtree(folder / "sub")
    report = library.sync()
    assert (report.added, report.updated, report.unchanged, report.removed) == (3, 1, 1, 2)
    assert texts(library) == ["Made.", "New.", "Same.", "Moved."]
    assert {one["tenant"] for one in payloads(library)} == {"acme"}
    change = library.change()
    assert (library.sync().unchanged, library.change()) == (4, change)


def test_an_emptied_folder_is_a_deletion_but_an_unmounted_one_is_not(library, folder, tmp_path):
    write(folder, a="One.")
    library.add(folder)
    folder.rename(tmp_path / "away")
    assert "not there" in library.sync().notes[0].reason
    folder.mkdir()
    assert library.sync().removed == 0
    folder.rmdir()
    (tmp_path / "away").rename(folder)
    (folder / "a.txt").unlink()
    assert library.sync().removed == 1


def test_a_growing_log_only_gains_records(library, folder):
    (folder / "a.log").write_text("INFO the server is up\n")
    library.add(folder)
    (folder / "a.log").write_text("INFO the server is up\nWARN the disk is slow\n")
    library.sync()
    assert len(texts(library)) == 2
    assert library.db["removals"].count == 0


def test_fields_persist_and_the_nearest_root_wins(library, folder):
    write(folder, a="Outer.", sub__b="Inner.")
    library.add(folder / "sub", fields={"tenant": "inner"})
    library.add(folder, fields={"tenant": "outer"})
    library.add(folder, fields={"team": "red"})
    assert [(one["tenant"], one["team"]) for one in payloads(library)] == [
        ("outer", "red"),
        ("inner", "red"),
    ]


def test_a_removed_file_stays_out_until_it_is_added_again(library, folder):
    write(folder, a="One.", ab="Two.", sub__c="Three.")
    library.add(folder)
    removal = library.remove([folder / "a.txt", folder / "sub"])
    assert (removal.records, removal.removed) == (2, [f"{folder}/a.txt", f"{folder}/sub/c.txt"])
    library.sync()
    assert texts(library) == ["Two."]
    library.add(folder)
    assert len(texts(library)) == 3


def test_a_file_removed_and_added_again_keeps_its_tenant(library, folder):
    write(folder, sub__b="Inner.")
    library.add(folder / "sub", fields={"tenant": "inner"})
    library.add(folder, fields={"tenant": "outer"})
    library.remove(folder / "sub")
    library.add(folder)
    assert payloads(library)[0]["tenant"] == "inner"


def test_a_source_that_has_left_can_still_be_named_for_a_purge(library, folder):
    write(folder, a="One.", b="Two.")
    library.add(folder)
    (folder / "a.txt").unlink()
    library.sync()
    removal = library.remove(folder / "a.txt")
    assert (removal.removed, removal.sources) == ([], [f"{folder}/a.txt"])


def test_removing_what_is_not_there_removes_nothing(library, folder):
    write(folder, a="One.")
    library.add(folder)
    with pytest.raises(DeskError, match="not in the library"):
        library.remove([folder / "a.txt", folder / "b.txt"])
    assert texts(library) == ["One."]


def test_removed_text_leaves_the_database_files(library, folder, tmp_path):
    for name, word in (("secret", "zanzibar"), ("other", "harmless")):
        rows = "".join(f"{number},{word} {number * 7919 % 3001}\n" for number in range(3_000))
        (folder / f"{name}.csv").write_text("n,word\n" + rows)
    library.add(folder)
    library.remove(folder / "secret.csv")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "home").glob("library.db*"))
    assert b"harmless" in stored
    assert b"zanzibar" not in stored


def test_a_home_from_a_newer_desk_is_refused(library, tmp_path):
    library.db.execute("PRAGMA user_version = 99")
    with pytest.raises(DeskError, match="newer desk"):
        Library(Home.open(tmp_path / "home"))


def test_a_full_disk_loses_nothing_and_the_next_command_completes(library, folder):
    write(folder, a="One.")
    library.add(folder)
    write(folder, a="A longer text. " * 20_000)
    [(pages,)] = library.db.execute("PRAGMA page_count")
    library.db.execute(f"PRAGMA max_page_count = {pages + 5}")
    with pytest.raises(sqlite3.OperationalError, match="full"):
        library.sync()
    assert texts(library) == ["One."]
    library.db.execute("PRAGMA max_page_count = 1000000")
    assert library.sync().updated == 1
