"""`desk models`: fetch, list and choose models."""

from typing import TYPE_CHECKING, Any

import click

from desk.cli.options import home_option, json_option
from desk.cli.output import ProgressBars, note, show, show_json

if TYPE_CHECKING:
    from desk.inference.catalog import Entry, Role
    from desk.inference.store import Store


@click.group("models")
def models_command() -> None:
    """Fetch, list and choose models. All homes share them, in DESK_MODELS."""


@models_command.command("pull")
@click.argument("name", required=False)
@home_option
@json_option
def pull_command(name: str | None, as_json: bool) -> None:
    """Download NAME, or the best models for this machine."""
    from desk.inference.catalog import entry_named
    from desk.inference.pull import pull, pull_defaults
    from desk.inference.store import Store

    store = Store()
    with ProgressBars() as bars:
        models = [pull(store, entry_named(name), bars)] if name else pull_defaults(store, bars)
    rows = [_describe(store, model.entry) for model in models]
    _print(rows, as_json)
    if not rows[0]["in_use"]:
        note(f"To make it the default, run `desk models use {rows[0]['name']}`.")


@models_command.command("list")
@home_option
@json_option
def list_command(as_json: bool) -> None:
    """Show the catalog, what is installed and what is in use."""
    from desk.inference.catalog import ROLES, catalog
    from desk.inference.store import Store

    store = Store()
    in_use = [model.entry for role in ROLES if (model := store.in_use(role))]
    entries = dict.fromkeys([*catalog().values(), *in_use])
    _print([_describe(store, entry) for entry in entries], as_json)


@models_command.command("use")
@click.argument("name", metavar="NAME_OR_GGUF")
@click.option(
    "--role",
    type=click.Choice(["chat", "embedding", "reranking"]),
    help="What a GGUF file is for. Default: chat.",
)
@home_option
@json_option
def use_command(name: str, role: "Role | None", as_json: bool) -> None:
    """Make an installed model, or a GGUF file, the default for its role."""
    from desk.inference.catalog import entry_named
    from desk.inference.store import Store, is_file_name

    store = Store()
    model = store.named(role or ("chat" if is_file_name(name) else entry_named(name).role), name)
    store.choose(model)
    _print([_describe(store, model.entry)], as_json)


def _describe(store: "Store", entry: "Entry") -> dict[str, Any]:
    current = store.in_use(entry.role)
    in_use = current is not None and current.entry == entry
    model = current if in_use else store.installed(entry)
    return {
        "name": entry.name,
        "role": entry.role,
        "repository": entry.repository,
        "licence": entry.licence,
        "gigabytes": entry.gigabytes,
        "installed": model is not None,
        "in_use": in_use,
        "path": model and str(model.path),
        "revision": model and model.revision,
        "sha256": model and model.sha256,
    }


def _print(rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        show_json({"models": rows})
        return
    width = max(len(row["name"]) for row in rows)
    for row in rows:
        state = "in use" if row["in_use"] else "installed" if row["installed"] else ""
        size, origin = f"{row['gigabytes']:5.2f} GB", row["repository"] or row["path"]
        show(f"{row['name']:{width}}  {row['role']:9}  {size}  {state:9}  {origin}")
