"""Every kind of run comes out the same again, under its recorded claims."""

import shutil

import pytest

from desk import Desk
from desk.testing import ScriptedModel
from scripts.demo import DEMO, QUESTIONS
from tests.support import ROOT

COUNT = "sum(row['level'] == 'ERROR' for rows in tables.values() for row in rows)"


@pytest.fixture
def token():
    """An analyst's, for the demo's library."""
    with Desk() as desk:
        for tenant in ("acme", "globex"):
            desk.add(ROOT / DEMO / tenant, fields={"tenant_id": tenant})
        shutil.copy(ROOT / DEMO / "policies.yaml", desk.home.path)
        return desk.token({"sub": "demo", "role": "analyst", "tenant": "acme"})


def test_every_run_on_the_demo_replays_identically(token):
    replies = [f"```python\nprint({COUNT})\n```", "FINAL(NOT FOUND)"]
    with Desk(model=ScriptedModel(replies * 9)) as desk:
        runs = [desk.ask(question, token=token).run for question in QUESTIONS.values()]
        chat = desk.chat(token=token)
        runs += [chat.ask(question).run for question in QUESTIONS.values()]
        runs.append(desk.exec([f"n = {COUNT}", "1 / 0", "n"], token=token).run)
        runs.append(desk.map("Say it again.", select="SCROLL FROM docs LIMIT 2", token=token).run)
    with Desk(model=(unused := ScriptedModel([]))) as desk:
        replays = [desk.replay(run) for run in runs]
    assert [(replay.difference, replay.changes) for replay in replays] == [(None, [])] * len(runs)
    assert not unused.prompts
