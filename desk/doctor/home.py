"""Checks one home: its databases, its policy and its indexes."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from desk.api import Desk
from desk.database import BUSY_SECONDS, storage_error
from desk.doctor.finding import Finding
from desk.gateway.policy_file import read_policy
from desk.retrieval.folders import index_folders
from desk.retrieval.lowering import values_of
from desk.retrieval.store import Store


def check_storage(desk: Desk) -> Iterator[Finding]:
    home = desk.home
    if os.name == "posix" and home.path.stat().st_mode & 0o077:
        problem = f"Other users can enter {home.path}, whatever the policy says."
        yield Finding("home", "fail", f"{problem} Set its mode to 700 with chmod.")
    else:
        yield Finding("home", "ok", str(home.path))
    yield from (_database(path) for path in (home.library, home.journal) if path.exists())


def _database(path: Path) -> Finding:
    try:
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection:
            (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.Error as error:
        return Finding(path.name, "fail", storage_error(error, path).message)
    if verdict != "ok":
        return Finding(path.name, "fail", f"{path} is damaged. Restore it from a backup.")
    return Finding(path.name, "ok", "intact")


def check_policy(desk: Desk) -> Iterator[Finding]:
    file = desk.home.policies
    if not os.path.lexists(file):
        desk.gateway.open(request="desk doctor")  # Refuses if the home has lost its policy.
        yield Finding(file.name, "ok", "none, so this is a single user's home")
        return
    policy = read_policy(file)
    yield Finding(file.name, "ok", f"valid; rules: {len(policy.rules)}")
    for field in policy.fields:
        if not desk.library.db.execute(*values_of(field)).fetchone():
            problem = "No record has this field, so the rules that filter on it show nothing."
            advice = f"Check its spelling, or use `desk add --set {field}=VALUE`."
            yield Finding(field, "warn", f"{problem} {advice}")


def check_indexes(desk: Desk) -> Iterator[Finding]:
    listing = desk.ls()
    if not listing.records:
        yield Finding("records", "warn", "The library is empty. Run `desk add PATH`.")
        return
    counts = f"{listing.embedded:,} of {listing.records:,} records are embedded"
    if listing.embedded == listing.records:
        yield Finding("vectors", "ok", counts)
    else:
        yield Finding("vectors", "warn", f"{counts}; the rest match by keyword. Run `desk sync`.")
    yield _index_folders(desk)


def _index_folders(desk: Desk) -> Finding:
    library = Store(desk.library.db.conn).library
    folders, broken = index_folders(desk.home.indexes, library), 0
    for folder in folders:
        with folder.lock:
            broken += folder.sealed_at() is None
    if broken:
        detail = f"{broken} of {len(folders)} damaged or unfinished; the next query rebuilds each."
        return Finding("search indexes", "warn", detail)
    detail = f"{len(folders)} intact" if folders else "none yet; the first query builds them"
    return Finding("search indexes", "ok", detail)
