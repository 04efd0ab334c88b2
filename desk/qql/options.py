"""The keys that each `(key = value, ...)` block takes, and what their values must be."""

from collections.abc import Callable
from typing import Any, NamedTuple

from desk.qql.ast import Options
from desk.qql.build_values import is_natural, is_number
from desk.qql.errors import Invalid, one_of


class _Kind(NamedTuple):
    description: str
    fits: Callable[[Any], object]


def _choice(*words: str) -> _Kind:
    return _Kind(one_of(words), lambda value: isinstance(value, str) and value.lower() in words)


def _list_of(description: str, fits: Callable[[Any], object]) -> _Kind:
    return _Kind(description, lambda value: isinstance(value, list) and all(map(fits, value)))


def _either(first: _Kind, second: _Kind) -> _Kind:
    description = f"{first.description}, or {second.description}"
    return _Kind(description, lambda value: first.fits(value) or second.fits(value))


def _keys(kind: _Kind, names: str) -> dict[str, _Kind]:
    return dict.fromkeys(names.split(), kind)


_BOOLEAN = _Kind("true or false", lambda value: isinstance(value, bool))
_TEXT = _Kind("a string", lambda value: isinstance(value, str))
_TEXTS = _list_of("a list of strings", _TEXT.fits)
_NATURAL = _Kind("a whole number from 0", is_natural)
_POSITIVE = _Kind("a whole number from 1", lambda value: is_natural(value) and value)
_ABOVE_ZERO = _Kind("a number above 0", lambda value: is_number(value) and value > 0)
_FRACTION = _Kind("a number from 0 to 1", lambda value: is_number(value) and 0 <= value <= 1)
_SPARSE = {
    "modifier": _choice("none", "idf"),
    "full_scan_threshold": _NATURAL,
    "on_disk": _BOOLEAN,
    "datatype": _TEXT,
}

_BLOCKS: dict[str, dict[str, _Kind]] = {
    "search": {
        **_keys(_POSITIVE, "rrf_k hnsw_ef timeout"),
        "rrf_weights": _list_of("a list of numbers", is_number),
        **_keys(_BOOLEAN, "exact acorn indexed_only"),
        "max_selectivity": _ABOVE_ZERO,
        "quantization": _Kind("an object", lambda value: isinstance(value, dict)),
        "consistency": _either(_NATURAL, _choice("majority", "quorum", "all")),
    },
    "search quantization": {**_keys(_BOOLEAN, "ignore rescore"), "oversampling": _ABOVE_ZERO},
    "count": {"exact": _BOOLEAN},
    "shard key": _keys(_POSITIVE, "shards_number replication_factor"),
    "field index": {
        **_keys(_BOOLEAN, "is_tenant on_disk enable_hnsw lowercase ascii_folding phrase_matching"),
        **_keys(_BOOLEAN, "lookup range is_principal"),
        **_keys(_NATURAL, "min_token_len max_token_len"),
        **_keys(_TEXT, "tokenizer stemmer"),
        "stopwords": _TEXTS,
    },
    "hnsw": {
        **_keys(_NATURAL, "m ef_construct full_scan_threshold max_indexing_threads payload_m"),
        **_keys(_BOOLEAN, "on_disk inline_storage"),
    },
    "vector": {"on_disk": _BOOLEAN},
    "optimizers": {
        "deleted_threshold": _FRACTION,
        **_keys(_NATURAL, "vacuum_min_vector_number default_segment_number max_segment_size"),
        **_keys(_NATURAL, "memmap_threshold indexing_threshold flush_interval_sec"),
        "max_optimization_threads": _either(_NATURAL, _choice("auto")),
        "prevent_unoptimized": _BOOLEAN,
    },
    "params": {
        **_keys(_POSITIVE, "replication_factor write_consistency_factor shard_number"),
        **_keys(_NATURAL, "read_fan_out_factor read_fan_out_delay_ms"),
        "on_disk_payload": _BOOLEAN,
        "sharding_method": _choice("auto", "custom"),
        "shard_keys": _TEXTS,
    },
    "quantization": {
        "type": _choice("scalar", "binary", "product", "turbo"),
        **_keys(_BOOLEAN, "disabled always_ram"),
        "quantile": _FRACTION,
        **_keys(_either(_ABOVE_ZERO, _TEXT), "bits compression encoding query_encoding"),
    },
    "multivector": {"comparator": _choice("max_sim")},
    "sparse": _SPARSE,
    "index": _SPARSE,
}


def checked(block: str, options: Options) -> Options:
    """The same options, if `block` takes them."""
    kinds = _BLOCKS[block]
    for key, value in options.items():
        kind = kinds.get(key.lower())
        if kind is None:
            raise Invalid(f"expected {one_of(kinds)}, found {key[:40]!r}")
        if not kind.fits(value):
            raise Invalid(f"expected {key} to be {kind.description}")
        if isinstance(value, dict):
            checked(f"{block} {key}", value)
    return options
