"""How long jobs report on themselves, without knowing who listens."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how much is done, and the total; a total of 0 is a notice."""


def silent(label: str, done: int, total: int) -> None:
    """The progress of a job that nobody watches."""
