"""The models folder: NAME.gguf, its record NAME.json, and the choice for each role."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from desk.errors import DeskError
from desk.home import models_folder
from desk.inference.catalog import Entry, Role, catalog, entry_named

FORMAT = 1
_SMALL_GIGABYTES = 2.0
"""A chat model below this size, about 3 billion parameters at 4 bits, needs guiding."""


@dataclass(frozen=True)
class Installed:
    """A model that is on this machine."""

    entry: Entry
    path: Path
    sha256: str
    revision: str = ""


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or models_folder()

    def installed(self, entry: Entry) -> Installed | None:
        weights, record = self.files(entry)
        facts = _read(record)
        if not facts or not weights.is_file():
            return None
        return Installed(entry, weights, facts["sha256"], facts["revision"])

    def files(self, entry: Entry) -> tuple[Path, Path]:
        """Where a model's weights and record belong."""
        return self.folder / f"{entry.name}.gguf", self.folder / f"{entry.name}.json"

    def install(self, entry: Entry, file: Path, revision: str, sha256: str) -> Installed:
        """Moves `file` in. The record comes last, so a model is either whole or absent."""
        weights, record = self.files(entry)
        file.replace(weights)
        _write(record, {"repository": entry.repository, "revision": revision, "sha256": sha256})
        return Installed(entry, weights, sha256, revision)

    def choices(self) -> dict[str, str]:
        """The name or path chosen for each role that has one."""
        return dict(_read(self.folder / "chosen.json").get("roles", {}))

    def choose(self, model: Installed) -> None:
        name = model.entry.name if model.entry.repository else str(model.path)
        _write(self.folder / "chosen.json", {"roles": self.choices() | {model.entry.role: name}})

    def find(self, role: Role, name: str = "") -> Installed | None:
        """The named model, else the chosen one, else the best installed, else None."""
        if name := name or self.choices().get(role, ""):
            return self.named(role, name)
        present = (self.installed(entry) for entry in catalog().values() if entry.role == role)
        return next(filter(None, present), None)

    def in_use(self, role: Role) -> Installed | None:
        """Like `find`, but a choice whose file has gone is None, not an error."""
        try:
            return self.find(role)
        except DeskError as error:
            if error.code != "no_model":
                raise
            return None

    def named(self, role: Role, name: str) -> Installed:
        """A catalog name, or the path of a GGUF file."""
        if is_file_name(name):
            return self._own_file(role, Path(name).expanduser().resolve())
        entry = entry_named(name)
        if entry.role != role:
            message = f"{entry.name} is for {entry.role}, not {role}. See `desk models list`."
            raise DeskError("wrong_model", message)
        if model := self.installed(entry):
            return model
        message = f"{entry.name} is not installed. Run `desk models pull {entry.name}`."
        raise DeskError("no_model", message)

    def _own_file(self, role: Role, path: Path) -> Installed:
        if not path.is_file():
            raise DeskError("no_model", f"There is no file {path}. See `desk models list`.")
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise DeskError("bad_model", f"{path} is not a GGUF file. Name another model.")
        gigabytes = path.stat().st_size / 1e9
        small = gigabytes < _SMALL_GIGABYTES
        entry = Entry(
            path.stem, role, gigabytes=gigabytes, guided=small, temperature=0.0 if small else 0.6
        )
        return Installed(entry, path, self._remembered_sha256(path))

    def _remembered_sha256(self, path: Path) -> str:
        """Hashing many gigabytes is slow, so it is done again only when the file changes."""
        memo, status = self.folder / "digests.json", path.stat()
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        known = _read(memo).get("files", {})
        if known.get(str(path), {}).get("stamp") != stamp:
            known[str(path)] = {"stamp": stamp, "sha256": sha256_of(path)}
            with suppress(OSError):  # The folder may be shared and read-only.
                _write(memo, {"files": known})
        return str(known[str(path)]["sha256"])


def wrong_model(model: Installed) -> DeskError:
    message = f"{model.path} is not a model for {model.entry.role}. See `desk models list`."
    return DeskError("wrong_model", message)


def is_file_name(name: str) -> bool:
    return name.lower().endswith(".gguf") or Path(name).is_absolute()


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which then takes `path`'s place: other processes never see a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _read(path: Path) -> dict[str, Any]:
    try:
        content = dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        message = f"{path} is damaged. Delete it, and run `desk models pull`."
        raise DeskError("bad_model", message) from error
    if content.get("format") != FORMAT:
        raise DeskError("newer_format", f"{path} was written by a newer desk. Upgrade desk.")
    return content


def _write(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps({"format": FORMAT} | content, indent=2) + "\n")
