"""`desk token` and `desk audit`."""

from typing import Any

import click

from desk.cli.options import home_option, json_option, key_values, open_desk
from desk.cli.output import show, show_json


@click.command("token")
@click.option(
    "--claim",
    "claims",
    multiple=True,
    required=True,
    callback=key_values,
    metavar="KEY=VALUE",
    help="A claim of the token. Repeat a key to make a list.",
)
@click.option(
    "--seconds",
    type=click.IntRange(min=1, max=2**31),
    default=3_600,
    show_default=True,
    help="How long the token lasts.",
)
@home_option
@json_option
def token_command(claims: dict[str, Any], seconds: int, as_json: bool) -> None:
    """Print a signed token (a JWT) for the claims given."""
    token = open_desk().token(claims, seconds=seconds)
    if as_json:
        show_json({"token": token})
    else:
        show(token)


@click.command("audit")
@click.option("--run", help="Only this run's requests.")
@click.option("--subject", help="Only this `sub` claim, or `owner`.")
@click.option("--tenant", "tenant_id", help="Only this tenant.")
@click.option("--operation", help="Only this operation, such as QUERY or GREP.")
@click.option("--collection", help="Only this collection.")
@click.option(
    "--status", type=click.Choice(["allowed", "denied", "failed"]), help="Only this outcome."
)
@click.option("--since", metavar="TIME", help="Only from this ISO date or time on (UTC).")
@click.option("--limit", type=click.IntRange(min=1, max=2**31), help="Only the latest so many.")
@home_option
@json_option
def audit_command(as_json: bool, **filters: Any) -> None:
    """Print the audit log as JSON Lines, oldest request first."""
    rows = open_desk().audit(**filters)
    if as_json:
        show_json({"rows": list(rows)})
    else:
        for row in rows:
            show_json(row)
