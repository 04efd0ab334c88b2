"""How many of a model's layers go on the GPU, and how long a window the memory left allows."""

from dataclasses import dataclass

from desk.inference.native import Weights

LANES = 8
"""Side calls that are decoded at once, beside the sequence that they fork from."""

_SHORTEST_WINDOW = 4_096
_USEFUL_WINDOW = 16_384
_LONGEST_WINDOW = 65_536
_BUFFERS = 768 * 2**20
_OTHER_MODELS = 2 * 2**30


@dataclass(frozen=True)
class Shape:
    """What a model costs, in bytes."""

    weights: int
    layers: int
    trained_window: int
    per_token: int
    per_sequence: int = 0

    @classmethod
    def of(cls, model: Weights) -> "Shape":
        layers, heads = model.number("block_count"), model.number("attention.head_count") or 1
        head_size = (
            model.number("attention.key_length") or model.number("embedding_length") // heads
        )
        attending = layers // (model.number("full_attention_interval") or 1)
        keys = (model.number("attention.head_count_kv") or heads) * head_size
        state = model.number("ssm.inner_size") * (model.number("ssm.state_size") + 8)
        return cls(
            weights=model.path.stat().st_size,
            layers=layers + 1,  # llama.cpp counts the output as a layer.
            trained_window=model.number("context_length") or _SHORTEST_WINDOW,
            per_token=attending * keys * 2 * 2,  # A key and a value, in half precision.
            per_sequence=(layers - attending) * state * 4,
        )

    def working(self, window: int) -> int:
        """What the model needs beside its weights."""
        return window * self.per_token + (LANES + 1) * self.per_sequence + _BUFFERS

    def gpu_layers(self, free: int, window: int | None) -> int:
        """As many layers as fit in `free`, each with its share of a useful window."""
        window = window or min(_USEFUL_WINDOW, self.trained_window)
        per_layer = (self.weights + self.working(window) - _BUFFERS) / self.layers
        return max(0, min(self.layers, int((free - _BUFFERS) / per_layer)))

    def window(self, free: int, gpu_layers: int = 0, gpu_free: int = 0) -> int:
        """The longest window that fits in what is free once the weights are loaded.

        Windows go in powers of two, so that the same machine gives the same one from day to day.
        """
        on_gpu = min(1, gpu_layers / self.layers)

        def fits(window: int) -> bool:
            needed = self.working(window) + (_OTHER_MODELS if window > _USEFUL_WINDOW else 0)
            return needed * on_gpu <= gpu_free and needed * (1 - on_gpu) <= free

        window = _LONGEST_WINDOW
        while window > _SHORTEST_WINDOW and not fits(window):
            window //= 2
        return min(window, self.trained_window)
