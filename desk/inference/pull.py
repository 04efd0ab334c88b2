"""Fetches models from the Hugging Face hub. Nothing else in this package uses the network."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from desk.errors import DeskError
from desk.inference.catalog import ROLES, Entry, Machine, Role, candidates
from desk.inference.machine import this_machine
from desk.inference.store import Installed, Store, sha256_of
from desk.progress import Progress, silent

# To a client without a token, the hub says 401 for a repository that does not exist.
_REFUSALS = (401, 403, 404)
_WEIGHTS = "model.safetensors"
_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_ANSWER_SECONDS = 30


def pull_defaults(store: Store, progress: Progress = silent) -> list[Installed]:
    """Makes sure that each role has a model, and chooses it. A role's choice is kept."""
    models = []
    for role in ROLES:
        model = store.in_use(role) if role in store.choices() else None
        if model is None:
            model = pull_best(store, role, this_machine(), progress)
            store.choose(model)
        models.append(model)
    return models


def pull_best(store: Store, role: Role, machine: Machine, progress: Progress = silent) -> Installed:
    """The best model that suits `machine` and that the hub does not refuse."""
    *preferred, last = candidates(role, machine)
    for entry in preferred:
        try:
            return pull(store, entry, progress)
        except DeskError as error:
            if error.code != "model_refused":
                raise
            progress(f"The hub refused {entry.repository}; trying the next {role} model.", 0, 0)
    return pull(store, last, progress)


def pull(store: Store, entry: Entry, progress: Progress = silent) -> Installed:
    """Installs exactly this model. One that is whole and installed needs no network."""
    if model := _intact(store, entry):
        return model
    work = store.folder / "downloads" / entry.name
    work.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{work}.lock"):
        if model := _intact(store, entry):  # Another process pulled it while this one waited.
            return model
        file, revision, sha256 = _obtain(entry, work, progress)
        model = store.install(entry, file, revision, sha256)
        shutil.rmtree(work)
    return model


def _intact(store: Store, entry: Entry) -> Installed | None:
    """The installed model, hashed again only if its file was touched after its record."""
    model = store.installed(entry)
    weights, record = store.files(entry)
    if model and weights.stat().st_mtime_ns > record.stat().st_mtime_ns:
        return model if sha256_of(weights) == model.sha256 else None
    return model


def _obtain(entry: Entry, work: Path, progress: Progress) -> tuple[Path, str, str]:
    """A GGUF file in `work`, the revision that it comes from, and its SHA-256."""
    import huggingface_hub as hub

    with _hub_errors(entry):
        # hf_hub_download reports a refusal and a time-out alike; this call tells them apart.
        url = hub.hf_hub_url(entry.repository, entry.file or _WEIGHTS)
        listed = hub.get_hf_file_metadata(url, timeout=_ANSWER_SECONDS)
        revision = listed.commit_hash or "main"
        progress(f"Downloading {entry.repository} ({(listed.size or 0) / 1e9:.2f} GB)", 0, 0)
        # Originals go to the hub's own cache, which other programs share; a GGUF is ours alone.
        folder = work if entry.file else None
        *_, file = (
            Path(hub.hf_hub_download(entry.repository, name, revision=revision, local_dir=folder))
            for name in ([entry.file] if entry.file else [*_DESCRIPTIONS, _WEIGHTS])
        )
    sha256 = _verified(file, listed.etag or "")
    if entry.file:
        return file, revision, sha256

    from desk.inference.convert import convert

    converted = convert(file.parent, work, entry, progress)
    return converted, revision, sha256_of(converted)


def _verified(file: Path, etag: str) -> str:
    """The file's SHA-256, which is also the hub's tag for any large file."""
    sha256 = sha256_of(file)
    if len(etag) == len(sha256) and etag != sha256:
        file.resolve().unlink()
        raise DeskError("download_failed", f"{file.name} arrived damaged. Pull it again.")
    return sha256


@contextmanager
def _hub_errors(entry: Entry) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client raises its transports' errors as they are.
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in _REFUSALS:
            message = (
                f"The hub refused {entry.repository} (HTTP {status}). Pull another model from "
                "`desk models list`, or name a GGUF file with `desk models use`."
            )
            raise DeskError("model_refused", message) from error
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        message = (
            f"Could not download {entry.repository} ({reason}). Try again when that is mended."
        )
        raise DeskError("download_failed", message) from error
