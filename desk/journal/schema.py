"""The journal's tables. Migrations are appended, never edited; docs/journal.md describes them."""

MIGRATIONS = [
    """
    CREATE TABLE audit (
        id INTEGER PRIMARY KEY,
        ts TEXT NOT NULL,
        run TEXT,
        subject TEXT,
        email TEXT,
        tenant_id TEXT,
        roles TEXT NOT NULL,
        operation TEXT,
        collection TEXT,
        query TEXT NOT NULL,
        rewritten TEXT,
        filters_injected TEXT NOT NULL,
        limit_capped INTEGER,
        allowed INTEGER NOT NULL,
        denied INTEGER NOT NULL,
        latency_ms REAL NOT NULL,
        status TEXT NOT NULL,
        error TEXT
    );
    CREATE INDEX audit_by_run ON audit (run) WHERE run IS NOT NULL
    """
]
