"""One line of the doctor's table."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["ok", "warn", "fail"]
    """After a warning, desk works, but not as well as it could."""
    detail: str
    """What was seen, and for a fault what to do."""
