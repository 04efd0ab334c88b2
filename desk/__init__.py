"""desk answers questions about a private library, offline, and shows its evidence."""

from typing import TYPE_CHECKING, Any

from desk.errors import DeskError

if TYPE_CHECKING:
    from desk.api import Desk

__all__ = ["Desk", "DeskError"]


def __getattr__(name: str) -> Any:
    # Importing any module of desk runs this file, `desk --help` included.
    if name == "Desk":
        from desk.api import Desk

        return Desk
    raise AttributeError(f"module 'desk' has no attribute {name!r}")
