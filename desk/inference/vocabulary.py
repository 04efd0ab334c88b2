"""Text to tokens and back. Only `markup` can yield a control token."""

import ctypes
from collections.abc import Iterable

import llama_cpp

SECOND_SEGMENT_KEY = "desk.second_segment_offset"
"""In a converted reranker: what to add to a token to mark it as the passage's."""

_RESERVED = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED


class Vocabulary:
    def __init__(self, model: llama_cpp.llama_model_p) -> None:
        pointer = llama_cpp.llama_model_get_vocab(model)
        assert pointer
        self.pointer = pointer
        self.size: int = llama_cpp.llama_vocab_n_tokens(pointer)
        self.bos: int = llama_cpp.llama_vocab_bos(pointer)
        self.eos: int = llama_cpp.llama_vocab_eos(pointer)
        self.separator: int = llama_cpp.llama_vocab_sep(pointer)
        self.wants_bos: bool = llama_cpp.llama_vocab_get_add_bos(pointer)

    def markup(self, text: str) -> list[int]:
        """For a template's own text, where `<|im_end|>` means the end of a turn."""
        return self._tokenize(text, controls=True)

    def plain(self, text: str) -> list[int]:
        """For any other text, where `<|im_end|>` and `</think>` are just characters."""
        tokens = self._tokenize(text)
        # llama.cpp still matches "user-defined" tokens, and Qwen's <think> is one.
        markers = {token: self.text([token]) for token in set(tokens) if self.is_marker(token)}
        spelled = {
            token: self.plain(name[:1]) + self.plain(name[1:])
            for token, name in markers.items()
            if len(name) > 1 and name in text  # Otherwise it stands for an unknown word.
        }
        return [part for token in tokens for part in spelled.get(token, (token,))]

    def frame(self) -> tuple[list[int], list[int]]:
        """The tokens that an encoder expects before and after its text."""
        tokens = self._tokenize("", framed=True)
        opening = 1 if tokens[:1] == [self.bos] and (self.wants_bos or len(tokens) > 1) else 0
        return tokens[:opening], tokens[opening:]

    def is_marker(self, token: int) -> bool:
        """Whether the token gives structure to a prompt, as `<|im_start|>` and `<think>` do."""
        reserved = llama_cpp.llama_vocab_get_attr(self.pointer, token) & _RESERVED
        return bool(reserved) and self.piece(token).startswith((b"<", b"["))

    def ends_reply(self, token: int) -> bool:
        return bool(llama_cpp.llama_vocab_is_eog(self.pointer, token))

    def piece(self, token: int) -> bytes:
        """A token's bytes, which may be part of a character."""
        size = 64
        while True:
            buffer = ctypes.create_string_buffer(size)
            length = llama_cpp.llama_token_to_piece(self.pointer, token, buffer, size, 0, True)
            if length >= 0:
                return buffer.raw[:length]
            size = -length

    def text(self, tokens: Iterable[int]) -> str:
        return b"".join(self.piece(token) for token in tokens if token >= 0).decode(
            errors="replace"
        )

    def _tokenize(self, text: str, *, controls: bool = False, framed: bool = False) -> list[int]:
        data = text.encode(errors="replace")
        size = len(data) + 8
        while True:
            tokens = (llama_cpp.llama_token * size)()
            count = llama_cpp.llama_tokenize(
                self.pointer, data, len(data), tokens, size, framed, controls
            )
            if count >= 0:
                return list(tokens[:count])
            size = -count
