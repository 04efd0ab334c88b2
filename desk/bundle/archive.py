"""Writes a bundle: one tar file with a manifest, the installer and all that it installs."""

import json
import tarfile
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement

from desk.bundle import install, llama
from desk.bundle.dependencies import fetch_dependencies, installed_extras
from desk.bundle.profile import Profile, numbers, this_machine
from desk.bundle.profiler import write_profiler
from desk.bundle.selection import select_models
from desk.bundle.wheels import DESK, describe, licence_of, pack_desk
from desk.errors import DeskError
from desk.inference.store import Installed, Store, replacing, sha256_of
from desk.progress import Progress, silent

FOLDER = "desk-bundle"
_GUEST_LICENCE = "desk's, and that of the CPython in it (PSF-2.0)"


@dataclass(frozen=True)
class Bundle:
    path: str
    bytes: int
    sha256: str
    models: list[str]
    wheels: int


@dataclass(frozen=True)
class Member:
    """A file of the bundle. If `sha256` is given, it is what the file should have."""

    name: str
    file: Path
    licence: str = "desk's"
    sha256: str = ""


def make_bundle(
    output: Path,
    far: Profile | None = None,
    *,
    models: Sequence[str] = (),
    cpu_only: bool = False,
    extras: bool = True,
    progress: Progress = silent,
) -> Bundle:
    """Writes a bundle for `far`, or for a machine like this one with the models in use here."""
    from wasm_sandbox.build import portable_guest

    here, store = this_machine(), Store()
    target = llama.on_cpu(far or here) if cpu_only else far or here
    if numbers(target.python) < (3, 11):
        raise DeskError("cannot_bundle", f"desk needs Python 3.11 or later, not {target.python}.")
    build = llama.plan_build(target, here, llama.installed_backend())
    # The scratch folder is beside the output, where there must be room anyway.
    with replacing(output) as draft, tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        chosen = select_models(store, models, target if far else None, progress)
        wheels = _wheels(Path(scratch), target, build, extras, progress)
        guest = portable_guest(store.folder, lambda notice: progress(notice, 0, 0))
        members = [
            *wheels,
            *(member for model in chosen for member in _model_files(store, model)),
            Member(f"models/sandbox/{guest.name}", guest, _GUEST_LICENCE),
        ]
        needs = replace(build.needs, python=target.python, platform_version=target.platform_version)
        write_archive(draft, members, chosen, needs, progress)
    names = [model.entry.name for model in chosen]
    return Bundle(str(output), output.stat().st_size, sha256_of(output), names, len(wheels))


def write_archive(
    path: Path,
    members: Sequence[Member],
    models: Sequence[Installed],
    needs: Profile,
    progress: Progress = silent,
) -> None:
    """Writes `members` after the manifest, the installer and the profiler."""
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(path, "w") as archive:
        profiler, manifest = Path(scratch, install.PROFILER), Path(scratch, install.MANIFEST)
        write_profiler(profiler)
        tools = [Member("install.py", Path(install.__file__)), Member(profiler.name, profiler)]
        members = [*tools, *members]
        progress("Summing and writing the files", 0, 0)
        content = {
            "format": install.FORMAT,
            "desk": version(DESK),
            "needs": asdict(needs),
            "models": [_choice(model) for model in models],
            "files": {member.name: _listing(member) for member in members},
        }
        sealed = content | {"sha256": install.seal(content)}
        manifest.write_text(json.dumps(sealed, indent=2) + "\n")
        for member in [Member(manifest.name, manifest), *members]:
            entry, status = tarfile.TarInfo(f"{FOLDER}/{member.name}"), member.file.stat()
            entry.size, entry.mtime = status.st_size, int(status.st_mtime)
            with member.file.open("rb") as file:
                archive.addfile(entry, file)


def _wheels(
    folder: Path, far: Profile, build: llama.Build, extras: bool, progress: Progress
) -> list[Member]:
    desk = Requirement(DESK)
    own = describe(pack_desk(folder))
    desk.extras = installed_extras(own, far) if extras else set()
    runtime, carried = llama.make_wheel(build, folder, progress)
    fetch_dependencies([desk, Requirement("pip")], folder, far, progress)
    licences = {wheel: licence_of(describe(wheel)) for wheel in sorted(folder.glob("*.whl"))}
    if carried:
        licences[runtime] += f"; holds {', '.join(carried)}, under their own licences"
    return [Member(f"wheels/{wheel.name}", wheel, licence) for wheel, licence in licences.items()]


def _weights_name(model: Installed) -> str:
    # A user's own file may have the name of a catalog model, or of one in another role.
    folder = "" if model.entry.repository else f"{model.entry.role}/"
    return folder + model.path.name


def _model_files(store: Store, model: Installed) -> list[Member]:
    licence = model.entry.licence or "not declared"
    members = [Member(f"models/{_weights_name(model)}", model.path, licence, model.sha256)]
    if model.entry.repository:
        _, record = store.files(model.entry)
        members.append(Member(f"models/{record.name}", record))
    return members


def _choice(model: Installed) -> dict[str, str]:
    name = model.entry.name if model.entry.repository else ""
    return {"role": model.entry.role, "name": name, "file": _weights_name(model)}


def _listing(member: Member) -> dict[str, object]:
    sha256 = sha256_of(member.file)
    if member.sha256 not in ("", sha256):
        message = f"{member.file} is damaged. Delete it, and run `desk models pull`."
        raise DeskError("bad_model", message)
    return {"bytes": member.file.stat().st_size, "sha256": sha256, "licence": member.licence}
