"""The `desk` command. Each command's module is imported only when it is needed."""

import importlib
import sqlite3
import sys
from typing import Any

import click

from desk.cli.options import home_option
from desk.cli.output import fail
from desk.errors import DeskError

_MODULES = {
    "add": "library",
    "sync": "library",
    "rm": "library",
    "ls": "library",
    "ask": "ask",
    "chat": "ask",
    "map": "map",
    "query": "query",
    "exec": "execute",
    "token": "policy",
    "audit": "policy",
    "log": "runs",
    "replay": "runs",
    "eval": "evaluate",
    "models": "models",
    "doctor": "doctor",
    "bundle": "bundle",
    "mcp": "mcp",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"desk.cli.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except DeskError as error:
            fail(error, wants_json)
        except click.UsageError as error:
            if not wants_json:
                raise
            fail(DeskError("usage", error.format_message()), wants_json, status=2)
        except sqlite3.Error as error:
            from desk.database import storage_error
            from desk.home import Home

            fail(storage_error(error, Home.open(ctx.meta.get("home")).path), wants_json)
        except BrokenPipeError:
            raise
        except OSError as error:
            fail(DeskError("system", str(error)), wants_json)
        except KeyboardInterrupt:
            fail(DeskError("interrupted", "Interrupted."), wants_json)


@click.group("desk", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="desk-rlm", prog_name="desk")
@home_option
def cli() -> None:
    """Ask questions of your own documents, offline, and check the answers."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A terminal that cannot show a character gets its escape, not a traceback.
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    cli()
