"""Converts a Llama, BERT or XLM-R checkpoint from safetensors to a GGUF, without torch."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray

from desk.inference.catalog import Entry
from desk.inference.convert_vocabulary import write_vocabulary
from desk.inference.quantize import quantize
from desk.progress import Progress

Tensor = NDArray[Any]
_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "bert": gguf.MODEL_ARCH.BERT,
    "xlm-roberta": gguf.MODEL_ARCH.BERT,
}
_RERANKER_HEAD = {
    "pooler.dense": "cls",
    "classifier": "cls.output",
    "classifier.dense": "cls",
    "classifier.out_proj": "cls.output",
}
# Quantizing these saves no time, and costs accuracy.
_KEPT_EXACT = ("position_embd", "token_types", "cls")


def convert(source: Path, work: Path, entry: Entry, progress: Progress) -> Path:
    """Converts the checkpoint in the folder `source`, and returns a new file in `work`."""
    config = json.loads((source / "config.json").read_bytes())
    work.mkdir(parents=True, exist_ok=True)
    unquantized, quantized = work / "f16.gguf", work / f"{entry.quantization}.gguf"
    architecture = gguf.MODEL_ARCH_NAMES[_ARCHITECTURES[config["model_type"]]]
    writer = gguf.GGUFWriter(unquantized, architecture, use_temp_file=True)
    writer.add_name(entry.name)
    _write_shape(writer, config, entry)
    write_vocabulary(writer, source, config["vocab_size"], paired=_has_segments(config, entry))

    progress(f"Converting {entry.name}", 0, 0)
    for name, tensor in _tensors(source, config, entry):
        exact = tensor.ndim == 1 or name.startswith(_KEPT_EXACT)
        writer.add_tensor(name, tensor.astype(np.float32 if exact else np.float16))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    quantize(unquantized, quantized, entry.quantization, progress)
    return quantized


def _has_segments(config: dict[str, Any], entry: Entry) -> bool:
    """A BERT reranker tells the query from the passage by an embedding; XLM-R does not."""
    return entry.role == "reranking" and config["type_vocab_size"] > 1


def _first_position(config: dict[str, Any]) -> int:
    """XLM-R numbers its positions from after the padding token's id; llama.cpp from 0."""
    return config["pad_token_id"] + 1 if config["model_type"] == "xlm-roberta" else 0


def _write_shape(writer: gguf.GGUFWriter, config: dict[str, Any], entry: Entry) -> None:
    writer.add_context_length(config["max_position_embeddings"] - _first_position(config))
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    if config["model_type"] == "llama":
        writer.add_head_count_kv(config["num_key_value_heads"])
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
        writer.add_rope_freq_base(config["rope_theta"])
        return
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_token_type_count(config["type_vocab_size"])
    reranks = entry.role == "reranking"
    writer.add_pooling_type(gguf.PoolingType.RANK if reranks else gguf.PoolingType.MEAN)


def _tensors(source: Path, config: dict[str, Any], entry: Entry) -> Iterator[tuple[str, Tensor]]:
    """Each tensor that llama.cpp uses, under its name there and in its layout."""
    names = gguf.TensorNameMap(_ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    reranks = entry.role == "reranking"
    with SafetensorsLocal(source / "model.safetensors") as stored:
        for original, data in stored.items():
            module, _, kind = re.sub(r"^(bert|roberta)\.", "", original).rpartition(".")
            if kind == "position_ids" or (module in _RERANKER_HEAD and not reranks):
                continue
            name = _RERANKER_HEAD.get(module) or names[module]
            tensor = _floats(data)
            if module.endswith(("q_proj", "k_proj")):
                tensor = _interleaved(
                    tensor, config["hidden_size"] // config["num_attention_heads"]
                )
            if name == "position_embd":
                tensor = tensor[_first_position(config) :]
            if name == "token_embd" and _has_segments(config, entry):
                # llama.cpp gives every token the first segment's embedding. A second copy of the
                # vocabulary carries the difference, for the tokens of the passage.
                first, second = _floats(stored["bert.embeddings.token_type_embeddings.weight"])
                tensor = np.concatenate([tensor, tensor + (second - first)])
            yield f"{name}.{kind}", tensor


def _floats(data: Any) -> Tensor:
    kind = gguf.GGMLQuantizationType[data.dtype]
    return gguf.dequantize(np.asarray(data.mmap_bytes()), kind).reshape(data.shape)


def _interleaved(projection: Tensor, head_size: int) -> Tensor:
    """The checkpoint rotates a head's two halves together; llama.cpp rotates adjacent pairs."""
    halves = projection.reshape(-1, 2, head_size // 2, projection.shape[1])
    return halves.swapaxes(1, 2).reshape(projection.shape)
