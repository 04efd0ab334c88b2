"""Options that several commands share, and the Desk that they open."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from desk.api import Desk

Command = TypeVar("Command", bound=Callable[..., Any])


def _remember_home(ctx: click.Context, _: click.Parameter, home: str | None) -> None:
    if home:
        ctx.meta["home"] = home


home_option = click.option(
    "--home",
    type=click.Path(file_okay=False),
    expose_value=False,
    callback=_remember_home,
    help="The library's folder. Default: DESK_HOME, else your user data folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def combined(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator, listed in the order given."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


identity_options = combined(
    click.option("--token", envvar="DESK_TOKEN", help="A JWT to act under. Default: DESK_TOKEN."),
    click.option("--as-owner", is_flag=True, help="See everything, whatever the policy says."),
)
narrowing_options = combined(
    click.option(
        "--in",
        "within",
        multiple=True,
        metavar="PATH_OR_GLOB",
        help="See only these files or folders. Repeatable.",
    ),
    click.option("--collection", help="See only this collection."),
    click.option("--where", metavar="FILTER", help="See only records that match this QQL filter."),
)
model_options = combined(
    click.option("--model", metavar="NAME_OR_GGUF", help="A catalog name, or a GGUF file."),
    click.option("--seed", type=click.IntRange(min=0), help="Seeds sampling and the sandbox."),
)


def open_desk(**settings: Any) -> "Desk":
    """The Desk of this command, with progress on standard error; closed when the command ends."""
    from desk.api import Desk
    from desk.cli.output import ProgressBars

    ctx = click.get_current_context()
    bars = ctx.with_resource(ProgressBars())
    return ctx.with_resource(Desk(ctx.meta.get("home"), progress=bars, **settings))


def key_values(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    """The callback of a KEY=VALUE option. A repeated key makes a list."""
    values: dict[str, list[str]] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE.")
        values.setdefault(key, []).append(value)
    return {key: given if len(given) > 1 else given[0] for key, given in values.items()}
