"""llama.cpp's model and context as Python objects. A long call into either obeys Ctrl-C."""

import ctypes
import math
import os
import time
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from desk.errors import DeskError
from desk.inference.vocabulary import Vocabulary

Floats = NDArray[np.float32]
State = NDArray[np.uint8]
Result = TypeVar("Result")

_FIRST_CAPACITY = 2_048
_ERROR_LEVEL = 4
_errors: deque[str] = deque(maxlen=8)


@llama_cpp.llama_log_callback  # type: ignore[untyped-decorator]
def _keep_errors(level: int, text: bytes, _: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode(errors="replace").strip().split(": ", 1)[-1])


llama_cpp.llama_log_set(_keep_errors, ctypes.c_void_p())
llama_cpp.llama_backend_init()

# llama.cpp asks whether to stop after every operation of a graph. A Python callback would wait
# for the interpreter's lock each time; C's strlen of a one-character flag does not.
_FLAG_IS_SET = ctypes.cast(
    ctypes.CDLL("msvcrt" if os.name == "nt" else None).strlen, llama_cpp.ggml_abort_callback
)


class Run(NamedTuple):
    """Tokens that continue a sequence from a position."""

    sequence: int
    position: int
    tokens: Sequence[int]


class Weights:
    """A GGUF file, loaded; with `header_only`, just its metadata and vocabulary."""

    def __init__(self, path: Path, gpu_layers: int = 0, *, header_only: bool = False) -> None:
        parameters = llama_cpp.llama_model_default_params()
        parameters.n_gpu_layers = gpu_layers
        parameters.vocab_only = header_only
        _errors.clear()
        # In this thread, Ctrl-C would land in the log callback and be lost.
        with ThreadPoolExecutor(1) as loader:
            load = llama_cpp.llama_model_load_from_file
            pointer = loader.submit(load, os.fsencode(path), parameters).result()
        if not pointer:
            advice = "Pull it again, or choose another model from `desk models list`."
            raise DeskError("bad_model", f"Cannot load {path} ({_first_error()}). {advice}")
        self.pointer = pointer
        self.close = _released_with(self, llama_cpp.llama_model_free, pointer)
        self.path = path
        self.gpu_layers = gpu_layers
        self.vocabulary = Vocabulary(pointer)
        self.architecture = self.text("general.architecture")

    def text(self, key: str) -> str:
        """A metadata value, or nothing."""
        read = llama_cpp.llama_model_meta_val_str
        size = read(self.pointer, key.encode(), ctypes.create_string_buffer(1), 1) + 1
        value: Any = ctypes.create_string_buffer(size + 1)
        read(self.pointer, key.encode(), value, size + 1)
        return str(value.value.decode(errors="replace"))

    def number(self, key: str) -> int:
        """One of the architecture's own whole numbers, such as `block_count`, or 0."""
        value = self.text(f"{self.architecture}.{key}")
        return int(value) if value.isdecimal() else 0

    @property
    def can_rewind(self) -> bool:
        """A recurrent layer keeps only its latest state, so its cache cannot be cut back."""
        recurrent = llama_cpp.llama_model_is_recurrent, llama_cpp.llama_model_is_hybrid
        return not any(test(self.pointer) for test in recurrent)


class Context:
    """The cache and buffers that evaluate tokens. One thread at a time may use it."""

    def __init__(
        self,
        weights: Weights,
        *,
        window: int,
        threads: int,
        sequences: int = 1,
        batch: int = 512,
        pooled: bool = False,
    ) -> None:
        parameters = llama_cpp.llama_context_default_params()
        parameters.n_seq_max = sequences
        parameters.n_batch = parameters.n_ubatch = batch
        parameters.n_outputs_max = 0 if pooled else sequences
        parameters.n_threads = parameters.n_threads_batch = threads
        parameters.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_AUTO
        parameters.kv_unified = True
        parameters.embeddings = pooled
        parameters.op_offload = weights.gpu_layers > 0
        self._stop = ctypes.create_string_buffer(2)
        parameters.abort_callback = _FLAG_IS_SET
        parameters.abort_callback_data = ctypes.addressof(self._stop)
        self._worker = ThreadPoolExecutor(1, "llama.cpp")
        self._parameters = parameters
        self._release: Callable[[], Any] = lambda: None
        self.weights = weights
        self.window = window
        self.threads = threads
        self.evaluated = 0
        """How many tokens this context has ever evaluated."""
        # A GPU's memory is claimed at once, so that another process sees what is left.
        self._open(window if weights.gpu_layers else min(window, _FIRST_CAPACITY))

    def reserve(self, tokens: int) -> None:
        """Makes room for so many tokens, up to the window. Only sequence 0 is kept.

        Zeroing the cache of a whole window takes seconds, and most runs need a small part of it.
        """
        if min(tokens, self.window) > self._capacity:
            state = self.save(0)
            self._open(min(max(tokens, 2 * self._capacity), self.window))
            self.restore(0, state)

    def close(self) -> None:
        self._release()

    def _open(self, capacity: int) -> None:
        weights, parameters = self.weights, self._parameters
        parameters.n_ctx = capacity
        _errors.clear()
        pointer = self._call(llama_cpp.llama_init_from_model, weights.pointer, parameters)
        if not pointer:
            advice = "Set a smaller `window` or fewer `gpu_layers`, or choose a smaller model."
            name = weights.path.name
            raise DeskError("bad_model", f"Cannot run {name} ({_first_error()}). {advice}")
        self._release()
        self._pointer, self._capacity = pointer, capacity
        self._memory = llama_cpp.llama_get_memory(pointer)
        self._pooling: int = llama_cpp.llama_pooling_type(pointer)
        self._batch = llama_cpp.llama_batch_init(parameters.n_batch, 0, 1)
        self._release = _released_with(self, _free_context, pointer, self._batch, weights)

    @property
    def pools(self) -> bool:
        """Whether the model turns a whole text into one vector, or into one score."""
        return self._pooling > llama_cpp.LLAMA_POOLING_TYPE_NONE

    @property
    def ranks(self) -> bool:
        return self._pooling == llama_cpp.LLAMA_POOLING_TYPE_RANK

    def evaluate(self, runs: Sequence[Run], deadline: float | None = None) -> list[Floats]:
        """The logits that follow each run. Raises TimeoutError if `deadline` passes first."""
        rows = [
            (token, run.position + offset, run.sequence, offset == len(run.tokens) - 1)
            for run in runs
            for offset, token in enumerate(run.tokens)
        ]
        # Even batches, because a short last one would miss the fast attention kernel.
        size = math.ceil(len(rows) / math.ceil(len(rows) / self._parameters.n_batch))
        logits = []
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            self._decode(batch, deadline)
            for index in (index for index, row in enumerate(batch) if row[-1]):
                found = llama_cpp.llama_get_logits_ith(self._pointer, index)
                logits.append(_copied(found, self.weights.vocabulary.size))
        return logits

    def pool(self, tokens: Sequence[int], size: int) -> Floats:
        """The `size` numbers that a pooling model gives for one text."""
        self.clear()
        self._decode([(token, position, 0, True) for position, token in enumerate(tokens)], None)
        return _copied(llama_cpp.llama_get_embeddings_seq(self._pointer, 0), size)

    def clear(self) -> None:
        if self._memory:  # An encoder has no cache.
            llama_cpp.llama_memory_clear(self._memory, False)

    def cut(self, sequence: int, length: int = 0) -> None:
        """Drops a sequence, or, if the weights can rewind, all but its start."""
        assert self._memory
        llama_cpp.llama_memory_seq_rm(self._memory, sequence, length, -1)

    def fork(self, source: int, target: int) -> None:
        """Starts the empty sequence `target` as a copy of `source`, at no cost."""
        assert self._memory
        llama_cpp.llama_memory_seq_cp(self._memory, source, target, -1, -1)

    def save(self, sequence: int) -> State:
        state = np.empty(llama_cpp.llama_state_seq_get_size(self._pointer, sequence), np.uint8)
        llama_cpp.llama_state_seq_get_data(self._pointer, _address(state), state.size, sequence)
        return state

    def restore(self, sequence: int, state: State) -> bool:
        """Replaces all that the cache holds with a saved sequence, if llama.cpp accepts it."""
        self.clear()
        read = llama_cpp.llama_state_seq_set_data
        return bool(self._call(read, self._pointer, _address(state), state.size, sequence))

    def _decode(self, rows: Sequence[tuple[int, int, int, bool]], deadline: float | None) -> None:
        batch = self._batch
        batch.n_tokens = len(rows)
        tokens, positions, counts = batch.token, batch.pos, batch.n_seq_id
        sequences, outputs = batch.seq_id, batch.logits
        for index, row in enumerate(rows):
            tokens[index], positions[index], sequences[index][0], outputs[index] = row
            counts[index] = 1
        _errors.clear()
        if status := self._call(llama_cpp.llama_decode, self._pointer, batch, deadline=deadline):
            reason = f"status {status}: {_first_error()}"
            raise DeskError("inference", f"llama.cpp failed ({reason}). Try a smaller `window`.")
        self.evaluated += len(rows)

    def _call(
        self, function: Callable[..., Result], *arguments: Any, deadline: float | None = None
    ) -> Result:
        """Python sees a signal only between its own steps, so another thread makes the call."""
        if deadline is not None and time.monotonic() >= deadline:
            raise TimeoutError
        self._stop.value = b""
        call = self._worker.submit(function, *arguments)
        try:
            return call.result(None if deadline is None else deadline - time.monotonic())
        except BaseException:
            self._stop.value = b"!"
            wait([call])
            raise


def _released_with(owner: object, release: Callable[..., None], *parts: Any) -> Callable[[], Any]:
    """A `close` that also runs when `owner` is collected, but not under a thread at exit."""
    finalizer = weakref.finalize(owner, release, *parts)
    finalizer.atexit = False
    return finalizer


def _free_context(pointer: Any, batch: Any, weights_that_must_outlive_it: Weights) -> None:
    llama_cpp.llama_batch_free(batch)
    llama_cpp.llama_free(pointer)


def _first_error() -> str:
    return _errors[0].partition("\n")[0] if _errors else "no reason given"


def _copied(numbers: Any, size: int) -> Floats:
    return np.frombuffer(ctypes.string_at(numbers, size * 4), np.float32)


def _address(state: State) -> Any:
    return state.ctypes.data_as(ctypes.POINTER(ctypes.c_uint8))
