"""The models that desk knows by name, and which of them suit a machine."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

from desk.errors import DeskError

Role = Literal["chat", "embedding", "reranking"]
ROLES: tuple[Role, ...] = ("chat", "embedding", "reranking")

_WORKING_GIGABYTES = 2.5
"""What a model needs beside its weights: its window, and the other roles' models."""


@dataclass(frozen=True)
class Entry:
    """One model of models/catalog.toml. docs/models.md explains each field."""

    name: str
    role: Role
    repository: str = ""
    file: str = ""
    quantization: str = ""
    licence: str = ""
    gigabytes: float = 0.0
    wants_gpu: bool = False
    cores: int = 1
    by_name_only: bool = False
    languages: tuple[str, ...] = ()

    guided: bool = False
    refusal_level: float | None = None
    temperature: float = 0.0
    top_k: int = 20
    top_p: float = 0.95

    dimensions: int = 0
    max_tokens: int = 512
    query_prefix: str = ""
    document_prefix: str = ""

    def is_named(self, name: str) -> bool:
        """By its own name, its repository or the repository's last part, in any letter case."""
        names = self.name, self.repository, self.repository.rpartition("/")[2]
        return name.lower() in {known.lower() for known in names if known}


@dataclass(frozen=True)
class Machine:
    """What decides which models are worth running."""

    gigabytes: float
    cores: int
    gpu_gigabytes: float = 0.0

    def suits(self, entry: Entry) -> bool:
        needed = entry.gigabytes + _WORKING_GIGABYTES
        on_cpu = not entry.wants_gpu and self.cores >= entry.cores and self.gigabytes >= needed
        return on_cpu or self.gpu_gigabytes >= needed


@cache
def catalog() -> dict[str, Entry]:
    """Every entry by name; within a role, the best comes first."""
    text = files("desk.models").joinpath("catalog.toml").read_text(encoding="utf-8")
    return {
        name: Entry(name, **fields | {"languages": tuple(fields.get("languages", ()))})
        for name, fields in tomllib.loads(text)["models"].items()
    }


def entry_named(name: str) -> Entry:
    for entry in catalog().values():
        if entry.is_named(name):
            return entry
    raise DeskError("unknown_model", f"No model is named {name!r}. Use: {', '.join(catalog())}.")


def candidates(role: Role, machine: Machine) -> list[Entry]:
    """What to try for a role, best first. A machine too small for any gets the smallest."""
    offered = [e for e in catalog().values() if e.role == role and not e.by_name_only]
    return [e for e in offered if machine.suits(e)] or [min(offered, key=lambda e: e.gigabytes)]
