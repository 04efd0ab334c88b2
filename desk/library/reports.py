"""What `add`, `sync` and `rm` tell their caller."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Remark:
    source: str
    reason: str


@dataclass
class Report:
    """Counts of files. One that was read again after an edit is `added` and also `updated`."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)


@dataclass
class Removal:
    removed: list[str]
    """The paths of the files."""
    records: int
    sources: list[str]
    """Every name under which a run may have read them, now or before they left."""
    quoted_by: list[str] = field(default_factory=list)
    """The past runs that quote them."""
