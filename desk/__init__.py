"""desk answers questions about a private library, offline, and shows its evidence."""

from desk.errors import DeskError

__all__ = ["DeskError"]
