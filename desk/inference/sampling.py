"""Chooses the next token: seeded, and within a grammar if there is one."""

import ctypes
import weakref

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from desk.errors import DeskError
from desk.inference.catalog import Entry
from desk.inference.native import Floats
from desk.inference.vocabulary import Vocabulary

Tokens = NDArray[np.intp]
_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])
_SHORTLIST = 400


def log_softmax(logits: Floats) -> Floats:
    shifted: Floats = logits - logits.max()
    return shifted - np.log(np.exp(shifted).sum(), dtype=np.float32)  # type: ignore[no-any-return]


class Grammar:
    """Follows a text through a GBNF grammar."""

    def __init__(self, source: str, vocabulary: Vocabulary) -> None:
        data = source.encode(errors="replace").replace(b"\0", b"\\x00")
        self._sampler = llama_cpp.llama_sampler_init_grammar(vocabulary.pointer, data, b"root")
        if not self._sampler:
            raise DeskError("bad_grammar", "llama.cpp cannot read the grammar for this reply.")
        weakref.finalize(self, llama_cpp.llama_sampler_free, self._sampler)

    def allowed(self, tokens: Tokens) -> Tokens:
        candidates = np.zeros(len(tokens), _CANDIDATE)
        candidates["id"] = tokens
        data = candidates.ctypes.data_as(llama_cpp.llama_token_data_p)
        array = llama_cpp.llama_token_data_array(data, len(tokens), -1, False)
        llama_cpp.llama_sampler_apply(self._sampler, ctypes.byref(array))
        return np.extract(np.isfinite(candidates["logit"]), tokens)

    def accept(self, token: int) -> None:
        llama_cpp.llama_sampler_accept(self._sampler, token)


class Sampler:
    def __init__(self, entry: Entry, seed: int) -> None:
        self._entry = entry
        self._width = entry.top_k if entry.temperature else 1
        self._random = np.random.default_rng(seed)

    def pick(self, logits: Floats, grammar: Grammar | None = None) -> int | None:
        """None if the grammar allows nothing."""
        token = self._draw(logits, _likeliest(logits, self._width))
        if grammar is None or len(grammar.allowed(np.array([token]))):
            return token
        # Checking a token against a large grammar is slow, so widen the search only as needed.
        allowed = grammar.allowed(_likeliest(logits, _SHORTLIST))
        if not len(allowed):
            allowed = grammar.allowed(np.arange(len(logits)))
        if not len(allowed):
            return None
        return self._draw(logits, allowed[_likeliest(logits[allowed], self._width)])

    def _draw(self, logits: Floats, ranked: Tokens) -> int:
        if len(ranked) == 1:
            return int(ranked[0])
        cumulative = np.cumsum(np.exp(log_softmax(logits[ranked] / self._entry.temperature)))
        nucleus = cumulative[: np.searchsorted(cumulative, self._entry.top_p) + 1]
        return int(ranked[np.searchsorted(nucleus, self._random.random() * nucleus[-1])])


def _likeliest(logits: Floats, count: int) -> Tokens:
    """The indexes of the `count` largest, largest first."""
    if count == 1:
        return np.array([logits.argmax()])
    top = np.argpartition(-logits, min(count, len(logits)) - 1)[:count]
    return top[np.argsort(-logits[top], kind="stable")]
