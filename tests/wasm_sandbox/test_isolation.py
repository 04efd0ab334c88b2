"""The guest sees nothing of the host, and the host believes nothing of the guest."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wasm_sandbox import Block, Final, HostError, SandboxError, breakout
from wasm_sandbox import sandbox as sandbox_module
from wasm_sandbox.messages import read_arguments, read_report
from wasm_sandbox.stops import Stopped

DICE = "import os, random, uuid\n[random.random(), os.urandom(8).hex(), str(uuid.uuid4())]"


def test_the_clock_starts_at_the_start_time_and_only_sleep_moves_it_far(sandbox, value_of):
    now = "import datetime, time\ndatetime.datetime.now().isoformat(timespec='seconds')"
    assert value_of(now) == "2024-05-06T07:08:09"
    sandbox.run("time.sleep(86_400)")
    assert value_of(now) == "2024-05-07T07:08:09"
    sandbox.start_time = 0
    assert value_of(now) == "1970-01-01T00:00:00"


def test_a_loop_that_waits_on_the_clock_ends(value_of):
    code = "import time\nend = time.time() + 0.1\nwhile time.time() < end: pass\n1"
    assert value_of(code) == 1


def test_randomness_follows_the_seed(make_sandbox):
    first, again, other = (make_sandbox(seed=seed).run(DICE).value.value for seed in (1, 1, 2))
    assert first == again
    assert not set(first) & set(other)


def test_nothing_passes_from_one_sandbox_to_the_next(make_sandbox):
    with make_sandbox() as first:
        first.run("secret = math.secret = 1")
    assert make_sandbox().run("'secret' in [*globals(), *vars(math)]").output == "False\n"


@pytest.mark.parametrize("code", ["os.write(1, b'out')", "os.write(2, b'out')", "os.read(0, 1)"])
def test_the_hosts_own_streams_are_out_of_reach(sandbox, capfd, code):
    block = sandbox.run(f"import os; {code}")
    assert block.output == "b''\n" or "There are no files" in block.error
    assert capfd.readouterr() == ("", "")


def test_the_host_caps_output_that_bypasses_print(make_sandbox):
    block = make_sandbox(output_characters=5).run("import wit_world; wit_world.emit('x' * 99, 0)")
    assert block.output.startswith("xxxxx\n[truncated")
    assert block.cut == 94


def test_a_block_cannot_claim_a_source_that_was_never_fetched(sandbox):
    code = "FINAL.__self__._library.used['/lib/Sales.csv'] = None"
    block = sandbox.run(code)
    assert (block.error, block.sources) == (None, [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("around", "{}"),
        ("qql", "not json"),
        ("qql", "[]"),
        ("qql", '{"text": "a", "as_owner": true}'),
        ("qql", '{"text": "\\ud800"}'),
        ("qql", "[" * 100_000),
        ("expand", '{"id": true}'),
        ("llm_query_batched", '{"prompts": [1e999]}'),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_call_is_refused(name, text):
    with pytest.raises(HostError):
        read_arguments(name, text)


@given(
    st.sampled_from(["final", "value", "error", "sources"]),
    st.recursive(
        st.sampled_from(
            ["null", "true", "-0.0", "1e308", "5e-324", "NaN", '"\\udc00"', '""', "{}"]
        ),
        lambda inner: (
            inner.map('{{"a": {}}}'.format)
            | st.lists(inner).map(lambda items: f"[{','.join(items)}]")
        ),
    ),
)
def test_any_report_is_read_as_storable_text_or_counts_as_a_crash(key, content):
    try:
        report = read_report(f'{{"sources": [], "{key}": {content}}}')
    except Stopped:
        assert key == "sources" or "NaN" in content or "udc00" in content
    else:
        texts = [value.text for value in (report.final, report.value) if value]
        assert "nan" not in "".join([*texts, report.error or ""]).encode().decode()


def test_a_check_holds_only_on_the_systems_refusal(sandbox):
    assert breakout.refused(sandbox.run, "", "open('absent')").held
    assert not breakout.refused(sandbox.run, "", "pass").held
    assert not breakout.refused(sandbox.run, "", "misspelt()").held
    assert not breakout.gives(lambda _: Block("", value=Final(["A"], "A")), "", "", []).held


def test_a_failed_quick_check_stops_the_first_block(sandbox, host, monkeypatch):
    monkeypatch.setattr(sandbox_module, "_proven_guests", set())
    monkeypatch.setattr(breakout, "START_TIME", 2e9)
    with pytest.raises(SandboxError, match=r"read the real clock \(2033\)"):
        sandbox.run("llm_query('a')")
    assert host.calls == []


def test_wasmtime_is_not_imported_before_the_first_block():
    code = (
        "import sys, wasm_sandbox\n"
        "wasm_sandbox.Sandbox(None, None, start_time=0).close()\n"
        "print('wasmtime' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
