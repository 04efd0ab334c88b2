"""The journal's tables. Migrations are appended, never edited; docs/journal.md describes them."""

MIGRATIONS = [
    """
    CREATE TABLE texts (digest TEXT PRIMARY KEY, content TEXT NOT NULL);
    CREATE TABLE runs (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        chat TEXT,
        started TEXT NOT NULL,
        process INTEGER NOT NULL,
        question TEXT NOT NULL,
        strategy TEXT,
        status TEXT NOT NULL DEFAULT 'running',
        answer TEXT,
        first_answer TEXT,
        reason TEXT,
        citations TEXT NOT NULL DEFAULT '[]',
        computed TEXT,
        turns INTEGER NOT NULL DEFAULT 0,
        sub_calls INTEGER NOT NULL DEFAULT 0,
        tokens_read INTEGER NOT NULL DEFAULT 0,
        tokens_written INTEGER NOT NULL DEFAULT 0,
        seconds REAL,
        identity TEXT NOT NULL,
        claims TEXT,
        narrowing TEXT NOT NULL,
        settings TEXT NOT NULL,
        versions TEXT NOT NULL,
        model TEXT,
        sandbox TEXT,
        prompts TEXT REFERENCES texts (digest),
        policy TEXT REFERENCES texts (digest),
        fingerprint TEXT REFERENCES texts (digest),
        purged INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX runs_by_chat ON runs (chat) WHERE chat IS NOT NULL;
    CREATE INDEX runs_under_way ON runs (process) WHERE status = 'running';
    CREATE TABLE steps (
        id INTEGER PRIMARY KEY,
        run TEXT NOT NULL REFERENCES runs (id),
        turn INTEGER NOT NULL,
        kind TEXT NOT NULL,
        at REAL NOT NULL,
        seconds REAL,
        prompt TEXT,
        reasoning TEXT,
        reply TEXT,
        code TEXT,
        output TEXT,
        error TEXT,
        final TEXT,
        restore TEXT,
        tokens_read INTEGER NOT NULL DEFAULT 0,
        tokens_evaluated INTEGER NOT NULL DEFAULT 0,
        tokens_written INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX steps_by_run ON steps (run);
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY,
        step INTEGER NOT NULL REFERENCES steps (id),
        name TEXT NOT NULL,
        arguments TEXT NOT NULL,
        result TEXT,
        digest TEXT,
        error TEXT,
        seconds REAL NOT NULL
    );
    CREATE INDEX calls_by_step ON calls (step);
    CREATE TABLE sources_read (
        source TEXT NOT NULL,
        run TEXT NOT NULL REFERENCES runs (id),
        PRIMARY KEY (source, run)
    ) WITHOUT ROWID;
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
