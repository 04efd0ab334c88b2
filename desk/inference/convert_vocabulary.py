"""Writes a checkpoint's tokenizer.json into a GGUF, in the form that llama.cpp reads."""

import base64
import json
from pathlib import Path
from typing import Any

import gguf
from gguf import TokenType

from desk.inference.vocabulary import SECOND_SEGMENT_KEY


def write_vocabulary(writer: gguf.GGUFWriter, source: Path, size: int, *, paired: bool) -> None:
    """`paired` doubles the vocabulary with tokens that no text spells, for a second segment."""
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    controls = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    if "merges" in tokenizer["model"]:
        tokens = _byte_pairs(writer, tokenizer, source)
    elif "unk_id" in tokenizer["model"]:
        tokens = _unigrams(writer, tokenizer, size)
    else:
        tokens = _word_pieces(writer, tokenizer, controls)
    types = [TokenType.CONTROL if i in controls else TokenType.NORMAL for i in range(len(tokens))]
    unused = range(len(tokens), size * 2 if paired else size)
    writer.add_token_list(tokens + [f"[UNUSED{i}]" for i in unused])
    writer.add_token_types(types + [TokenType.UNUSED] * len(unused))
    if paired:
        writer.add_uint32(SECOND_SEGMENT_KEY, size)


def _byte_pairs(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], source: Path) -> list[str]:
    """SmolLM2's, with its chat template."""
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)
    ids = tokenizer["model"]["vocab"]
    return sorted(ids, key=ids.get)


def _word_pieces(
    writer: gguf.GGUFWriter, tokenizer: dict[str, Any], controls: set[int]
) -> list[str]:
    """BERT's, whose special ids llama.cpp knows. It marks a word's start, not its continuation."""
    writer.add_tokenizer_model("bert")
    ids = tokenizer["model"]["vocab"]
    return [
        token.removeprefix("##")
        if token.startswith("##") or ids[token] in controls
        else "▁" + token
        for token in sorted(ids, key=ids.get)
    ]


def _unigrams(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], size: int) -> list[str]:
    """XLM-R's."""
    tokens = [token for token, _ in tokenizer["model"]["vocab"]]
    scores = [float(score) for _, score in tokenizer["model"]["vocab"]]
    writer.add_tokenizer_model("t5")
    writer.add_token_scores(scores + [0.0] * (size - len(scores)))
    writer.add_precompiled_charsmap(
        base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"])
    )
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    writer.add_unk_token_id(tokenizer["model"]["unk_id"])
    writer.add_bos_token_id(tokens.index("<s>"))
    writer.add_eos_token_id(tokens.index("</s>"))
    writer.add_add_bos_token(True)
    writer.add_add_eos_token(True)
    return tokens
