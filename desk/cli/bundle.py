"""`desk bundle`: one archive that installs desk on a machine with no network."""

from pathlib import Path

import click

from desk.cli.files import output_file
from desk.cli.options import home_option, json_option
from desk.cli.output import ProgressBars, note, show, show_json


@click.command("bundle")
@click.argument("output", type=output_file, required=False)
@click.option(
    "--for",
    "profile",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="PROFILE",
    help="The far machine, as `desk doctor --profile` describes it. Default: one like this.",
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME_OR_GGUF",
    help="Carry this model for its role. Repeatable.",
)
@click.option("--cpu", is_flag=True, help="Leave the far machine's GPU unused.")
@click.option("--no-extras", is_flag=True, help="Leave out the optional packages installed here.")
@click.option(
    "--profiler",
    is_flag=True,
    help="Write only a small program that prints the profile of a machine without desk.",
)
@home_option
@json_option
def bundle_command(
    output: Path | None,
    profile: Path | None,
    models: tuple[str, ...],
    cpu: bool,
    no_extras: bool,
    profiler: bool,
    as_json: bool,
) -> None:
    """Pack desk, its wheels and its models for a machine with no network.

    OUTPUT is desk-bundle.tar unless given, or with --profiler, desk-profiler.pyz.
    """
    if output and output.exists() and not output.is_file():
        raise click.BadParameter(f"{output} is not an ordinary file.", param_hint="OUTPUT")
    if profiler:
        _write_profiler(output or Path("desk-profiler.pyz"), as_json)
        return

    from desk.bundle.archive import FOLDER, make_bundle
    from desk.bundle.profile import read_profile

    far = read_profile(profile) if profile else None
    output = output or Path(f"{FOLDER}.tar")
    with ProgressBars() as bars:
        bundle = make_bundle(
            output, far, models=models, cpu_only=cpu, extras=not no_extras, progress=bars
        )
    if as_json:
        show_json(bundle)
        return
    show(
        f"{output}: {bundle.bytes / 1e9:.2f} GB, {bundle.wheels} wheels, {', '.join(bundle.models)}"
    )
    show(f"SHA-256 {bundle.sha256}")
    note(f"On the far machine: tar -xf {output.name} && python3 {FOLDER}/install.py")


def _write_profiler(output: Path, as_json: bool) -> None:
    from desk.bundle.profiler import write_profiler

    write_profiler(output)
    if as_json:
        show_json({"path": str(output)})
        return
    show(str(output))
    note(f"On the far machine: python3 {output.name} > profile.json")
