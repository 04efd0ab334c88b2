"""The ways in which a block is stopped from outside, and what the model is told of each."""

from enum import Enum


class Stop(Enum):
    TIME = (
        "TimeoutError: the block ran past its time limit of {seconds:g} s. "
        "Look for an endless loop, or use grep() in place of a slow regular expression."
    )
    DEADLINE = "TimeoutError: the run reached its time limit."
    MEMORY = "MemoryError: the block went past the memory limit of {megabytes} MB."
    RECURSION = "RecursionError: the block nested too deeply. Use a loop."
    CALLS = "RuntimeError: the block made too many host calls, or too large ones. Batch them."
    CRASH = (
        "RuntimeError: the interpreter crashed. The usual causes are the memory limit "
        "of {megabytes} MB, very deep nesting, and a call to the operating system."
    )

    def message(self, seconds: float, megabytes: int) -> str:
        cause = self.value.format(seconds=seconds, megabytes=megabytes)
        return f"{cause} Its own variables are gone; those of earlier blocks are kept."


class Stopped(Exception):
    """The interpreter cannot go on, and must be replaced."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop
