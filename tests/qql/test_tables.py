import pytest

from desk.qql import ast, parse, tables


@pytest.fixture
def cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    unwritable, writable = tmp_path / "file" / "cache", tmp_path / "cache"
    monkeypatch.setattr(tables, "_cache_folders", lambda _: [unwritable, writable])
    tables.load_parser.cache_clear()
    return writable


def test_tables_are_kept_in_the_first_writable_folder_and_mended_when_damaged(cache):
    tables.load_parser()
    [file] = cache.iterdir()
    file.write_bytes(file.read_bytes()[:100])
    tables.load_parser.cache_clear()
    tables.load_parser()
    assert file.stat().st_size > 100

    written = file.stat().st_mtime_ns
    tables.load_parser.cache_clear()
    assert parse("SHOW COLLECTIONS") == [ast.ShowCollections()]
    assert file.stat().st_mtime_ns == written
