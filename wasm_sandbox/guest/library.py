"""`context`, `documents` and `tables`: fetched when first used, whole or not at all."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from .link import Link, Reply

_NAMES_SHOWN = 20
# One sheet of a workbook is the source "book.xlsx#Sheet".
_LOOSER_NAMES: list[Callable[[str], str]] = [
    lambda path: path,
    lambda path: path.rpartition("#")[0],  # The workbook alone.
    lambda path: path.rpartition(".")[0],  # Without the extension.
    lambda path: path.replace("#", "/"),  # The sheet alone.
]


class Library:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._replies: dict[tuple[str, str], Reply] = {}
        self.used: dict[str, None] = {}
        """The sources that the present block has taken, in order."""

    def context(self) -> str:
        text = self._joined
        self.used.update(dict.fromkeys(entry["source"] for entry in self._listing))
        return text

    def documents(self) -> "BySource":
        sources = [entry["source"] for entry in self._listing]
        return BySource("documents", sources, lambda source: self._take("document", source))

    def tables(self) -> "BySource":
        sources = [entry["source"] for entry in self._listing if entry["kind"] != "prose"]
        return BySource("tables", sources, lambda source: self._take("table", source))

    @cached_property
    def _listing(self) -> list[dict[str, str]]:
        return list(self._link.ask("sources"))

    @cached_property
    def _joined(self) -> str:
        return "\n\n".join(self._take("document", entry["source"]) for entry in self._listing)

    def _take(self, form: str, source: str) -> Any:
        # The reply is kept, not the rows: a block that edits a table leaves it whole for the next.
        if (form, source) not in self._replies:
            self._replies[form, source] = self._link.reply(form, source=source)
        self.used[source] = None
        return self._replies[form, source].value()


class BySource(Mapping[str, Any]):
    """Its keys are full paths. A file's name, or any ending that fits one path, finds it too."""

    def __init__(self, name: str, sources: list[str], take: Callable[[str], Any]) -> None:
        self._name = name
        self._taken: dict[str, Any] = dict.fromkeys(sources)
        self._aliases: dict[object, str] = {source: source for source in sources}
        self._take = take

    def __getitem__(self, key: object) -> Any:
        if key not in self._aliases:
            self._aliases[key] = self._only_match(key)
        source = self._aliases[key]
        if self._taken[source] is None:
            self._taken[source] = self._take(source)
        return self._taken[source]

    def __contains__(self, key: object) -> bool:
        return key in self._aliases or len(self._matches(key)) == 1

    def __iter__(self) -> Iterator[str]:
        return iter(self._taken)

    def __len__(self) -> int:
        return len(self._taken)

    def __repr__(self) -> str:
        return f"<{self._name} by source: {_listed(list(self))}>"

    def _only_match(self, key: object) -> str:
        matches = self._matches(key)
        if len(matches) > 1:
            raise KeyError(f"{key!r} fits several {self._name}: {_listed(matches)}")
        if not matches:
            raise KeyError(f"no {key!r} in {self._name}; there are: {_listed(list(self))}")
        return matches[0]

    def _matches(self, key: object) -> list[str]:
        """The sources that end in `key`, in the strictest spelling in which any does."""
        if not isinstance(key, str):
            return []
        ending = "/" + key.removeprefix("./").lstrip("/")
        paths = {source: "/" + source.replace("\\", "/") for source in self}
        if exact := [source for source, path in paths.items() if path.endswith(ending)]:
            return exact
        for shorten in _LOOSER_NAMES:
            loose = {source: shorten(path).casefold() for source, path in paths.items()}
            if found := [source for source in loose if loose[source].endswith(ending.casefold())]:
                return found
        return []


def _listed(sources: list[str]) -> str:
    """The sources without the folder that they share, which is long and says nothing."""
    folder = min(sources, default="")
    while folder and not all(source.startswith(f"{folder}/") for source in sources):
        folder = folder.rpartition("/")[0]
    shared = len(folder) + 1 if folder else 0
    names = [source[shared:] for source in sources[:_NAMES_SHOWN]]
    more = len(sources) - len(names)
    return f"{names} and {more} more" if more else str(names)
