"""The models that the settings name. Nothing here imports llama.cpp until weights are needed."""

import threading
from typing import TYPE_CHECKING

from desk.errors import DeskError
from desk.inference.catalog import entry_named
from desk.inference.chat import ChatModel
from desk.inference.encoders import Embedder, Reranker
from desk.inference.store import Store
from desk.progress import Progress, silent
from desk.settings import Settings

if TYPE_CHECKING:
    from desk.inference.loading import Loader


class Models:
    def __init__(self, settings: Settings, progress: Progress = silent) -> None:
        self._settings = settings
        self._progress = progress
        self._store = Store()
        self._chat: ChatModel | None = None
        self._embedder: Embedder | None = None
        self._rerankers: dict[str, Reranker] = {}
        self._loader: Loader | None = None
        self._loading_chat = threading.Lock()

    def chat(self) -> ChatModel:
        """Loads the chat model, once. Another thread may call this ahead of its use."""
        with self._loading_chat:
            self._chat = self._chat or self._load_chat()
            return self._chat

    def embedder(self) -> Embedder | None:
        """None when no embedding model is installed, and none is named."""
        name = self._settings.embedding_model
        if self._embedder is None and (model := self._store.find("embedding", name)):
            self._embedder = Embedder(model, self._shared_loader)
        return self._embedder

    def reranker(self, name: str = "") -> Reranker | None:
        """`name` may come from a query, so it can be a catalog name but never a path."""
        name = entry_named(name).name if name else self._settings.reranking_model
        if model := self._store.find("reranking", name):
            return self._rerankers.setdefault(model.sha256, Reranker(model, self._shared_loader))
        return None

    def close(self) -> None:
        with self._loading_chat:
            for part in (self._chat, self._embedder, *self._rerankers.values(), self._loader):
                if part is not None:
                    part.close()
            self._chat = None

    def _load_chat(self) -> ChatModel:
        model = self._store.find("chat", self._settings.model)
        if model is None:
            raise DeskError("no_model", "No chat model is installed. Run `desk models pull`.")
        from desk.inference.llama_chat import LlamaChat

        context = self._shared_loader().chat_context(model)
        return LlamaChat(model, context, self._store.folder / "preambles")

    def _shared_loader(self) -> "Loader":
        from desk.inference.loading import Loader

        self._loader = self._loader or Loader(self._settings, self._store.folder, self._progress)
        return self._loader
