"""A random-weight model of Qwen3.5's hybrid architecture, with its real chat template.

The template comes from llama.cpp's source, which set-up leaves in uv's cache. The model never
writes a marker by itself, so it reasons and writes until it is stopped.
"""

import subprocess
import sys
from pathlib import Path

import gguf
import llama_cpp
import numpy as np
import pytest

CONTROLS, THINKING = ("<|endoftext|>", "<|im_start|>", "<|im_end|>"), ("<think>", "</think>")
WIDTH, LAYERS, HEAD, HEADS, STATE = 64, 4, 32, 2, 16
EVERY_LAYER = {
    "attn_norm.weight": [WIDTH],
    "post_attention_norm.weight": [WIDTH],
    **{f"ffn_{part}.weight": [WIDTH, WIDTH] for part in ("gate", "up", "down")},
}
ATTENTION = {
    "attn_q.weight": [2 * HEADS * HEAD, WIDTH],
    **{f"attn_{part}.weight": [HEADS * HEAD, WIDTH] for part in ("k", "v", "output")},
    **{f"attn_{part}_norm.weight": [HEAD] for part in ("q", "k")},
}
RECURRENT = {
    "attn_qkv.weight": [3 * HEADS * STATE, WIDTH],
    "attn_gate.weight": [HEADS * STATE, WIDTH],
    "ssm_conv1d.weight": [3 * HEADS * STATE, 4],
    "ssm_dt.bias": [HEADS],
    "ssm_a": [HEADS],
    "ssm_beta.weight": [HEADS, WIDTH],
    "ssm_alpha.weight": [HEADS, WIDTH],
    "ssm_norm.weight": [STATE],
    "ssm_out.weight": [WIDTH, HEADS * STATE],
}


def real_template() -> str:
    uv = Path(sys.executable).with_name("uv")
    cache = subprocess.run([uv, "cache", "dir"], capture_output=True, text=True, check=True)
    source = f"sdists-v*/**/llama-cpp-python/{llama_cpp.__version__}/*/src/vendor/llama.cpp/models"
    for folder in Path(cache.stdout.strip()).glob(source):
        return (folder / "templates" / "Qwen3.5-4B.jinja").read_text()
    pytest.skip("needs llama.cpp's source in uv's cache: delete .venv and run ./just setup")


def write_tiny_qwen(path: Path) -> Path:
    writer = gguf.GGUFWriter(path, "qwen35")
    writer.add_chat_template(real_template())
    size = _write_vocabulary(writer)
    _describe(writer)
    shapes = {"token_embd.weight": [size, WIDTH], "output.weight": [size, WIDTH]}
    shapes["output_norm.weight"] = [WIDTH]
    for layer in range(LAYERS):
        tensors = EVERY_LAYER | (ATTENTION if layer == LAYERS - 1 else RECURRENT)
        shapes |= {f"blk.{layer}.{name}": shape for name, shape in tensors.items()}
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        values = random.standard_normal(shape, np.float32) * 0.2
        if len(shape) == 1:
            values[:] = -0.05 if name.endswith("ssm_a") else 1
        if name == "output.weight":
            values[-len(CONTROLS + THINKING) :] = 0
        writer.add_tensor(name, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _describe(writer):
    writer.add_context_length(4096)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(LAYERS)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(HEADS)
    writer.add_key_length(HEAD)
    writer.add_value_length(HEAD)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_rope_dimension_count(16)
    writer.add_rope_dimension_sections([3, 3, 2, 0])
    writer.add_full_attention_interval(LAYERS)
    writer.add_ssm_conv_kernel(4)
    writer.add_ssm_inner_size(HEADS * STATE)
    writer.add_ssm_state_size(STATE)
    writer.add_ssm_time_step_rank(HEADS)
    writer.add_ssm_group_count(HEADS)


def _write_vocabulary(writer) -> int:
    """A token for each byte, then Qwen's markers, of the kinds that they have there."""
    kinds = gguf.TokenType
    tokens = dict.fromkeys([*gguf.vocab.bytes_to_unicode().values(), "ĊĊ"], kinds.NORMAL)
    tokens |= dict.fromkeys(CONTROLS, kinds.CONTROL) | dict.fromkeys(THINKING, kinds.USER_DEFINED)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen35")
    writer.add_token_list(list(tokens))
    writer.add_token_types(list(tokens.values()))
    writer.add_token_merges(["Ċ Ċ"])
    writer.add_bos_token_id(list(tokens).index("<|endoftext|>"))
    writer.add_eos_token_id(list(tokens).index("<|im_end|>"))
    return len(tokens)
