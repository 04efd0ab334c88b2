"""`desk add`, `sync`, `rm` and `ls`: what is in the library."""

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from desk.cli.options import home_option, json_option, key_values, open_desk
from desk.cli.output import note, short_path, show, show_json
from desk.journal.wording import counted

if TYPE_CHECKING:
    from desk.library.intake import Password
    from desk.library.listing import Listed
    from desk.library.reports import Remark, Report

_SHOWN_REMARKS = 20

_embed_option = click.option(
    "--no-embed", is_flag=True, help="Stop once the text is in; `desk sync` embeds it later."
)


@click.command("add")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--collection", default="docs", show_default=True, help="Where the records go.")
@click.option(
    "--set",
    "fields",
    multiple=True,
    callback=key_values,
    metavar="KEY=VALUE",
    help="A field for every record; it wins over the file's own. Repeat a key to make a list.",
)
@_embed_option
@home_option
@json_option
def add_command(
    paths: tuple[str, ...], collection: str, fields: dict[str, Any], no_embed: bool, as_json: bool
) -> None:
    """Read files and folders into the library.

    A protected file takes its password from DESK_PASSWORD, or asks for it on a terminal.
    """
    report = open_desk().add(
        paths, collection=collection, fields=fields, embed=not no_embed, password=_password()
    )
    _show_report(report, as_json)


@click.command("sync")
@_embed_option
@home_option
@json_option
def sync_command(no_embed: bool, as_json: bool) -> None:
    """Follow edits, moves and deletions on disk."""
    _show_report(open_desk().sync(embed=not no_embed, password=_password()), as_json)


@click.command("rm")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--purge", is_flag=True, help="Also erase their text from past runs.")
@home_option
@json_option
def rm_command(paths: tuple[str, ...], purge: bool, as_json: bool) -> None:
    """Take files and folders out of the library. They stay on disk."""
    removal = open_desk().rm(paths, purge=purge)
    if as_json:
        show_json(removal)
        return
    show(f"Removed {counted(len(removal.removed), 'file')}, {counted(removal.records, 'record')}.")
    if runs := ", ".join(removal.quoted_by):
        still = f"Past runs still quote this text: {runs}. Run this again with --purge to erase it."
        show(f"Erased its text from past runs: {runs}." if purge else still)


@click.command("ls")
@home_option
@json_option
def ls_command(as_json: bool) -> None:
    """List sources, their fields, and what was skipped."""
    listing = open_desk().ls()
    if as_json:
        show_json(listing)
        return
    lines = [_described(source) for source in listing.sources]
    lines += _remarks("skipped", listing.skipped) + _remarks("note", listing.notes)
    if not lines:
        show("The library is empty. Fill it with desk add PATH.")
        return
    total = f"{counted(len(listing.sources), 'source')}, {counted(listing.records, 'record')}"
    show("\n".join([*lines, f"{total}, {_share(listing.embedded, listing.records)} embedded."]))


def _password() -> "Password":
    def ask(path: str) -> str:
        note(f"{short_path(path)} is protected.")
        return str(click.prompt("Password (none skips it)", "", True, show_default=False, err=True))

    return os.environ.get("DESK_PASSWORD") or (ask if sys.stdin and sys.stdin.isatty() else None)


def _show_report(report: "Report", as_json: bool) -> None:
    if as_json:
        show_json(report)
        return
    for lines in (_remarks("skipped", report.skipped), _remarks("note", report.notes)):
        for line in lines[:_SHOWN_REMARKS]:
            show(line)
        if len(lines) > _SHOWN_REMARKS:
            show(f"... and {len(lines) - _SHOWN_REMARKS:,} more: see desk ls.")
    others = {
        "updated": report.updated,
        "unchanged": report.unchanged,
        "removed": report.removed,
        "skipped": len(report.skipped),
    }
    counts = "".join(f", {count:,} {what}" for what, count in others.items() if count)
    show(f"Added {counted(report.added - report.updated, 'file')}{counts}.")


def _described(source: "Listed") -> str:
    facts = [
        source.collection,
        source.kind,
        counted(source.records, "record"),
        f"{_share(source.embedded, source.records)} embedded",
        *(f"{key}={value}" for key, value in source.fields.items()),
    ]
    columns = f"\n    fields: {', '.join(source.columns)}" if source.columns else ""
    return f"{_name(source.source)}  ({', '.join(facts)}){columns}"


def _remarks(label: str, remarks: "list[Remark]") -> list[str]:
    return [f"{label}: {_name(remark.source)}: {remark.reason}" for remark in remarks]


def _name(source: str) -> str:
    return short_path(source).replace("\n", "\\n")


def _share(part: int, whole: int) -> str:
    return f"{100 * part // max(whole, 1)}%"
