-- MySQL commits each of these by itself, so each is safe to run again.
-- Text is binary, because the collations fold case and trailing spaces.
-- Times are milliseconds since 1970. ../sqlite3 has the same tables.

-- +goose NO TRANSACTION
-- +goose Up

-- One row, which every writer locks first.
CREATE TABLE IF NOT EXISTS installation (
    id          INT PRIMARY KEY,
    tag         VARBINARY(16) NOT NULL,  -- marks our jobs in the farm
    last_job    BIGINT NOT NULL,
    finished    BIGINT NOT NULL,         -- counts the times that a job has become DONE
    epoch       BIGINT NOT NULL,         -- counts the submitds; only the latest may write
    farm_cursor VARBINARY(255) NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS queues (
    name     VARBINARY(64) PRIMARY KEY,
    priority DOUBLE NOT NULL,
    paused   BOOLEAN NOT NULL DEFAULT FALSE
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS hosts (
    name VARBINARY(255) PRIMARY KEY,     -- in lower case
    body BLOB NOT NULL                   -- a farm.Rule in JSON
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS jobs (
    id         BIGINT PRIMARY KEY,
    name       VARBINARY(255) NOT NULL,  -- its own or, failing that, its file's
    queue      VARBINARY(64) NOT NULL,
    production VARBINARY(64) NOT NULL DEFAULT '',
    owner      VARBINARY(64) NOT NULL DEFAULT '',
    project    VARBINARY(64) NOT NULL DEFAULT '',
    host       VARBINARY(255) NOT NULL DEFAULT '',
    top        INT NOT NULL DEFAULT 0,
    priority   INT NOT NULL,             -- within the queue
    cpus       INT NOT NULL,
    memory     BIGINT NOT NULL,
    disk       BIGINT NOT NULL DEFAULT 0,  -- this and the next are 0 until a person changes them
    time_limit BIGINT NOT NULL DEFAULT 0,  -- nanoseconds
    state      CHAR(10) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,  -- of one width, so that a row changes in place
    attempt    INT NOT NULL DEFAULT 0,
    stale      BOOLEAN NOT NULL DEFAULT FALSE,  -- what it was made from has been deleted since
    misses     INT NOT NULL DEFAULT 0,   -- stage misses since the last reset
    faults     INT NOT NULL DEFAULT 0,  -- this and the next five are a schema.Tally
    crashes    INT NOT NULL DEFAULT 0,
    setbacks   INT NOT NULL DEFAULT 0,
    retry_at   BIGINT NOT NULL DEFAULT 0,
    more_memory BIGINT NOT NULL DEFAULT 0,
    more_time  BIGINT NOT NULL DEFAULT 0,  -- nanoseconds
    machine    VARBINARY(255) NOT NULL DEFAULT '',
    error_code INT NOT NULL DEFAULT 0,
    error_text VARBINARY(1000) NOT NULL DEFAULT '',
    error_kind VARBINARY(16) NOT NULL DEFAULT '',
    reset_at   BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    KEY jobs_by_state (state)
) ENGINE = InnoDB;

-- How many jobs have each of these values. Every transaction keeps it, so that no summary reads the jobs.
CREATE TABLE IF NOT EXISTS counts (
    production VARBINARY(64) NOT NULL,
    queue      VARBINARY(64) NOT NULL,
    owner      VARBINARY(64) NOT NULL,
    state      VARBINARY(16) NOT NULL,
    error_code INT NOT NULL,
    stale      BOOLEAN NOT NULL,
    stretch    BIGINT NOT NULL,          -- id - id % 8192
    n          BIGINT NOT NULL,
    PRIMARY KEY (production, queue, owner, state, error_code, stale, stretch)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS descriptions (
    job_id   BIGINT PRIMARY KEY,
    digest   BINARY(16) NOT NULL,
    identity VARBINARY(255) NOT NULL UNIQUE,  -- its own name or, without one, a zero byte and the digest
    body     LONGBLOB NOT NULL           -- a jobfile.Job in JSON, as it was inserted
) ENGINE = InnoDB;

-- A file's place is kept with each job that reads it, so that loading the backlog is one scan.
CREATE TABLE IF NOT EXISTS inputs (
    job_id        BIGINT NOT NULL,
    n             INT NOT NULL,
    store         VARBINARY(255) NOT NULL,
    path          VARBINARY(4096) NOT NULL,
    located_at    BIGINT NOT NULL DEFAULT 0,  -- 0 until the tape system has said what follows
    tape          VARBINARY(255) NOT NULL DEFAULT '',
    tape_position BIGINT NOT NULL DEFAULT 0,
    tape_offset   BIGINT NOT NULL DEFAULT 0,
    size          BIGINT NOT NULL DEFAULT 0,
    on_disk       BOOLEAN NOT NULL DEFAULT FALSE,
    KEY inputs_by_path (path(255)),
    PRIMARY KEY (job_id, n)
) ENGINE = InnoDB;

-- Who is to write each output. A claim counts while its job exists and is not DONE.
CREATE TABLE IF NOT EXISTS claims (
    file_key BINARY(16) PRIMARY KEY,
    job_id   BIGINT NOT NULL
) ENGINE = InnoDB;

-- What became of each file, until the job is reset or tried again.
CREATE TABLE IF NOT EXISTS file_results (
    job_id    BIGINT NOT NULL,
    is_output BOOLEAN NOT NULL,
    n         INT NOT NULL,
    state     VARBINARY(16) NOT NULL,
    size      BIGINT NOT NULL,
    adler32   VARBINARY(8) NOT NULL,
    PRIMARY KEY (job_id, is_output, n)
) ENGINE = InnoDB;

-- Every output that CRS has written. It outlives the jobs.
CREATE TABLE IF NOT EXISTS ledger (
    file_key   BINARY(16) PRIMARY KEY,
    store      VARBINARY(255) NOT NULL,
    path       VARBINARY(4096) NOT NULL,
    size       BIGINT NOT NULL,
    adler32    VARBINARY(8) NOT NULL,
    work       BINARY(16) NOT NULL,      -- jobfile.Job.Work of the job that wrote it
    real_path  VARBINARY(8192) NOT NULL DEFAULT '',  -- of a file in a disk pool
    job_id     BIGINT NOT NULL,
    written_at BIGINT NOT NULL,
    INDEX ledger_by_job (job_id)
) ENGINE = InnoDB;

-- The kill files that have been obeyed for each row, so that none is obeyed twice.
CREATE TABLE IF NOT EXISTS wipes (
    production VARBINARY(64) NOT NULL,
    row_id     VARBINARY(255) NOT NULL,
    request    BINARY(16) NOT NULL,
    PRIMARY KEY (production, request, row_id)
) ENGINE = InnoDB;

-- Attempts that may have left files which the ledger does not know. They outlive
-- their jobs, and go when the same work is done.
CREATE TABLE IF NOT EXISTS unfinished (
    work     BINARY(16) NOT NULL,
    job_id   BIGINT NOT NULL,
    n        INT NOT NULL,
    intents  MEDIUMBLOB NOT NULL,        -- []job.Intent as JSON
    ended_at BIGINT NOT NULL,
    PRIMARY KEY (work, job_id, n)
) ENGINE = InnoDB;

-- Attempts that the farm may still have: at most one for a job. One outlives a
-- job that is destroyed, and so has its own copy of the description.
CREATE TABLE IF NOT EXISTS open_attempts (
    job_id   BIGINT PRIMARY KEY,
    n        INT NOT NULL,
    name     VARBINARY(255) NOT NULL,
    ticket   VARBINARY(64) NOT NULL,     -- empty until the farm is known to have it
    began_at BIGINT NOT NULL,
    body     LONGBLOB NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS attempts (
    job_id     BIGINT NOT NULL,
    n          INT NOT NULL,
    ticket     VARBINARY(64) NOT NULL,
    machine    VARBINARY(255) NOT NULL,
    state      VARBINARY(16) NOT NULL,
    error_code INT NOT NULL,
    error_text VARBINARY(1000) NOT NULL,
    error_kind VARBINARY(16) NOT NULL DEFAULT '',
    memory_limit BIGINT NOT NULL DEFAULT 0,  -- what it asked of the farm
    time_limit_ms BIGINT NOT NULL DEFAULT 0,
    cpu_ms     BIGINT NOT NULL,
    memory     BIGINT NOT NULL,
    began_at   BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL,
    PRIMARY KEY (job_id, n)
) ENGINE = InnoDB;

-- Every state that a job has been in. Jobs whose ids lie in one block of 64 share a row when they change together.
CREATE TABLE IF NOT EXISTS changes (
    id         BIGINT AUTO_INCREMENT PRIMARY KEY,
    block      BIGINT NOT NULL,          -- id DIV 64
    members    BIGINT NOT NULL,          -- bit id % 64 is set for each job
    state      VARBINARY(16) NOT NULL,
    attempt    INT NOT NULL,
    changed_at BIGINT NOT NULL,
    changed_by VARBINARY(255) NOT NULL DEFAULT '',  -- empty unless a person's command did it
    amended    VARBINARY(255) NOT NULL DEFAULT '',  -- a new queue or resources; the state then stays as it was
    KEY changes_by_block (block)
) ENGINE = InnoDB;

-- Who made a job DONE with crs_job -accept.
CREATE TABLE IF NOT EXISTS acceptances (
    job_id      BIGINT PRIMARY KEY,
    accepted_by VARBINARY(255) NOT NULL,
    accepted_at BIGINT NOT NULL
) ENGINE = InnoDB;

-- The last state of jobs that were destroyed or removed themselves, for those who wait on them.
CREATE TABLE IF NOT EXISTS departures (
    job_id      BIGINT PRIMARY KEY,
    state       VARBINARY(16) NOT NULL,
    departed_at BIGINT NOT NULL,
    tidy        BOOLEAN NOT NULL DEFAULT FALSE  -- its rows in other tables have been deleted
) ENGINE = InnoDB;

-- Jobs that changed without submitd's doing, until it has looked at them.
CREATE TABLE IF NOT EXISTS inbox (
    id      BIGINT AUTO_INCREMENT PRIMARY KEY,
    job_ids MEDIUMBLOB NOT NULL          -- a JSON list
) ENGINE = InnoDB;

-- The files in the stage window.
CREATE TABLE IF NOT EXISTS stage_requests (
    file_key     BINARY(16) PRIMARY KEY,
    store        VARBINARY(255) NOT NULL,
    path         VARBINARY(4096) NOT NULL,
    state        VARBINARY(16) NOT NULL,
    handle       VARBINARY(255) NOT NULL,
    asks         INT NOT NULL,
    requested_at BIGINT NOT NULL
) ENGINE = InnoDB;

-- on_complete and on_error commands that have yet to finish.
CREATE TABLE IF NOT EXISTS callbacks (
    id   BIGINT AUTO_INCREMENT PRIMARY KEY,
    body LONGBLOB NOT NULL               -- a Callback in JSON
) ENGINE = InnoDB;

-- The events that [mail] asks for. submitd keeps them here for every program that records notices.
CREATE TABLE IF NOT EXISTS wanted_events (
    event VARBINARY(16) PRIMARY KEY
) ENGINE = InnoDB;

-- Events that have yet to be mailed. They outlive their jobs.
CREATE TABLE IF NOT EXISTS notices (
    id         BIGINT AUTO_INCREMENT PRIMARY KEY,
    recipient  VARBINARY(255) NOT NULL,  -- an address or a user's name
    event      VARBINARY(16) NOT NULL,
    job_id     BIGINT NOT NULL,
    name       VARBINARY(255) NOT NULL,
    machine    VARBINARY(255) NOT NULL,
    error_code INT NOT NULL,
    detail     VARBINARY(1000) NOT NULL,
    noticed_at BIGINT NOT NULL,
    KEY notices_by_topic (recipient, event, id)
) ENGINE = InnoDB;

-- Job files that were refused and have not been inserted since.
CREATE TABLE IF NOT EXISTS refusals (
    file_key   BINARY(16) PRIMARY KEY,
    path       BLOB NOT NULL,
    reason     MEDIUMBLOB NOT NULL,
    refused_at BIGINT NOT NULL,
    KEY refusals_by_time (refused_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS productions (
    name        VARBINARY(64) PRIMARY KEY,
    max_running INT NOT NULL DEFAULT 0,  -- 0 is no limit
    paused      VARBINARY(1000) NOT NULL DEFAULT '',  -- why, if it is
    failures    INT NOT NULL DEFAULT 0,  -- jobs in a row that have ended in ERROR
    succeeded   BOOLEAN NOT NULL DEFAULT FALSE,  -- one has been DONE
    settings    LONGBLOB NOT NULL,  -- its template and the like, in JSON
    created_at  BIGINT NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS production_rows (
    production VARBINARY(64) NOT NULL,
    row_id     VARBINARY(255) NOT NULL,
    job_id     BIGINT UNIQUE,      -- NULL if it never had one
    last_state VARBINARY(16) NOT NULL DEFAULT 'DESTROYED',  -- its state while it has no job
    left_at    BIGINT NOT NULL DEFAULT 0,  -- since when
    cells      LONGBLOB NOT NULL,  -- JSON
    PRIMARY KEY (production, row_id)
) ENGINE = InnoDB;

-- How many of a production's rows have no job, by their last_state.
CREATE TABLE IF NOT EXISTS jobless_rows (
    production VARBINARY(64) NOT NULL,
    state      VARBINARY(16) NOT NULL,
    n          BIGINT NOT NULL,
    PRIMARY KEY (production, state)
) ENGINE = InnoDB;

-- How many of a production's jobs became DONE in each minute of the past day.
CREATE TABLE IF NOT EXISTS finishes (
    production VARBINARY(64) NOT NULL,
    minute     BIGINT NOT NULL,          -- since 1970
    n          BIGINT NOT NULL,
    PRIMARY KEY (production, minute)
) ENGINE = InnoDB;

-- The disks that attempts write to. A row counts while its job has an open attempt.
CREATE TABLE IF NOT EXISTS disk_choices (
    job_id BIGINT NOT NULL,
    store  VARBINARY(255) NOT NULL,
    disk   VARBINARY(4096) NOT NULL,
    PRIMARY KEY (job_id, store)
) ENGINE = InnoDB;

-- How many jobs were in each state, at times past. Each step has a ring of slots that overwrite one another.
CREATE TABLE IF NOT EXISTS samples (
    step     INT NOT NULL,  -- seconds
    slot     INT NOT NULL,
    taken_at BIGINT NOT NULL,
    finished BIGINT NOT NULL,  -- the jobs that have run to DONE so far, with those that have left CRS
    counts   BLOB NOT NULL,    -- by state, in JSON
    PRIMARY KEY (step, slot)
) ENGINE = InnoDB;

INSERT IGNORE INTO queues (name, priority) VALUES ('low', -2), ('default', 0), ('high', 1.5);
INSERT IGNORE INTO installation VALUES (1, LOWER(HEX(LEFT(UNHEX(SHA2(CONCAT(UUID(), RAND()), 256)), 8))), 0, 0, 0, '');
