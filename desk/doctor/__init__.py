"""Checks that this machine, its models and a home are fit for use, and says what to mend."""

import sqlite3
from collections.abc import Callable, Iterator

from desk.api import Desk
from desk.doctor.cage import check_cage
from desk.doctor.finding import Finding
from desk.doctor.home import check_indexes, check_policy, check_storage
from desk.doctor.machine import check_gpu, check_models
from desk.errors import DeskError
from wasm_sandbox import SandboxError

__all__ = ["Finding", "examine"]

_AREAS: dict[str, Callable[[Desk], Iterator[Finding]]] = {
    "sandbox": check_cage,
    "gpu": check_gpu,
    "models": check_models,
    "storage": check_storage,
    "policy": check_policy,
    "indexes": check_indexes,
}


def examine(desk: Desk) -> Iterator[tuple[str, Finding]]:
    """Each finding with its area. A fault in one area does not hide those of the others."""
    for area, check in _AREAS.items():
        try:
            for finding in check(desk):
                yield area, finding
        except (DeskError, SandboxError, OSError, sqlite3.Error) as error:
            yield area, Finding(area, "fail", str(error))
