"""Pulling from a hub on the loopback, and the `desk models` command."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner
from huggingface_hub import constants

from desk import DeskError
from desk.cli import cli
from desk.inference import Models
from desk.inference.catalog import Machine, candidates, entry_named
from desk.inference.pull import pull, pull_best
from desk.settings import Settings

WEIGHTS, REVISION = b"GGUF and some weights", "a" * 40
WORKSTATION, LAPTOP = Machine(64, 16, gpu_gigabytes=24), Machine(16, 8)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        status = next((s for part, s in self.server.statuses.items() if part in self.path), 200)
        if status is None:  # Hangs up without a word.
            return
        self.send_response(status)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha256(WEIGHTS).hexdigest())
        self.send_header("Content-Length", str(len(WEIGHTS)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, empty_store):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.statuses, server.body = [], {}, WEIGHTS
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(empty_store.folder / "hub"))
        yield server
        server.shutdown()


def desk_models(*arguments):
    return json.loads(CliRunner().invoke(cli, ["models", *map(str, arguments), "--json"]).stdout)


def in_use():
    return [row["name"] for row in desk_models("list")["models"] if row["in_use"]]


def test_the_best_qwen_that_suits_comes_first_and_smollm_last():
    machines = WORKSTATION, Machine(32, 8, gpu_gigabytes=12), LAPTOP, Machine(8, 2), Machine(2, 1)
    best = [candidates("chat", machine)[0].name for machine in machines]
    assert best == ["qwen3.8-27b", "qwen3.5-9b", "qwen3.5-4b", "qwen3.5-2b", "smollm2-1.7b"]
    assert candidates("chat", WORKSTATION)[-1].name == "smollm2-1.7b"


def test_a_refusal_is_reported_and_the_next_model_taken(hub, empty_store):
    hub.statuses, notices = {"27B": 403, "9B": 404}, []
    model = pull_best(empty_store, "chat", WORKSTATION, lambda text, *_: notices.append(text))
    assert (model.entry.name, model.revision) == ("qwen3.5-4b", REVISION)
    assert model.sha256 == hashlib.sha256(model.path.read_bytes()).hexdigest()
    assert sum("refused" in notice for notice in notices) == 2


@pytest.mark.parametrize("status", [None, 504])
def test_a_hub_that_does_not_answer_is_no_reason_to_take_a_worse_model(hub, empty_store, status):
    hub.statuses = {"27B": status}
    with pytest.raises(DeskError) as failure:
        pull_best(empty_store, "chat", WORKSTATION)
    assert failure.value.code == "download_failed"
    assert empty_store.find("chat") is None


def test_a_pull_by_name_never_substitutes(hub):
    hub.statuses = {"4B": 403}
    assert desk_models("pull", "qwen3.5-4b")["error"]["code"] == "model_refused"
    assert in_use() == []


def test_a_damaged_download_is_not_installed(hub, empty_store):
    hub.body = WEIGHTS.upper()
    assert "damaged" in desk_models("pull", "qwen3.5-4b")["error"]["message"]
    hub.body = WEIGHTS
    assert pull(empty_store, entry_named("qwen3.5-4b")).path.read_bytes() == WEIGHTS


def test_a_second_pull_needs_no_network_unless_the_file_was_damaged(hub, empty_store):
    model = pull(empty_store, entry_named("qwen3.5-4b"))
    hub.requests.clear()
    assert pull(empty_store, model.entry) == model
    assert hub.requests == []
    model.path.write_bytes(b"GG")
    assert pull(empty_store, model.entry).path.read_bytes() == WEIGHTS


def test_a_plain_pull_fills_each_role_and_keeps_a_choice(hub, monkeypatch):
    monkeypatch.setattr("desk.inference.pull.this_machine", lambda: WORKSTATION)
    desk_models("pull", "qwen3.5-2b")
    desk_models("use", "Qwen3.5-2B")
    desk_models("pull")
    assert in_use() == ["qwen3.5-2b", "qwen3-embedding-0.6b", "qwen3-reranker-0.6b"]


def test_any_gguf_can_be_the_default(empty_store, qwen_file):
    desk_models("use", qwen_file)
    assert in_use() == ["tiny-qwen"]
    card = Models(Settings(threads=1)).chat().card
    assert (card.sha256, card.guided) == (hashlib.sha256(qwen_file.read_bytes()).hexdigest(), True)


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("", None, "Run `desk models pull`"),
        ("qwen3.5-4b", None, "Run `desk models pull qwen3.5-4b`"),
        ("nonesuch", None, "Use: qwen"),
        ("minilm", None, "is for embedding"),
        ("absent.gguf", None, "There is no file"),
        ("page.gguf", lambda whole: b"<html>", "not a GGUF file"),
        ("short.gguf", lambda whole: whole[:-999], "Pull it again"),
        ("noise.gguf", lambda whole: b"GGUF" + whole[::-1], "Pull it again"),
    ],
)
def test_a_missing_or_corrupt_model_gets_one_line(
    empty_store, qwen_file, tmp_path, monkeypatch, capfd, name, content, advice
):
    monkeypatch.chdir(tmp_path)
    if content:
        (tmp_path / name).write_bytes(content(qwen_file.read_bytes()))
    with pytest.raises(DeskError, match=advice) as failure:
        Models(Settings(model=name)).chat()
    assert "\n" not in failure.value.message
    assert capfd.readouterr().err == ""
