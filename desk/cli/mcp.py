"""`desk mcp`."""

import importlib.util
from typing import Any

import click

from desk.cli.options import (
    home_option,
    identity_options,
    model_options,
    narrowing_options,
    open_desk,
)
from desk.errors import DeskError


@click.command("mcp")
@model_options
@narrowing_options
@identity_options
@home_option
def mcp_command(model: str | None, seed: int | None, **caller: Any) -> None:
    """Serve ask, query and exec to other agents, over MCP.

    The server speaks on standard input and output. It only reads, always as the identity that it
    was started with, and every request is audited.
    """
    if importlib.util.find_spec("mcp") is None:
        message = "The MCP SDK is not installed. Install desk with its extra: desk-rlm[mcp]."
        raise DeskError("missing_extra", message)
    desk = open_desk(model=model, seed=seed)
    # A server that would refuse every request had better not start.
    desk.gateway.open(read_only=True, **caller)

    from desk.cli.mcp_server import build_server

    build_server(desk, caller).run()
