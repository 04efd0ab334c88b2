"""library.db: the record of everything desk has read. The indexes are derived from it.

A *root* is a path given to `desk add`. Each *file* under it yields *sources*: one document, log or
table, or one table for each sheet of a workbook. A source is a sequence of *records*. What QQL
writes goes into one source for each collection, `qql:<collection>`, which has no file.

**Order.** Within a source, `ORDER BY number` is document order, and joining the texts with
`SEPARATORS[kind]` gives the document. Numbers depend on what else was added, so they are never
shown and never break a tie between sources: callers see `id`.

**Catching up.** `state.change` only grows, and gives every record, vector and removal its number.
Records never change: an edit is a removal and a new record. An index that is complete up to N
reads, in one snapshot, `state.change` and the `removals`, `records` and `vectors` numbered above
N. It starts afresh when `state.library` is not the one that it was built from.

**Filters.** `fields` has a row for each value in `records.fields` (see desk.library.payloads):
nested objects under dotted keys, each item of a list under the list's key, nothing for an empty
list. `text`, `source` and `place` are not there: they are `records.text`, `sources.path` and
`records.place`. Dates read from files are ISO text that sorts: `2024-03-01`, or
`2024-03-01T09:30:00[.ffffff]`, in UTC and ending in `Z` if the file gave a zone.
"""

SEPARATORS = {"prose": "", "table": "\n", "log": "\n"}

MIGRATIONS = [
    """
    CREATE TABLE state (
        library TEXT NOT NULL,
        change INTEGER NOT NULL,
        partition_fields TEXT NOT NULL  -- JSON list: the fields that the policy filters on
    );
    INSERT INTO state VALUES (lower(hex(randomblob(16))), 0, '[]');

    CREATE TABLE collections (name TEXT PRIMARY KEY) WITHOUT ROWID;

    CREATE TABLE roots (
        collection TEXT NOT NULL REFERENCES collections,
        path TEXT NOT NULL,
        kind TEXT NOT NULL,             -- file, folder, excluded (by `desk rm`), or restored
        fields TEXT NOT NULL,           -- JSON object, from --set
        inode TEXT NOT NULL,            -- tells a bare mount point from an emptied folder
        PRIMARY KEY (collection, path)
    ) WITHOUT ROWID;

    CREATE TABLE files (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        collection TEXT NOT NULL REFERENCES collections,
        path TEXT NOT NULL,
        fields TEXT NOT NULL,           -- JSON object, from the roots above it
        device TEXT NOT NULL,
        stamp TEXT NOT NULL,            -- size and times on disk; empty to try the file again
        digest TEXT NOT NULL,           -- of its bytes
        skipped TEXT,                   -- why it could not be read
        notes TEXT NOT NULL,            -- JSON list: what could be read only in part
        UNIQUE (path, collection)
    );

    CREATE TABLE sources (
        number INTEGER PRIMARY KEY,
        collection TEXT NOT NULL REFERENCES collections,
        file INTEGER REFERENCES files,  -- NULL for what QQL wrote
        path TEXT NOT NULL,             -- the `source` of its payloads
        name TEXT NOT NULL,             -- the path, or path#sheet for one of several tables
        kind TEXT NOT NULL,             -- prose, table or log
        language TEXT NOT NULL,         -- the commonest among its records
        columns TEXT NOT NULL,          -- JSON object: payload key -> the file's name for it
        records INTEGER NOT NULL,
        characters INTEGER NOT NULL     -- of its records, without separators
    );
    CREATE INDEX sources_by_name ON sources (name, collection);
    CREATE INDEX sources_by_path ON sources (path);
    CREATE INDEX sources_by_file ON sources (file);

    -- Sources that have left, so that `desk rm --purge` can still find the runs that quote them.
    CREATE TABLE former_sources (path TEXT, name TEXT, PRIMARY KEY (path, name)) WITHOUT ROWID;

    -- A table as its file spelled it, from which it is typed again when the policy changes.
    CREATE TABLE untyped_tables (
        source INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
        content BLOB NOT NULL           -- zlib-compressed JSON
    );

    CREATE TABLE records (
        number INTEGER PRIMARY KEY,
        collection TEXT NOT NULL,
        source INTEGER NOT NULL,        -- sources.number
        id TEXT NOT NULL,               -- public; unique within a collection and namespace
        namespace TEXT,                 -- NULL for a record from a file, which QQL cannot change
        digest BLOB NOT NULL,           -- of the text, then of who may see it; finds its vector
        language TEXT NOT NULL,         -- ISO 639-1, or empty when unknown
        characters INTEGER NOT NULL,
        place TEXT NOT NULL,
        fields TEXT NOT NULL,           -- JSON object: the payload but for text, source and place
        text TEXT NOT NULL
    );
    CREATE INDEX records_by_collection ON records (collection);
    CREATE INDEX records_by_source ON records (source);
    CREATE INDEX records_by_id ON records (id);
    CREATE INDEX records_by_digest ON records (digest);

    CREATE TABLE fields (
        key TEXT NOT NULL,
        value NOT NULL,                 -- TEXT, INTEGER, REAL, or the BLOB true, false or null
        record INTEGER NOT NULL,
        PRIMARY KEY (key, value, record)
    ) WITHOUT ROWID;
    CREATE INDEX fields_by_record ON fields (record, key);

    CREATE TABLE removals (number INTEGER PRIMARY KEY, record INTEGER NOT NULL);

    CREATE TABLE vectors (
        number INTEGER PRIMARY KEY,
        embedder TEXT NOT NULL,         -- Embedder.identity
        digest BLOB NOT NULL,
        vector BLOB NOT NULL,           -- float32, unit length
        UNIQUE (digest, embedder)
    );

    -- Texts that lost a record. Their vectors go when the command ends, so a moved file keeps its.
    CREATE TABLE released (digest BLOB PRIMARY KEY) WITHOUT ROWID
    """
]
