"""Writes and reads wheels, and makes desk's own from the code that is running."""

import base64
import csv
import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping
from importlib.metadata import Distribution, PathDistribution, distribution
from importlib.resources import files
from pathlib import Path

from packaging.utils import canonicalize_name

DESK = "desk-rlm"


def pack(installed: Distribution, tag: str, contents: Mapping[str, Path], folder: Path) -> Path:
    """A wheel of `contents`, by their names in it, with the metadata of `installed`."""
    stem = f"{canonicalize_name(installed.name).replace('-', '_')}-{installed.version}"
    pure = str(tag.endswith("-any")).lower()
    metadata = {
        "METADATA": installed.read_text("METADATA") or installed.read_text("PKG-INFO"),
        "entry_points.txt": installed.read_text("entry_points.txt"),
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: desk\nRoot-Is-Purelib: {pure}\nTag: {tag}\n",
    }
    wheel, record = folder / f"{stem}-{tag}.whl", io.StringIO()
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:

        def add(name: str, data: bytes) -> None:
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
            csv.writer(record).writerow([name, f"sha256={digest}", len(data)])
            archive.writestr(name, data)

        for name, file in sorted(contents.items()):
            add(name, file.read_bytes())
        for name, text in metadata.items():
            if text:
                add(f"{stem}.dist-info/{name}", text.encode())
        csv.writer(record).writerow([f"{stem}.dist-info/RECORD", "", ""])
        archive.writestr(f"{stem}.dist-info/RECORD", record.getvalue())
    return wheel


def pack_desk(folder: Path) -> Path:
    """desk's wheel, the same from a checkout as from an installed wheel."""
    contents = dict(_package_files("desk"))
    contents.update(_package_files("desk.grammar"))
    contents.update(_package_files("wasm_sandbox"))
    # In a checkout this package's folder also holds the weights.
    for name in ("__init__.py", "catalog.toml"):
        contents[f"desk/models/{name}"] = Path(str(files("desk.models") / name))
    return pack(distribution(DESK), "py3-none-any", contents, folder)


def _package_files(package: str) -> Iterator[tuple[str, Path]]:
    root = Path(str(files(package)))
    for file in root.rglob("*"):
        parts = file.relative_to(root).parts
        if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            yield "/".join([*package.split("."), *parts]), file


def describe(wheel: Path) -> Distribution:
    """The wheel's metadata."""
    return next(
        PathDistribution(entry)
        for entry in zipfile.Path(wheel).iterdir()
        if entry.name.endswith(".dist-info")
    )


def licence_of(package: Distribution) -> str:
    """The licence that a package declares, in whichever of the three places it does so."""
    metadata = package.metadata
    classifiers = (entry.split(" :: ") for entry in metadata.get_all("Classifier") or ())
    declared = [
        *(metadata.get_all("License-Expression") or ()),
        ", ".join(parts[-1] for parts in classifiers if parts[0] == "License"),
        *(text.strip().partition("\n")[0] for text in metadata.get_all("License") or ()),
    ]
    return next(filter(None, declared), "not declared")
