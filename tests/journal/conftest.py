import pytest

from desk import Desk
from desk.testing import ScriptedModel
from tests.journal.tenants import make_home


@pytest.fixture
def token(tmp_path):
    return make_home(tmp_path)[1]


@pytest.fixture
def asked(token):
    """The id of a run that printed the library, and then answered."""
    replies = ["```python\nprint(context)\n```", "FINAL(Valve Orinoco was left shut)"]
    with Desk(model=ScriptedModel(replies)) as desk:
        answer = desk.ask("Why did the <i>pump</i> fail?", token=token)
    assert answer.status == "answered"
    return answer.run
