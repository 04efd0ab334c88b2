"""What the agent needs from a chat model: the seam between llama.cpp and a scripted model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from desk.errors import DeskError


@dataclass(frozen=True)
class Message:
    """One turn of a conversation. Its content is always plain text, never a control token."""

    role: Literal["system", "user", "assistant"]
    content: str
    fixed: bool = False
    """Set on leading messages that hold no library text: only these go to disk or are shared."""


@dataclass(frozen=True)
class Decoding:
    """How one reply is written."""

    max_tokens: int
    seed: int = 0
    reasoning_tokens: int = 0
    """After this many, reasoning is closed and the model must act; 0 turns reasoning off."""
    opening: str = ""
    """Text that the reply is made to start with, after any reasoning."""
    grammar: str | None = None
    """GBNF for what follows the opening."""
    stop: tuple[str, ...] = ()
    """The reply ends after the first of these that follows the opening, and includes it."""
    refusal: str = ""
    """How the model would go on from the opening if it had no answer."""
    deadline: float | None = None
    """A `time.monotonic()` value at which the reply is cut short."""


@dataclass(frozen=True)
class Reply:
    """What a model wrote. Passing `text` back as an assistant message keeps the cache whole."""

    text: str
    """The opening and what follows it, without the reasoning."""
    tokens_read: int
    """The whole prompt, cached or not."""
    tokens_written: int
    reasoning: str = ""
    cut_short: bool = False
    tokens_evaluated: int = 0
    """The part of the prompt that was not in the cache."""
    chances: tuple[tuple[int, float], ...] = ()
    """Where each written token ends in `text`, and its log-probability before any grammar."""
    refusal_margin: float | None = None
    """How far the refusal's log-probability was below the catalog's `refusal_level`, given both."""


@dataclass(frozen=True)
class Weighing:
    """How likely the model finds each of some options, as the start of its reply."""

    probabilities: tuple[float, ...]
    """In the options' order; they sum to 1."""
    tokens_read: int


@dataclass(frozen=True)
class ModelCard:
    """What a run records about its model, and what the catalog says of how to prompt it."""

    name: str
    sha256: str
    window: int
    guided: bool = False
    """A small model: the engine chooses the form of each turn, and constrains it."""


class ChatModel(Protocol):
    """A conversation is passed whole each time; the model evaluates only what is new in it."""

    @property
    def card(self) -> ModelCard: ...

    def begin(self, identity: str) -> None:
        """Starts work for `identity`. Nothing cached for another identity is used from here on."""

    def count_tokens(self, messages: Sequence[Message]) -> int:
        """The size of the prompt that `reply` would read, template included."""

    def reply(
        self,
        messages: Sequence[Message],
        decoding: Decoding,
        on_text: Callable[[str], None] | None = None,
    ) -> Reply:
        """The next turn of the main transcript."""

    def reply_each(
        self, conversations: Sequence[Sequence[Message]], decoding: Decoding
    ) -> Iterator[Reply | DeskError]:
        """Side calls, batched, in order, failing one by one. The main transcript stays cached."""

    def weigh_each(
        self, conversations: Sequence[Sequence[Message]], options: Sequence[str], opening: str = ""
    ) -> Iterator[Weighing | DeskError]:
        """Like `reply_each`, but reads the options' likelihoods instead of writing."""

    def close(self) -> None: ...
