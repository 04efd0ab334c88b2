"""Embedding and reranking: what retrieval sees of them. Weights load on first use."""

import hashlib
import math
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from desk.inference.store import Installed

if TYPE_CHECKING:
    from desk.inference.loading import Loader
    from desk.inference.native import Floats
    from desk.inference.pooling import Pool

_SMALLEST_PROBABILITY = 1e-30


class _Encoder:
    def __init__(self, model: Installed, loader: Callable[[], "Loader"]) -> None:
        self.name = model.entry.name
        self.languages = model.entry.languages
        """ISO 639-1 codes of the languages that the model is good in; empty means all."""
        self._model = model
        self._loader = loader
        self._loaded: Pool | None = None
        self._loading = threading.Lock()

    def load(self) -> "Pool":
        """Loads the weights now. Another thread may call this ahead of their use."""
        with self._loading:
            if self._loaded is None:
                from desk.inference.pooling import Pool

                self._loaded = Pool(self._model, self._loader())
            return self._loaded

    def close(self) -> None:
        """The weights are freed as soon as no other thread is using them."""
        with self._loading:
            self._loaded = None


class Embedder(_Encoder):
    @property
    def identity(self) -> str:
        """Changes with anything that changes a document's vector."""
        entry = self._model.entry
        recipe = f"{self._model.sha256} {entry.max_tokens} {entry.document_prefix}"
        return f"{entry.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"

    @property
    def dimensions(self) -> int:
        return self._model.entry.dimensions or self.load().width

    def embed_documents(self, texts: Sequence[str]) -> "Floats":
        """One float32 row of length 1 for each text. A text past `max_tokens` is cut there."""
        return self._embed([self._model.entry.document_prefix + text for text in texts])

    def embed_query(self, text: str) -> "Floats":
        vector: Floats = self._embed([self._model.entry.query_prefix + text])[0]
        return vector

    def _embed(self, texts: Sequence[str]) -> "Floats":
        pool = self.load()
        before, after = pool.weights.vocabulary.frame()
        room = pool.max_tokens - len(before) - len(after)
        vectors = pool.run(lambda text: before + pool.start_of(text, room) + after, texts)
        lengths = (vectors**2).sum(axis=1, keepdims=True) ** 0.5
        unit: Floats = vectors / lengths.clip(min=1e-12)
        return unit


class Reranker(_Encoder):
    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """A logit for each text: the higher, the better it answers `query`."""
        pool = self.load()
        opening, middle, ending, offset = _pair_markup(pool)
        start = opening + pool.start_of(query, pool.max_tokens // 4) + middle
        room = pool.max_tokens - len(start) - len(ending)

        def pair(text: str) -> list[int]:
            return start + [token + offset for token in pool.start_of(text, room) + ending]

        rows = pool.run(pair, texts).tolist()
        if pool.weights.architecture.startswith("qwen3"):  # It gives the chances of yes and no.
            return [_log(yes) - _log(no) for yes, no, *_ in rows]
        return [row[0] for row in rows]


def _pair_markup(pool: "Pool") -> tuple[list[int], list[int], list[int], int]:
    """The tokens before, between and after a query and a passage, and the passage's offset."""
    from desk.inference.vocabulary import SECOND_SEGMENT_KEY

    weights, vocabulary = pool.weights, pool.weights.vocabulary
    if template := weights.text("tokenizer.chat_template.rerank"):
        opening, _, rest = template.partition("{query}")
        middle, _, ending = rest.partition("{document}")
        return vocabulary.markup(opening), vocabulary.markup(middle), vocabulary.markup(ending), 0
    before, after = vocabulary.frame()
    # BERT separates the two with its closing token; RoBERTa with two of them.
    between = after if weights.text("tokenizer.ggml.model") == "bert" else after * 2
    return before, between, after, int(weights.text(SECOND_SEGMENT_KEY) or 0)


def _log(probability: float) -> float:
    return math.log(max(probability, _SMALLEST_PROBABILITY))
