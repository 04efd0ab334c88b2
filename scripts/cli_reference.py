"""Writes docs/cli.md from what `desk --help` and each command's `--help` print."""

from collections.abc import Iterator
from pathlib import Path

import click

from desk.cli import cli

PAGE = Path(__file__).resolve().parent.parent / "docs" / "cli.md"
WIDTH = 96

OPENING = """\
# Commands

`python scripts/cli_reference.py` generates this page from `--help`.

Results go to standard output, and progress to standard error. The exit status is 0 for success
(NOT FOUND included), 1 for a failure, a refusal or a spent budget, and 2 for a usage error. With
`--json`, standard output is one object; a failure is
`{"error": {"code": "...", "message": "..."}}`. Output has no colour in a pipe, or when
`NO_COLOR` is set.

For completion of commands and options, add your shell's line to its start-up file:

```sh
eval "$(_DESK_COMPLETE=bash_source desk)"    # ~/.bashrc
eval "$(_DESK_COMPLETE=zsh_source desk)"     # ~/.zshrc, after compinit
_DESK_COMPLETE=fish_source desk | source     # ~/.config/fish/config.fish
```
"""


def sections(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    settings = command.context_settings | {"terminal_width": WIDTH, "max_content_width": WIDTH}
    context = click.Context(command, parent, name, **settings)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            found = command.get_command(context, child)
            if found and not found.hidden:
                yield from sections(found, child, context)


def reference() -> str:
    return "\n".join([OPENING, *sections(cli, "desk", None)])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
