"""Writes runs to the journal as they happen, and reads them back."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from desk.database import LISTED, open_database, transaction
from desk.errors import DeskError
from desk.journal.records import Call, RunRecord, Step
from desk.journal.schema import MIGRATIONS

_JSON_COLUMNS = {
    "runs": {
        *("citations", "computed", "claims", "narrowing"),
        *("settings", "versions", "model", "sandbox"),
    },
    "steps": {"prompt", "restore"},
    "calls": {"arguments", "result"},
}

# Rows that do not name their source (FACET, WITH PAYLOAD, LOOKUP) may be from any that was visible.
_MAY_QUOTE = """
    WITH RECURSIVE wanted AS (SELECT value FROM json_each(?)),
    readers AS (
        SELECT run FROM sources_read WHERE source IN wanted
        UNION
        SELECT runs.id FROM calls JOIN steps ON steps.id = step JOIN runs ON runs.id = run
        WHERE name = 'qql' AND EXISTS (
            SELECT 1 FROM json_each(result, '$.rows')
            WHERE json_extract(value, '$.payload.source') IS NULL
            OR json_extract(value, '$.payload.lookup.source') IN wanted
        ) AND EXISTS (
            SELECT 1 FROM texts, json_each(content)
            WHERE texts.digest = fingerprint AND key IN wanted
        )
    ),
    holders (id) AS (
        SELECT id FROM runs
        WHERE id IN readers OR chat IN (SELECT chat FROM runs WHERE id IN readers)
        UNION
        SELECT runs.id FROM holders JOIN runs
        ON kind = 'replay' AND question = 'replay ' || holders.id
    )
    SELECT id FROM runs WHERE id IN holders AND NOT purged ORDER BY rowid"""


def digest_of(value: Any) -> str:
    """The SHA-256 of a text, or of anything else as JSON."""
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


class Journal:
    """journal.db. Every write is committed before the method returns."""

    def __init__(self, path: Path) -> None:
        self.db = open_database(path, MIGRATIONS)
        self._close_abandoned_runs()

    def close(self) -> None:
        self.db.close()

    def keep_text(self, content: str) -> str:
        """Stores a text that many runs share, once, and gives its digest."""
        digest = digest_of(content)
        self.db.conn.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", (digest, content))
        return digest

    def text(self, digest: str | None) -> str | None:
        found = self._rows("texts", "digest = ?", digest)
        return found[0]["content"] if found else None

    def save_run(self, run: RunRecord) -> None:
        self._save("runs", vars(run))

    def save_step(self, run: str, step: Step) -> None:
        columns = {name: value for name, value in vars(step).items() if name != "calls"}
        step.id = self._save("steps", columns | {"run": run})

    def save_call(self, run: str, step: Step, call: Call, sources: Iterable[str]) -> None:
        with transaction(self.db):
            self._save("calls", vars(call) | {"step": step.id})
            self.db.conn.executemany(
                "INSERT OR IGNORE INTO sources_read VALUES (?, ?)",
                [(source, run) for source in sources],
            )

    def run(self, name: str) -> RunRecord:
        """The run with this id, or with an id that starts so; `last` is the latest."""
        if name == "last":
            found = self.runs("1 ORDER BY rowid DESC LIMIT 1")
        else:
            found = self.runs("instr(id, ?) = 1 LIMIT 2", name)
        if len(found) != 1:
            problem = "More than one run starts with" if found else "There is no run"
            raise DeskError("unknown_run", f"{problem} {name!r}. `desk log` lists them.")
        return found[0]

    def runs(self, where: str, *values: object) -> list[RunRecord]:
        return [RunRecord(**row) for row in self._rows("runs", where, *values)]

    def steps(self, run: str) -> list[Step]:
        steps = {}
        with transaction(self.db, write=False):
            for row in self._rows("steps", "run = ? ORDER BY id", run):
                del row["run"]
                steps[row["id"]] = Step(**row)
            of_run = "step IN (SELECT id FROM steps WHERE run = ?) ORDER BY id"
            for row in self._rows("calls", of_run, run):
                del row["id"]
                steps[row.pop("step")].calls.append(Call(**row))
        return list(steps.values())

    def runs_that_read(self, sources: Sequence[str]) -> list[str]:
        """Runs that may hold text of these sources: their readers, and their chats and replays."""
        return [run for (run,) in self.db.conn.execute(_MAY_QUOTE, (json.dumps(list(sources)),))]

    def purge(self, runs: Sequence[str]) -> None:
        """Erases all that these runs read and wrote. Their questions and costs stay."""
        chosen = f"IN {LISTED}"
        statements = [
            f"DELETE FROM calls WHERE step IN (SELECT id FROM steps WHERE run {chosen})",
            f"DELETE FROM steps WHERE run {chosen}",
            f"UPDATE audit SET query = '', rewritten = NULL, error = NULL WHERE run {chosen}",
            "UPDATE runs SET purged = 1, answer = NULL, first_answer = NULL, reason = NULL,"
            f" citations = '[]', computed = NULL WHERE id {chosen}",
        ]
        with transaction(self.db):
            for statement in statements:
                self.db.conn.execute(statement, (json.dumps(list(runs)),))
        # Earlier versions of a row linger in free pages and in the write-ahead log.
        self.db.conn.execute("VACUUM")
        self.db.conn.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _close_abandoned_runs(self) -> None:
        for run in self.runs("status = 'running'"):
            import psutil

            if not psutil.pid_exists(run.process):
                self.db.conn.execute(
                    "UPDATE runs SET status = 'interrupted', reason = 'The process was killed.'"
                    " WHERE id = ? AND status = 'running'",
                    (run.id,),
                )

    def _save(self, table: str, row: dict[str, Any]) -> int:
        values = [_stored(value, name in _JSON_COLUMNS[table]) for name, value in row.items()]
        updates = ", ".join(f"{name} = excluded.{name}" for name in row)
        statement = (
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            f" ON CONFLICT (id) DO UPDATE SET {updates} RETURNING rowid"
        )
        return int(self.db.conn.execute(statement, values).fetchall()[0][0])

    def _rows(self, table: str, where: str, *values: object) -> list[dict[str, Any]]:
        rows = list(self.db.query(f"SELECT * FROM {table} WHERE {where}", values))
        for row in rows:
            for name in _JSON_COLUMNS.get(table, ()):
                row[name] = row[name] and json.loads(row[name])
        return rows


def _stored(value: Any, as_json: bool) -> Any:
    if as_json and value is not None:
        value = json.dumps(value, ensure_ascii=False, default=str)
    # SQLite refuses a lone surrogate, which code in the sandbox is free to print.
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
