"""Settings: a flag wins over the environment (`DESK_TURNS`), which wins over `desk.toml`."""

import math
import os
import tomllib
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from desk.errors import DeskError


@dataclass(frozen=True)
class Settings:
    """Every setting and its default. docs/settings.md explains each."""

    strategy: str = "auto"
    seed: int = 0
    turns: int = 20
    sub_calls: int = 60
    sub_call_tokens: int = 32_000
    output_tokens: int = 4_096
    reasoning_tokens: int = 2_048
    map_tokens: int = 500_000
    printed_characters: int = 12_000
    block_seconds: float = 30.0
    run_seconds: float = 3_600.0
    sandbox_megabytes: int = 1_024

    # An empty name means the model chosen with `desk models`; None means sized to the machine.
    model: str = ""
    embedding_model: str = ""
    reranking_model: str = ""
    window: int | None = None
    threads: int | None = None
    gpu_layers: int | None = None

    vector_engine: str = "auto"

    token_algorithm: str = "HS256"
    token_public_key: str = ""
    token_issuer: str = ""
    token_audience: str = ""

    @classmethod
    def load(cls, file: Path, **flags: Any) -> "Settings":
        """Layers `file`, the environment and `flags`; a flag that is None was not given."""
        settings = cls()._with(_read_toml(file), str(file))
        for field in fields(cls):
            if value := os.environ.get(variable := f"DESK_{field.name.upper()}"):
                settings = settings._with({field.name: value}, variable)
        return settings.overridden(**flags)

    def overridden(self, **flags: Any) -> "Settings":
        given = {name: value for name, value in flags.items() if value is not None}
        return self._with(given, "the call")

    def _with(self, given: dict[str, Any], origin: str) -> "Settings":
        names = [field.name for field in fields(self)]
        for name in given.keys() - set(names):
            known = ", ".join(names)
            raise DeskError("bad_setting", f"Unknown setting {name!r} in {origin}. Use: {known}.")
        return replace(self, **{name: _checked(name, given[name], origin) for name in given})


_MAY_BE_ZERO = {"seed", "sub_calls", "reasoning_tokens", "map_tokens", "gpu_layers"}
_CHOICES = {
    "vector_engine": ("auto", "local", "edge"),
    "token_algorithm": ("HS256", "RS256", "ES256", "EdDSA"),
}
_LARGEST = 2**31 - 1


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise DeskError("bad_setting", f"Cannot read {file}: {error}") from error


def _checked(name: str, value: object, origin: str) -> Any:
    def refuse(wanted: str) -> DeskError:
        return DeskError("bad_setting", f"{name} must be {wanted}, not {value!r} (from {origin}).")

    default = getattr(Settings, name)
    if isinstance(default, str):
        if not isinstance(value, str | os.PathLike):
            raise refuse("text")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise refuse("one of " + ", ".join(_CHOICES[name]))
        return str(value)
    kind, noun = (float, "a number") if isinstance(default, float) else (int, "a whole number")
    try:
        number: int | float = kind(str(value))
    except ValueError:
        number = math.nan
    if not (0 < number <= _LARGEST or (number == 0 and name in _MAY_BE_ZERO)):
        raise refuse(f"{noun} {'from' if name in _MAY_BE_ZERO else 'above'} 0 up to {_LARGEST}")
    return number
