"""Fixtures for every test. Models come from DESK_MODELS, which `just test` fills."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import ROOT, SHARED_DATA

os.environ.setdefault("DESK_MODELS", str(ROOT / "models"))
for variable in [name for name in os.environ if name.startswith("DESK_")]:
    if variable not in ("DESK_MODELS", "DESK_DATA", "DESK_THREADS"):
        del os.environ[variable]
# The smallest real models, whatever this checkout has chosen for daily use.
os.environ["DESK_MODEL"] = "smollm2-135m"
os.environ["DESK_EMBEDDING_MODEL"] = "minilm"
os.environ["DESK_RERANKING_MODEL"] = "ms-marco-minilm"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test can reach the user's own library."""
    monkeypatch.setenv("DESK_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def shared_data() -> Path:
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the public data folder: see docs/benchmarks.md, and set DESK_DATA")
    return SHARED_DATA
