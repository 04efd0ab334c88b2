"""Runs an embedding or reranking model over many texts.

Each text is evaluated alone. Attention over a packed batch costs the square of the whole batch,
and a text's numbers would depend a little on its neighbours, which may be hidden records.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import llama_cpp
import numpy as np

from desk.inference.loading import Loader
from desk.inference.native import Context, Floats
from desk.inference.store import Installed, wrong_model

_SMALL_GIGABYTES = 0.3
_MOST_CONTEXTS = 16
_CHARACTERS_PER_TOKEN = 16
"""More than any real text has, so that the rest of a huge text is never tokenized."""


class Pool:
    """A small model gains more from a context on each core than from threads within one."""

    def __init__(self, model: Installed, loader: Loader) -> None:
        entry = model.entry
        with loader.weights(model, entry.max_tokens, None) as weights:
            self.weights = weights
            self.max_tokens = min(entry.max_tokens, weights.number("context_length"))
            apart = entry.gigabytes < _SMALL_GIGABYTES and not weights.gpu_layers
            self._count = min(loader.threads, _MOST_CONTEXTS) if apart else 1
            self._threads = loader.threads // self._count
            self._contexts = [self._new_context()]
        first = self._contexts[0]
        if not first.pools or first.ranks != (entry.role == "reranking"):
            raise wrong_model(model)
        size = llama_cpp.llama_model_n_cls_out if first.ranks else llama_cpp.llama_model_n_embd_out
        self.width: int = size(weights.pointer)
        self._idle: SimpleQueue[Context] = SimpleQueue()
        self._idle.put(first)

    def start_of(self, text: str, tokens: int) -> list[int]:
        return self.weights.vocabulary.plain(text[: tokens * _CHARACTERS_PER_TOKEN])[:tokens]

    def run(self, tokenize: Callable[[str], list[int]], texts: Sequence[str]) -> Floats:
        """A row of `width` numbers for each text."""

        def evaluate(text: str) -> Floats:
            context = self._idle.get()
            try:
                return context.pool(tokenize(text), self.width)
            finally:
                self._idle.put(context)

        while len(self._contexts) < min(self._count, len(texts)):
            self._contexts.append(self._new_context())
            self._idle.put(self._contexts[-1])
        with ThreadPoolExecutor(len(self._contexts)) as workers:
            rows = list(workers.map(evaluate, texts))
        return np.array(rows, np.float32).reshape(len(texts), self.width)

    def _new_context(self) -> Context:
        size = self.max_tokens
        return Context(self.weights, window=size, batch=size, threads=self._threads, pooled=True)
