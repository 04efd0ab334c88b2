"""The one door to the library: token, policy, rewrite, audit. Hidden means absent."""

from desk.gateway.access import Access
from desk.gateway.columns import Column
from desk.gateway.gateway import Gateway
from desk.gateway.grep import CONTEXT_SEPARATOR, GrepResult, Match
from desk.gateway.policy import Refusal
from desk.gateway.view import Source

__all__ = [
    "CONTEXT_SEPARATOR",
    "Access",
    "Column",
    "Gateway",
    "GrepResult",
    "Match",
    "Refusal",
    "Source",
]
