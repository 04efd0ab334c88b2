import pytest

from desk.home import Home
from desk.inference import Models
from desk.library import Library, embedding
from desk.progress import silent
from desk.settings import Settings


@pytest.fixture(scope="module")
def embedder():
    models = Models(Settings(embedding_model="minilm", threads=1), silent)
    yield models.embedder()
    models.close()


def test_no_text_is_embedded_twice_even_after_a_move(library, folder, embedder):
    for name in ("a.txt", "copy.txt"):
        (folder / name).write_text("The tide turns at noon.")
    library.add(folder)
    assert library.embed(embedder) == 1
    (folder / "a.txt").rename(folder / "b.txt")
    (folder / "copy.txt").unlink()
    library.sync()
    assert library.embed(embedder) == 0
    assert library.listing(embedder.identity).embedded == 1
    assert library.listing("another model").embedded == 0
    library.remove(folder)
    assert library.db["vectors"].count == 0


def test_a_tenants_coverage_does_not_betray_anothers_text(library, folder, embedder):
    for tenant in "ab":
        (folder / f"{tenant}.txt").write_text("The tide turns at noon.")
        library.add(folder / f"{tenant}.txt", fields={"tenant": tenant})
    assert library.embed(embedder, library.records_under(folder / "a.txt", "docs")) == 1
    library.add(folder / "a.txt", fields={"tenant": "renamed"})
    assert [source.embedded for source in library.listing(embedder.identity).sources] == [1, 0]
    assert library.embed(embedder) == 0
    assert library.listing(embedder.identity).embedded == 2


def test_embedding_resumes_where_it_was_interrupted(
    library, folder, embedder, tmp_path, monkeypatch
):
    def interrupt(label, done, total):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr(embedding, "_BATCH", 2)
    (folder / "a.csv").write_text("bird\ntern\ngull\nskua\nauk\nloon\n")
    library.add(folder)
    with pytest.raises(KeyboardInterrupt):
        Library(Home.open(tmp_path / "home"), interrupt).embed(embedder)
    assert library.listing(embedder.identity).embedded == 2
    assert library.embed(embedder) == 3
