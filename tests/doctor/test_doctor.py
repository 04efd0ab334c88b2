import json

import pytest

from desk import Desk, doctor
from desk.bundle.profile import read_profile, this_machine
from desk.doctor import cage, machine
from desk.gpu import Gpu
from desk.inference.catalog import entry_named
from desk.inference.machine import Memory
from desk.inference.store import Store, sha256_of
from tests.support import run_desk
from wasm_sandbox import Block

POLICY = """
rules:
  - match: {claims: {role: reader}}
    allow: [QUERY]
    inject: {filters: [{field: %s, from_claim: tenant}]}
"""


@pytest.fixture
def desk(tmp_path):
    (tmp_path / "note.txt").write_text("The pump failed on Tuesday.")
    with Desk() as desk:
        desk.add([tmp_path / "note.txt"], fields={"tenant": "acme"}, embed=False)
        yield desk


@pytest.fixture
def examine(desk, monkeypatch):
    """The findings of some areas, by name."""
    checks = doctor._AREAS

    def run(*areas, desk=desk):
        monkeypatch.setattr(doctor, "_AREAS", {area: checks[area] for area in areas})
        return {finding.name: finding for _, finding in doctor.examine(desk)}

    return run


def test_the_command_reports_every_area_and_fails_on_one_fault(desk):
    desk.home.policies.write_text("rules: 3")
    done = run_desk("doctor", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"]) == (1, False)
    assert {check["area"] for check in report["checks"]} == set(doctor._AREAS)
    assert [check["area"] for check in report["checks"] if check["status"] == "fail"] == ["policy"]


def test_a_new_home_is_healthy_and_the_table_is_plain_in_a_pipe():
    done = run_desk("doctor")
    assert done.returncode == 0
    rows = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert "ok the listener afterwards heard nothing" in rows
    assert "ok loop for ever TimeoutError; variables kept" in rows
    assert "warn records The library is empty. Run `desk add PATH`." in rows


def test_the_profile_is_what_a_bundle_reads(tmp_path):
    (tmp_path / "far.json").write_text(run_desk("doctor", "--profile").stdout)
    assert read_profile(tmp_path / "far.json") == this_machine()


def uncaged(code):
    """Runs a check natively, as if there were no cage."""
    exec(code, {"FINAL": lambda _: None})
    return Block("")


def test_the_listener_notices_when_nothing_stands_in_the_way():
    findings = list(cage._network(uncaged))
    assert {finding.status for finding in findings} == {"fail"}
    assert findings[-1].detail == "was reached"


def test_the_files_show_when_nothing_stands_in_the_way():
    def without_the_deletion(code):
        return Block("") if "os.remove" in code else uncaged(code)

    assert list(cage._files(without_the_deletion))[-1].seen == "changed"


CARD, ROOM = Gpu("Card 1", "CUDA"), Memory(20 * 10**9, 24 * 10**9)


@pytest.mark.parametrize(
    ("gpu", "backend", "memory", "status", "words"),
    [
        (None, "CPU", None, "ok", "none found"),
        (CARD, "CUDA", ROOM, "ok", "Card 1 is in use, with 20.0 of 24.0 GB free"),
        (CARD, "CPU", None, "warn", "Card 1 is present but unused. Run `./just setup`"),
        (CARD, "CPU", None, "warn", "CMAKE_ARGS=-DGGML_CUDA=ON pip install"),
        (Gpu("Card 1", "CUDA", "nvcc"), "CPU", None, "warn", "Install nvcc, then run"),
        (CARD, "CUDA", None, "warn", "Card 1 is unused: llama.cpp finds no CUDA device"),
    ],
)
def test_gpu(examine, monkeypatch, gpu, backend, memory, status, words):
    monkeypatch.setattr(machine, "find_gpu", lambda: gpu)
    monkeypatch.setattr(machine, "installed_backend", lambda: backend)
    monkeypatch.setattr(machine, "gpu_memory", lambda: memory)
    finding = examine("gpu")["GPU"]
    assert finding.status == status
    assert words in finding.detail


def test_a_changed_model_and_a_missing_choice_are_named(examine, tmp_path, monkeypatch):
    monkeypatch.setenv("DESK_MODELS", str(tmp_path))
    (weights := tmp_path / "download").write_bytes(b"GGUF")
    model = Store().install(entry_named("minilm"), weights, "main", sha256_of(weights))
    assert examine("models")["minilm"].status == "ok"
    model.path.write_bytes(b"GGUG")
    findings = examine("models")
    assert findings["minilm"].status == findings["chat"].status == "fail"
    assert "desk models pull minilm" in findings["minilm"].detail


def test_a_policy_is_read_and_a_misspelt_field_is_named(desk, examine):
    desk.home.policies.write_text(POLICY % "tenant")
    assert [finding.status for finding in examine("policy").values()] == ["ok"]
    desk.home.policies.write_text(POLICY % "source")
    assert "source" not in examine("policy")
    desk.home.policies.write_text(POLICY % "tennant")
    assert examine("policy")["tennant"].status == "warn"


def test_a_lost_policy_fails(desk, examine):
    desk.home.policies.write_text(POLICY % "tenant")
    desk.token({"role": "reader"})
    desk.home.policies.unlink()
    assert "policies.yaml is missing" in examine("policy")["policy"].detail


def test_a_home_that_others_can_enter_fails(desk, examine):
    desk.home.path.chmod(0o755)
    assert examine("storage")["home"].status == "fail"


def test_a_damaged_database_is_named_and_the_other_checks_go_on(desk, examine):
    desk.close()
    desk.home.library.write_bytes(b"not a database" * 100)
    findings = examine("indexes", "storage")
    statuses = [findings[name].status for name in ("indexes", "library.db", "journal.db")]
    assert statuses == ["fail", "fail", "ok"]


def test_missing_vectors_and_a_damaged_index_are_warnings(desk, examine):
    desk.query("QUERY 'pump' FROM docs USING sparse")
    findings = examine("indexes")
    assert findings["vectors"].detail.startswith("0 of 1 records are embedded")
    assert findings["search indexes"].detail == "1 intact"
    next(desk.home.indexes.glob("*/data/meta.json")).write_text("damaged")
    assert examine("indexes")["search indexes"].status == "warn"
