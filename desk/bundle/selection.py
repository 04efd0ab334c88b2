"""Which models go into a bundle: one for each role."""

from collections.abc import Sequence

from desk.bundle.profile import Profile
from desk.errors import DeskError
from desk.inference.catalog import ROLES, Machine, entry_named
from desk.inference.pull import pull, pull_best
from desk.inference.store import Installed, Store, is_file_name
from desk.progress import Progress


def select_models(
    store: Store, names: Sequence[str], far: Profile | None, progress: Progress
) -> list[Installed]:
    """The named models; for other roles the best for `far`, or without it, those in use here."""
    named = [_named(store, name, progress) for name in names]
    chosen = []
    for role in ROLES:
        models = [model for model in named if model.entry.role == role]
        if len(models) > 1:
            both = " and ".join(model.entry.name for model in models)
            raise DeskError("cannot_bundle", f"{both} are each a {role} model. Name one of them.")
        if models:
            chosen += models
        elif far:
            machine = Machine(far.gigabytes, far.cores, far.gpu_gigabytes)
            chosen.append(pull_best(store, role, machine, progress))
        elif in_use := store.find(role):
            chosen.append(in_use)
        elif role == "chat":
            message = (
                "No chat model is installed. Run `desk models pull`, or name one with --model."
            )
            raise DeskError("no_model", message)
    return chosen


def _named(store: Store, name: str, progress: Progress) -> Installed:
    if is_file_name(name):
        return store.named("chat", name)
    return pull(store, entry_named(name), progress)
