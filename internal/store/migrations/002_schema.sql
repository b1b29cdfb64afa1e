-- +goose Up

-- Of a dataset's stored bytes. Empty until Open has worked it out for one of schema 1.
ALTER TABLE datasets ADD COLUMN checksum TEXT NOT NULL DEFAULT '';

-- Empty for a version of schema 1, until a server has read its file.
ALTER TABLE versions ADD COLUMN scores TEXT NOT NULL DEFAULT '';

-- A second version, which answers a share of the alias's calls: none for a shadow.
ALTER TABLE aliases ADD COLUMN candidate BIGINT NOT NULL DEFAULT 0;
ALTER TABLE aliases ADD COLUMN share DOUBLE PRECISION NOT NULL DEFAULT 0;

-- The requests for a model are numbered as they arrive, so that the later wins.
ALTER TABLE models ADD COLUMN last_request BIGINT NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN request_number BIGINT NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN role TEXT NOT NULL DEFAULT '';

UPDATE jobs SET request_number = (
    SELECT count(*) FROM jobs AS earlier
    WHERE earlier.ended_at IS NULL AND earlier.model = jobs.model AND (earlier.created_at, earlier.id) <= (jobs.created_at, jobs.id)
) WHERE ended_at IS NULL AND model <> '';
INSERT INTO models (name, last_version, last_request)
    SELECT model, 0, max(request_number) FROM jobs WHERE request_number > 0 GROUP BY model
    ON CONFLICT (name) DO UPDATE SET last_request = excluded.last_request;

-- Every change to an alias, and every deletion. Version 0 is none.
CREATE TABLE history (
    name           TEXT NOT NULL REFERENCES models (name),
    number         BIGINT NOT NULL,
    action         TEXT NOT NULL,
    alias          TEXT NOT NULL,
    version        BIGINT NOT NULL,
    previous       BIGINT NOT NULL,
    share          DOUBLE PRECISION NOT NULL,
    role           TEXT NOT NULL,
    request_number BIGINT NOT NULL,
    -- The change took the alias to another version, and was not rolled back.
    undoable       BIGINT NOT NULL,
    made_at        BIGINT NOT NULL,
    PRIMARY KEY (name, number)
);
CREATE INDEX history_by_alias ON history (name, alias, number);
