from contextlib import closing
from dataclasses import replace

import pytest

from desk.inference import Models
from desk.inference.llama_chat import LlamaChat
from desk.inference.loading import Loader
from desk.inference.store import Store
from desk.progress import silent
from desk.settings import Settings
from tests.inference.tiny_qwen import write_tiny_qwen


@pytest.fixture(scope="session")
def qwen_file(tmp_path_factory):
    return write_tiny_qwen(tmp_path_factory.mktemp("qwen") / "tiny-qwen.gguf")


@pytest.fixture
def open_chat(tmp_path, qwen_file):
    """Loads a model as a new process would. Preambles on disk last for the test."""
    opened = []

    def load(name="qwen", window=2048, **entry):
        store = Store(tmp_path) if name == "qwen" else Store()
        model = store.named("chat", str(qwen_file) if name == "qwen" else name)
        model = replace(model, entry=replace(model.entry, **entry))
        context = Loader(Settings(threads=1, window=window), tmp_path, silent).chat_context(model)
        opened.append(LlamaChat(model, context, tmp_path / "preambles"))
        opened[-1].begin("owner")
        return opened[-1]

    yield load
    for chat in opened:
        chat.close()


@pytest.fixture
def qwen(open_chat):
    return open_chat()


@pytest.fixture
def smol(open_chat):
    return open_chat("smollm2-135m")


@pytest.fixture(scope="module")
def models():
    with closing(
        Models(Settings(threads=2, embedding_model="minilm", reranking_model="ms-marco-minilm"))
    ) as installed:
        yield installed


@pytest.fixture
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("DESK_MODELS", str(tmp_path / "models"))
    return Store()
