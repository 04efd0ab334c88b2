"""How a strategy sets up the loop."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from desk.inference.chat import Message


@dataclass(frozen=True)
class Form:
    """What a turn is made to look like. The default leaves the model free."""

    opening: str = ""
    stop: tuple[str, ...] = ()
    most_tokens: int | None = None


@dataclass(frozen=True)
class Plan:
    preamble: Sequence[Message]
    task: str
    """The first message: the question, and what the engine found."""
    runs_code: bool = True
    form: Form = Form()
    after_output: Form | None = None
    """If set, what a block prints is followed by the question again, and a turn of this form."""
    further: Iterator[str] = field(default_factory=lambda: iter(()))
    """What to tell a model that gives up, unless it chose to after looking for itself."""
    takes_last_value: bool = False
    """What a block ends on is the answer, without a FINAL."""
    patience: int = 3
    """Turns in a row that may bring nothing new before the run ends."""
    chances: int = 2
    """Answers that may be given before the run is NOT FOUND."""
    with_history: bool = True
