"""Fetches the far machine's wheels of all that desk needs, at the versions installed here."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, PackageNotFoundError, version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from desk.bundle.profile import Profile, numbers
from desk.bundle.wheels import describe
from desk.errors import DeskError
from desk.progress import Progress

_OLDEST_GLIBC = 17


def pip(job: str, *arguments: str, **environment: str) -> None:
    """Runs pip, with the user's own index settings."""
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-input", *arguments]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    if done.returncode:
        reason = " ".join(done.stderr.split())[-600:]
        raise DeskError("bundle_failed", f"Could not {job}. pip said: {reason}")


def installed_extras(package: Distribution, machine: Profile) -> set[str]:
    """The extras of `package` whose requirements are all installed here."""
    return {
        extra
        for extra in package.metadata.get_all("Provides-Extra") or ()
        if all(_installed_version(each) for each in _requirements(package, extra, machine))
    }


def fetch_dependencies(
    wanted: Iterable[Requirement], folder: Path, far: Profile, progress: Progress
) -> None:
    """Completes `folder` with the wheels of `wanted` and of all that they require.

    pip would judge environment markers by this Python, not the far one, so this follows them.
    """
    followed: set[tuple[str, str]] = set()
    while wanted := list(wanted):
        present = _by_name(folder)
        if missing := sorted({_pinned(each) for each in wanted if _key(each) not in present}):
            progress(f"Fetching wheels: {len(missing)} more", 0, 0)
            options = ("--no-deps", "--only-binary=:all:", f"--dest={folder}", *target_options(far))
            pip(f"fetch the wheels for Python {far.python}", "download", *options, *missing)
            present = _by_name(folder)
        fresh = {(_key(each), extra) for each in wanted for extra in ("", *each.extras)} - followed
        followed |= fresh
        wanted = [
            each for name, extra in fresh for each in _requirements(present[name], extra, far)
        ]


def target_options(far: Profile) -> list[str]:
    """pip's options for wheels that suit `far`, the newest platform first."""
    major, minor, *_ = *numbers(far.platform_version), 0
    if far.platform == "macos":
        # pip adds the older versions of macOS by itself, but not those of glibc.
        platforms = [f"macosx_{major}_{minor if major < 11 else 0}"]
    else:
        platforms = [f"manylinux_{major}_{older}" for older in range(minor, _OLDEST_GLIBC - 1, -1)]
        platforms.append("manylinux2014")
    tags = (f"--platform={platform}_{far.architecture}" for platform in platforms)
    return [f"--python-version={far.python}", "--implementation=cp", *tags]


def _requirements(package: Distribution, extra: str, machine: Profile) -> Iterator[Requirement]:
    # The far machine's system is this one's, so only its Python changes a marker.
    python = {"python_version": machine.python, "python_full_version": f"{machine.python}.0"}
    for requirement in map(Requirement, package.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate(python | {"extra": extra}):
            yield requirement


def _by_name(folder: Path) -> dict[str, Distribution]:
    return {canonicalize_name(each.name): each for each in map(describe, folder.glob("*.whl"))}


def _key(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def _pinned(requirement: Requirement) -> str:
    installed = _installed_version(requirement)
    return _key(requirement) + (f"=={installed}" if installed else str(requirement.specifier))


def _installed_version(requirement: Requirement) -> str:
    try:
        installed = version(requirement.name)
    except PackageNotFoundError:
        return ""
    return installed if requirement.specifier.contains(installed, prereleases=True) else ""
