"""Checks what all homes share: the build of llama.cpp, and the models."""

from collections.abc import Iterator
from importlib.metadata import version

from desk.api import Desk
from desk.bundle.llama import installed_backend
from desk.doctor.finding import Finding
from desk.errors import DeskError
from desk.gpu import Gpu, find_gpu
from desk.inference.catalog import Role, catalog
from desk.inference.machine import gpu_memory
from desk.inference.store import Installed, Store, sha256_of

_WITHOUT: dict[Role, str] = {
    "chat": "`desk ask` cannot run",
    "embedding": "search is by keyword only",
    "reranking": "results are not reranked",
}


def check_gpu(desk: Desk) -> Iterator[Finding]:
    gpu, backend = find_gpu(), installed_backend()
    try:
        memory = gpu_memory()
    except (ImportError, OSError, RuntimeError) as error:
        yield Finding("llama.cpp", "fail", f"It does not load: {error}. {_rebuild(gpu)}")
        return
    yield Finding("llama.cpp", "ok", f"built for {backend}")
    name = gpu.name if gpu else "A GPU"
    if memory and desk.settings.gpu_layers == 0:
        yield Finding("GPU", "warn", f"{name} is unused, because gpu_layers is 0. Unset it.")
    elif memory:
        room = f"{memory.free / 1e9:.1f} of {memory.total / 1e9:.1f} GB free"
        yield Finding("GPU", "ok", f"{name} is in use, with {room}")
    elif gpu and backend == "CPU":
        yield Finding("GPU", "warn", f"{name} is present but unused. {_rebuild(gpu)}")
    elif backend != "CPU":
        advice = "Check the driver, and variables that hide devices (CUDA_VISIBLE_DEVICES)."
        problem = f"{name} is unused: llama.cpp finds no {backend} device."
        yield Finding("GPU", "warn", f"{problem} {advice}")
    else:
        yield Finding("GPU", "ok", "none found; models run on the CPU")


def _rebuild(gpu: Gpu | None) -> str:
    first = f"Install {gpu.missing_tool}, then run" if gpu and gpu.missing_tool else "Run"
    flags = f"CMAKE_ARGS=-DGGML_{gpu.backend}=ON " if gpu else ""
    reinstall = "pip install --force-reinstall --no-cache-dir --no-deps"
    pinned = f"llama-cpp-python=={version('llama-cpp-python')}"
    return f"{first} `./just setup` in a checkout, or else `{flags}{reinstall} {pinned}`."


def check_models(desk: Desk) -> Iterator[Finding]:
    store, settings = Store(), desk.settings
    names = (settings.model, settings.embedding_model, settings.reranking_model)
    for role, name in zip(_WITHOUT, names, strict=True):
        yield _choice(store, role, name)
    for entry in catalog().values():
        if model := store.installed(entry):
            yield _integrity(model)


def _choice(store: Store, role: Role, name: str) -> Finding:
    try:
        model = store.find(role, name)
    except DeskError as error:
        return Finding(role, "fail", error.message)
    if model is None:
        return Finding(role, "warn", f"No model, so {_WITHOUT[role]}. Run `desk models pull`.")
    return Finding(role, "ok", model.entry.name if model.entry.repository else str(model.path))


def _integrity(model: Installed) -> Finding:
    name = model.entry.name
    if sha256_of(model.path) == model.sha256:
        return Finding(name, "ok", f"SHA-256 matches ({model.sha256[:12]})")
    advice = f"Run `desk models pull {name}`, or install the bundle again."
    return Finding(name, "fail", f"{model.path} has changed since it was installed. {advice}")
