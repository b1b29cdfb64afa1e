-- One schema serves both databases: SQLite stores what it is given in a BYTEA
-- column. Times are Unix milliseconds by the database's clock, and flags are
-- 0 or 1.

-- +goose Up

-- Model files and datasets, in pieces of bounded size.
CREATE TABLE chunks (
    blob_id TEXT NOT NULL,
    seq     BIGINT NOT NULL,
    data    BYTEA NOT NULL,
    PRIMARY KEY (blob_id, seq)
);

-- One row, which changes with every version and alias, for replicas to poll.
CREATE TABLE catalog (
    revision TEXT NOT NULL,
    probes   BIGINT NOT NULL DEFAULT 0
);
INSERT INTO catalog (revision) VALUES ('empty');

-- A row outlives its model, so that version numbers are never reused.
CREATE TABLE models (
    name         TEXT PRIMARY KEY,
    last_version BIGINT NOT NULL
);

CREATE TABLE versions (
    name       TEXT NOT NULL REFERENCES models (name),
    version    BIGINT NOT NULL,
    blob_id    TEXT NOT NULL,
    size_bytes BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (name, version)
);

CREATE TABLE aliases (
    name    TEXT NOT NULL,
    alias   TEXT NOT NULL,
    version BIGINT NOT NULL,
    PRIMARY KEY (name, alias),
    FOREIGN KEY (name, version) REFERENCES versions (name, version)
);

-- The files that were ever taken from an import directory.
CREATE TABLE imports (checksum TEXT PRIMARY KEY);

-- A dataset's id is also its blob's. The file of a deleted version waits here
-- too, expired, until its chunks are gone.
CREATE TABLE datasets (
    id         TEXT PRIMARY KEY,
    visible    BIGINT NOT NULL DEFAULT 0,
    row_count  BIGINT NOT NULL DEFAULT 0,
    size_bytes BIGINT NOT NULL DEFAULT 0,
    digest     TEXT NOT NULL DEFAULT '',
    created_at BIGINT NOT NULL,
    expires_at BIGINT
);

CREATE TABLE jobs (
    id               TEXT PRIMARY KEY,
    model            TEXT NOT NULL,
    state            BIGINT NOT NULL,
    request          BYTEA,
    request_key      TEXT UNIQUE,
    data_digest      TEXT NOT NULL,
    train_dataset    TEXT NOT NULL,
    test_dataset     TEXT NOT NULL,
    discard_train    BIGINT NOT NULL,
    discard_test     BIGINT NOT NULL,
    attempts         BIGINT NOT NULL DEFAULT 0,
    -- The River job that may run it, which is also its fencing token.
    ticket           BIGINT,
    lease_ends_at    BIGINT,
    deadline_at      BIGINT,
    -- A Job message with the progress or, at the end, the outcome.
    report           BYTEA,
    created_at       BIGINT NOT NULL,
    ended_at         BIGINT
);
CREATE INDEX jobs_by_end ON jobs (ended_at);
