import pytest

from desk.home import Home
from desk.library import Library


@pytest.fixture
def library(tmp_path):
    opened = Library(Home.open(tmp_path / "home"))
    yield opened
    opened.close()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs").mkdir()
    return (tmp_path / "docs").resolve()
