"""Runaway blocks are stopped, and the session goes on."""

import json
import signal
import threading
import time
from dataclasses import asdict

import pytest

from wasm_sandbox import SandboxError, Step, calls

CRASH = "import os; os._exit(1)"
RUNAWAYS = {
    "loop": ("while True:\n    try: pass\n    except BaseException: pass", "TimeoutError"),
    "regex": ("re.match('(a+)+$', 'a' * 60 + 'b')", "TimeoutError"),
    "arithmetic": ("9 ** 9 ** 8", "TimeoutError"),
    "printing": ("while True: print('x' * 1000)", "TimeoutError"),
    "memory": ("a = []\nwhile True: a.append(bytearray(10**6))", "memory limit of 64 MB"),
    "small objects": ("a = None\nwhile True: a = (a, 'x' * 400 + str(id(a)))", "limit of 64 MB"),
    "recursion in C": ("json.loads('[' * 10**6)", "RecursionError"),
    "exit": (CRASH, "the interpreter crashed"),
}


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_ends_as_an_error_and_earlier_variables_stay(make_sandbox, host, name):
    code, error = RUNAWAYS[name]
    sandbox = make_sandbox(megabytes=64, block_seconds=0.3 if error == "TimeoutError" else 30)
    sandbox.run("kept = [llm_query('a'), len(context)]; 1/0")
    block = sandbox.run(f"kept.clear(); llm_query('b'); print('so far')\n{code}")
    assert error in block.error
    assert block.output.startswith("so far\n")
    assert block.step is None
    assert sandbox.run("kept").value.value == ["a#1", 46]
    assert host.names.count("llm_query_batched") == 2


def test_an_output_flood_ends_before_the_time_limit(make_sandbox):
    block = make_sandbox(block_seconds=600).run("while True: print(*'x' * 1000)")
    assert "OutputFlood" in block.error
    assert block.cut > 10**6
    assert len(block.output) < 12_100


def test_a_restore_repeats_the_clock_the_dice_and_refusals(sandbox, host, value_of):
    sandbox.run("import os, random, time; time.sleep(5); seen = [time.time(), random.random()]")
    sandbox.start_time += 1000
    sandbox.run("seen += [time.time(), os.urandom(4).hex(), list(set('abcdef'))]")
    sandbox.run("try: llm_query('x' * 200)\nexcept HostError as e: seen.append(str(e))")
    before = value_of("seen")
    for _ in range(2):
        sandbox.run(CRASH)
        assert value_of("seen") == before
    assert len(host.calls) == 1


def test_a_session_resumes_from_saved_steps_which_hold_no_documents(make_sandbox, host):
    block = make_sandbox().run("x = [llm_query('a'), context[:5], tables['sales'][0]['city']]")
    saved = json.dumps(asdict(block.step), ensure_ascii=False)
    assert "déserte" not in saved
    assert "Lyon" not in saved

    asked = []

    def watched(name, arguments):
        asked.append((name, resumed.restoring))
        return host(name, arguments)

    resumed = make_sandbox(watched, start_time=0)
    resumed.restore([Step.from_json(json.loads(saved))])
    assert resumed.run("x").value.value == ["a#1", "L’île", "Lyon"]
    assert set(asked) == {("sources", True), ("document", True), ("table", True)}
    assert not resumed.restoring


@pytest.mark.parametrize("code", ["x = llm_query(context[:5])", "x = documents['a/notes.txt']"])
def test_a_restore_that_goes_another_way_says_so_and_starts_clean(sandbox, host, code):
    sandbox.run(code)
    sandbox.run(CRASH)
    del host.documents["/lib/a/notes.txt"]
    host.calls.clear()
    block = sandbox.run("x")
    assert "could not be restored" in block.output
    assert "NameError" in block.error
    assert "llm_query_batched" not in host.names
    assert sandbox.run("1").output == "1\n"


def test_host_time_counts_against_the_deadline_and_not_the_block(make_sandbox, host):
    host.results["search"] = lambda **_: time.sleep(1.1)
    sandbox = make_sandbox(block_seconds=1)
    assert sandbox.run("search('a'); x = 1").error is None
    block = sandbox.run("while True: search('a')", deadline=time.monotonic() + 0.2)
    assert "the run reached its time limit" in block.error
    assert "the run reached its time limit" in sandbox.run("x", deadline=0).error
    assert sandbox.run("x").output == "1\n"


def test_endless_host_calls_are_stopped_but_a_large_library_is_not(sandbox, host, monkeypatch):
    monkeypatch.setattr(calls, "MOST_CALLS", 20)
    host.documents = {f"/{number}.txt": "a" for number in range(50)}
    assert sandbox.run("context.count('a')").output == "50\n"
    block = sandbox.run("while True:\n    try: llm_query('a')\n    except: pass")
    assert "too many host calls" in block.error
    assert host.names.count("llm_query_batched") == 20


def test_one_sandboxs_time_limit_leaves_another_running(make_sandbox, host):
    hasty = make_sandbox(block_seconds=0.05)
    host.results["search"] = lambda **_: hasty.run("while True: pass").error
    block = make_sandbox().run("error = search('a')\nsum(range(10**5)) and error[:12]")
    assert (block.error, block.value.value) == (None, "TimeoutError")


def test_ctrl_c_stops_a_busy_block(make_sandbox, host):
    main = threading.main_thread().ident
    interrupt = threading.Timer(0.05, signal.pthread_kill, (main, signal.SIGINT))
    host.results["search"] = lambda **_: interrupt.start()
    sandbox = make_sandbox(block_seconds=600)
    sandbox.run("x = 1")
    with pytest.raises(KeyboardInterrupt):
        sandbox.run("search('a')\nwhile True: pass")
    assert sandbox.run("x").output == "1\n"


def test_too_little_memory_to_start_is_explained(make_sandbox):
    with pytest.raises(SandboxError, match="cannot start in 1 MB"):
        make_sandbox(megabytes=1).run("1")
