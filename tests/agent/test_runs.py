"""What the journal keeps of a run, and what a replay makes of it."""

import os
import signal
import subprocess
import time

import pytest

from desk import Desk
from desk.testing import ScriptedModel
from tests.support import DESK, desk_json

LOOK = r"""```python
import random, time
print(llm_query('a'), random.random(), time.time(), grep('Wex\\w+')[0]['text'])
```"""


def test_every_step_is_journalled_with_what_the_run_depended_on(ask, home):
    answer = ask(LOOK, "ok", "FINAL(Wexcombe)")
    with Desk(home) as desk:
        run, steps = desk.journal.run(answer.run), desk.journal.steps(answer.run)
        assert "voyage.txt" in desk.journal.text(run.fingerprint)
    assert [step.kind for step in steps if step.kind != "look"] == [
        "reply",
        "code",
        "reply",
        "check",
    ]
    (block,) = [step for step in steps if step.code]
    assert [call.name for call in block.calls] == ["llm_query_batched", "grep"]
    assert run.tokens_read == answer.tokens_read == sum(step.tokens_read for step in steps)
    assert run.sandbox["guest"] and run.model["sha256"] and run.settings["seed"] == 0


def test_a_replay_needs_no_model_and_names_an_edited_file(ask, home, files):
    run = ask(LOOK, "ok", "FINAL(Wexcombe)").run
    with Desk(home, model=(unused := ScriptedModel([]))) as desk:
        assert desk.replay(run).identical
        voyage = files / "voyage.txt"
        voyage.write_text(voyage.read_text().replace("Wexcombe", "Wexford"))
        desk.sync(embed=False)
        replay = desk.replay(run)
    assert not replay.identical
    assert replay.changes == [f"{voyage} was changed"]
    assert "Wexford" in replay.difference
    assert not unused.prompts


def test_a_live_replay_asks_the_model_again(ask, home):
    run = ask("FINAL(Wexcombe)").run
    with Desk(home, model=ScriptedModel(["FINAL(Wexcombe)", "FINAL(Brooklyn)"])) as desk:
        assert desk.replay(run, live=True).identical
        assert "Brooklyn" in desk.replay(run, live=True).difference


def test_purge_leaves_no_word_of_a_removed_file_in_the_home(ask, home, files):
    run = ask(LOOK, "ok", "FINAL(Wexcombe)").run
    with Desk(home) as desk:
        assert desk.rm([files / "voyage.txt"], purge=True).quoted_by == [run]
    holders = [
        path for path in home.rglob("*") if path.is_file() and b"excombe" in path.read_bytes()
    ]
    assert holders == []


def test_ctrl_c_in_a_model_call_leaves_the_run_interrupted(home):
    class Interrupted(ScriptedModel):
        def reply(self, *_):
            raise KeyboardInterrupt

    with Desk(home, model=Interrupted([])) as desk:
        with pytest.raises(KeyboardInterrupt):
            desk.ask("Who commanded the frigate?")
        assert desk.journal.run("last").status == "interrupted"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_process_leaves_a_whole_journal(home, tmp_path, stop):
    (tmp_path / "a.py").write_text("print('first')")
    (tmp_path / "b.py").write_text("qql('COUNT FROM docs')\nwhile True: pass")
    command = [DESK, "exec", "a.py", "b.py", "--timeout", "600", "--home", home]
    process = subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.DEVNULL, preexec_fn=_heed_ctrl_c
    )
    with Desk(home) as desk:
        while not desk.journal.db["calls"].count and process.poll() is None:
            time.sleep(0.05)
    os.kill(process.pid, stop)
    process.wait(60)
    with Desk(home) as desk:
        run = desk.journal.run("last")
        assert run.status == "interrupted"
        assert [step.output for step in desk.journal.steps(run.id)] == ["first\n", None]


def _heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_exec_runs_files_as_blocks_of_one_sandbox(home, tmp_path):
    (tmp_path / "a.py").write_text("rows = tables['orders.csv']; 1/0")
    (tmp_path / "b.py").write_text("sum(row['price'] for row in rows)")
    first, second = desk_json("exec", tmp_path / "a.py", tmp_path / "b.py", "--home", home)[
        "blocks"
    ]
    assert "ZeroDivisionError" in first["error"]
    assert second == {"output": "40200\n", "error": None}


def test_purge_reaches_a_live_replay_of_a_chat_turn(home, files):
    model = ScriptedModel(["FINAL(Wexcombe)"])
    with Desk(home, model=model) as desk, desk.chat() as chat:
        chat.ask("Who commanded the frigate?")
        desk.replay(chat.ask("How many rows are there?").run, live=True)
        assert len(desk.rm([files / "voyage.txt"], purge=True).quoted_by) == 3
