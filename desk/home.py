"""Where desk keeps things: one home for each library, and one models folder for them all."""

import os
from dataclasses import dataclass
from pathlib import Path

from desk.errors import DeskError


def models_folder() -> Path:
    """The weights, the choice of models and the compiled sandbox."""
    return _folder(os.environ.get("DESK_MODELS"), "models")


@dataclass(frozen=True)
class Home:
    """One library's folder."""

    path: Path

    @classmethod
    def open(cls, path: str | os.PathLike[str] | None = None) -> "Home":
        """The home at `path`, else `DESK_HOME`, else the user's; made on first use."""
        folder = _folder(path or os.environ.get("DESK_HOME"), "home")
        home = cls(folder)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A folder that the user made beforehand becomes as private as one made here.
            if not home.library.exists() and folder.stat().st_mode & 0o077:
                folder.chmod(0o700)
        except OSError as error:
            message = f"Cannot use {folder} as a home ({error.strerror}). Name another with --home."
            raise DeskError("bad_home", message) from error
        return home

    @property
    def library(self) -> Path:
        return self.path / "library.db"

    @property
    def journal(self) -> Path:
        return self.path / "journal.db"

    @property
    def indexes(self) -> Path:
        return self.path / "indexes"

    @property
    def cache(self) -> Path:
        return self.path / "cache"

    @property
    def key(self) -> Path:
        return self.path / "token.key"

    @property
    def policies(self) -> Path:
        return self.path / "policies.yaml"

    @property
    def settings(self) -> Path:
        return self.path / "desk.toml"


def _folder(chosen: str | os.PathLike[str] | None, default_name: str) -> Path:
    if chosen:
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_data_path("desk", appauthor=False) / default_name
