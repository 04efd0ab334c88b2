"""`desk doctor`."""

import sys

import click

from desk.cli.options import home_option, json_option, open_desk
from desk.cli.output import show, show_json

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@click.command("doctor")
@click.option(
    "--profile", is_flag=True, help="Only describe this machine, for `desk bundle --for`."
)
@home_option
@json_option
def doctor_command(profile: bool, as_json: bool) -> None:
    """Check the sandbox, the GPU, the models, the policy and the indexes.

    Exits with 1 if a check fails. A warning means that desk works, but not at its best.
    """
    if profile:
        from desk.bundle.profile import this_machine

        show_json(this_machine())
        return
    from desk.doctor import examine

    checks: list[dict[str, str]] = []
    for area, finding in examine(open_desk()):
        if not as_json:
            if not checks or checks[-1]["area"] != area:
                show(area, bold=True)
            show(f"  {finding.status:4}", nl=False, fg=_COLOURS[finding.status])
            show(f"  {finding.name:26} {finding.detail}")
        checks.append({"area": area, **vars(finding)})
    healthy = all(check["status"] != "fail" for check in checks)
    if as_json:
        show_json({"ok": healthy, "checks": checks})
    sys.exit(0 if healthy else 1)
