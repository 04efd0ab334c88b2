import pytest

from desk.home import models_folder
from tests.wasm_sandbox.hosts import START_TIME, FakeHost
from wasm_sandbox import Sandbox


@pytest.fixture
def host():
    return FakeHost()


@pytest.fixture
def make_sandbox(host):
    made = []

    def make(host=host, **options):
        made.append(Sandbox(models_folder(), host, **{"start_time": START_TIME, **options}))
        return made[-1]

    yield make
    for sandbox in made:
        sandbox.close()


@pytest.fixture
def sandbox(make_sandbox):
    return make_sandbox()


@pytest.fixture
def value_of(sandbox):
    """The value of a block's last line; the block must not fail."""

    def run(code):
        block = sandbox.run(code)
        assert block.error is None
        return block.value.value

    return run
