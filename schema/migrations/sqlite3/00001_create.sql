-- The tables of ../mysql, which explains them.

-- +goose NO TRANSACTION
-- +goose Up

PRAGMA journal_mode = WAL;

CREATE TABLE IF NOT EXISTS installation (
    id          INTEGER PRIMARY KEY,
    tag         TEXT NOT NULL,
    last_job    INTEGER NOT NULL,
    finished    INTEGER NOT NULL,
    epoch       INTEGER NOT NULL,
    farm_cursor TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS queues (
    name     TEXT PRIMARY KEY,
    priority REAL NOT NULL,
    paused   INTEGER NOT NULL DEFAULT FALSE
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS hosts (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS jobs (
    id         INTEGER PRIMARY KEY,
    name       TEXT NOT NULL,
    queue      TEXT NOT NULL,
    production TEXT NOT NULL DEFAULT '',
    owner      TEXT NOT NULL DEFAULT '',
    project    TEXT NOT NULL DEFAULT '',
    host       TEXT NOT NULL DEFAULT '',
    top        INTEGER NOT NULL DEFAULT 0,
    priority   INTEGER NOT NULL,
    cpus       INTEGER NOT NULL,
    memory     INTEGER NOT NULL,
    disk       INTEGER NOT NULL DEFAULT 0,
    time_limit INTEGER NOT NULL DEFAULT 0,
    state      TEXT NOT NULL,
    attempt    INTEGER NOT NULL DEFAULT 0,
    stale      INTEGER NOT NULL DEFAULT FALSE,
    misses     INTEGER NOT NULL DEFAULT 0,
    faults     INTEGER NOT NULL DEFAULT 0,
    crashes    INTEGER NOT NULL DEFAULT 0,
    setbacks   INTEGER NOT NULL DEFAULT 0,
    retry_at   INTEGER NOT NULL DEFAULT 0,
    more_memory INTEGER NOT NULL DEFAULT 0,
    more_time  INTEGER NOT NULL DEFAULT 0,
    machine    TEXT NOT NULL DEFAULT '',
    error_code INTEGER NOT NULL DEFAULT 0,
    error_text TEXT NOT NULL DEFAULT '',
    error_kind TEXT NOT NULL DEFAULT '',
    reset_at   INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS jobs_by_state ON jobs (state);

CREATE TABLE IF NOT EXISTS counts (
    production TEXT NOT NULL,
    queue      TEXT NOT NULL,
    owner      TEXT NOT NULL,
    state      TEXT NOT NULL,
    error_code INTEGER NOT NULL,
    stale      INTEGER NOT NULL,
    stretch    INTEGER NOT NULL,
    n          INTEGER NOT NULL,
    PRIMARY KEY (production, queue, owner, state, error_code, stale, stretch)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS descriptions (
    job_id   INTEGER PRIMARY KEY,
    digest   BLOB NOT NULL,
    identity BLOB NOT NULL UNIQUE,
    body     TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS inputs (
    job_id        INTEGER NOT NULL,
    n             INTEGER NOT NULL,
    store         TEXT NOT NULL,
    path          TEXT NOT NULL,
    located_at    INTEGER NOT NULL DEFAULT 0,
    tape          TEXT NOT NULL DEFAULT '',
    tape_position INTEGER NOT NULL DEFAULT 0,
    tape_offset   INTEGER NOT NULL DEFAULT 0,
    size          INTEGER NOT NULL DEFAULT 0,
    on_disk       INTEGER NOT NULL DEFAULT FALSE,
    PRIMARY KEY (job_id, n)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS inputs_by_path ON inputs (path);

CREATE TABLE IF NOT EXISTS claims (
    file_key BLOB PRIMARY KEY,
    job_id   INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS file_results (
    job_id    INTEGER NOT NULL,
    is_output INTEGER NOT NULL,
    n         INTEGER NOT NULL,
    state     TEXT NOT NULL,
    size      INTEGER NOT NULL,
    adler32   TEXT NOT NULL,
    PRIMARY KEY (job_id, is_output, n)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS ledger (
    file_key   BLOB PRIMARY KEY,
    store      TEXT NOT NULL,
    path       TEXT NOT NULL,
    size       INTEGER NOT NULL,
    adler32    TEXT NOT NULL,
    work       BLOB NOT NULL,
    real_path  TEXT NOT NULL DEFAULT '',
    job_id     INTEGER NOT NULL,
    written_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS ledger_by_job ON ledger (job_id);

CREATE TABLE IF NOT EXISTS wipes (
    production TEXT NOT NULL,
    row_id     TEXT NOT NULL,
    request    BLOB NOT NULL,
    PRIMARY KEY (production, request, row_id)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS unfinished (
    work     BLOB NOT NULL,
    job_id   INTEGER NOT NULL,
    n        INTEGER NOT NULL,
    intents  BLOB NOT NULL,
    ended_at INTEGER NOT NULL,
    PRIMARY KEY (work, job_id, n)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS open_attempts (
    job_id   INTEGER PRIMARY KEY,
    n        INTEGER NOT NULL,
    name     TEXT NOT NULL,
    ticket   TEXT NOT NULL,
    began_at INTEGER NOT NULL,
    body     TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS attempts (
    job_id     INTEGER NOT NULL,
    n          INTEGER NOT NULL,
    ticket     TEXT NOT NULL,
    machine    TEXT NOT NULL,
    state      TEXT NOT NULL,
    error_code INTEGER NOT NULL,
    error_text TEXT NOT NULL,
    error_kind TEXT NOT NULL DEFAULT '',
    memory_limit INTEGER NOT NULL DEFAULT 0,
    time_limit_ms INTEGER NOT NULL DEFAULT 0,
    cpu_ms     INTEGER NOT NULL,
    memory     INTEGER NOT NULL,
    began_at   INTEGER NOT NULL,
    ended_at   INTEGER NOT NULL,
    PRIMARY KEY (job_id, n)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS changes (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    block      INTEGER NOT NULL,
    members    INTEGER NOT NULL,
    state      TEXT NOT NULL,
    attempt    INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    changed_by TEXT NOT NULL DEFAULT '',
    amended    TEXT NOT NULL DEFAULT ''
);
CREATE INDEX IF NOT EXISTS changes_by_block ON changes (block);

CREATE TABLE IF NOT EXISTS acceptances (
    job_id      INTEGER PRIMARY KEY,
    accepted_by TEXT NOT NULL,
    accepted_at INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS departures (
    job_id      INTEGER PRIMARY KEY,
    state       TEXT NOT NULL,
    departed_at INTEGER NOT NULL,
    tidy        INTEGER NOT NULL DEFAULT FALSE
);

CREATE TABLE IF NOT EXISTS inbox (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    job_ids TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS stage_requests (
    file_key     BLOB PRIMARY KEY,
    store        TEXT NOT NULL,
    path         TEXT NOT NULL,
    state        TEXT NOT NULL,
    handle       TEXT NOT NULL,
    asks         INTEGER NOT NULL,
    requested_at INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS callbacks (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS wanted_events (
    event TEXT PRIMARY KEY
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS notices (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    recipient  TEXT NOT NULL,
    event      TEXT NOT NULL,
    job_id     INTEGER NOT NULL,
    name       TEXT NOT NULL,
    machine    TEXT NOT NULL,
    error_code INTEGER NOT NULL,
    detail     TEXT NOT NULL,
    noticed_at INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS notices_by_topic ON notices (recipient, event, id);

CREATE TABLE IF NOT EXISTS refusals (
    file_key   BLOB PRIMARY KEY,
    path       TEXT NOT NULL,
    reason     TEXT NOT NULL,
    refused_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS refusals_by_time ON refusals (refused_at);

CREATE TABLE IF NOT EXISTS productions (
    name        TEXT PRIMARY KEY,
    max_running INTEGER NOT NULL DEFAULT 0,
    paused      TEXT NOT NULL DEFAULT '',
    failures    INTEGER NOT NULL DEFAULT 0,
    succeeded   INTEGER NOT NULL DEFAULT FALSE,
    settings    TEXT NOT NULL,
    created_at  INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS production_rows (
    production TEXT NOT NULL,
    row_id     TEXT NOT NULL,
    job_id     INTEGER UNIQUE,
    last_state TEXT NOT NULL DEFAULT 'DESTROYED',
    left_at    INTEGER NOT NULL DEFAULT 0,
    cells      TEXT NOT NULL,
    PRIMARY KEY (production, row_id)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS jobless_rows (
    production TEXT NOT NULL,
    state      TEXT NOT NULL,
    n          INTEGER NOT NULL,
    PRIMARY KEY (production, state)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS finishes (
    production TEXT NOT NULL,
    minute     INTEGER NOT NULL,
    n          INTEGER NOT NULL,
    PRIMARY KEY (production, minute)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS disk_choices (
    job_id INTEGER NOT NULL,
    store  TEXT NOT NULL,
    disk   TEXT NOT NULL,
    PRIMARY KEY (job_id, store)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS samples (
    step     INTEGER NOT NULL,
    slot     INTEGER NOT NULL,
    taken_at INTEGER NOT NULL,
    finished INTEGER NOT NULL,
    counts   TEXT NOT NULL,
    PRIMARY KEY (step, slot)
) WITHOUT ROWID;

INSERT OR IGNORE INTO queues (name, priority) VALUES ('low', -2), ('default', 0), ('high', 1.5);
INSERT OR IGNORE INTO installation VALUES (1, lower(hex(randomblob(8))), 0, 0, 0, '');
