from contextlib import closing

import pytest

from tests.retrieval.rig import Rig


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path)) as rig:
        yield rig


@pytest.fixture(params=["local", "edge"])
def engine_rig(tmp_path, request):
    """Every test that touches vectors runs on both engines."""
    with closing(Rig(tmp_path, request.param)) as rig:
        yield rig
