"""Reads files into records, and keeps them true to the disk."""

from desk.library.library import Library

__all__ = ["Library"]
