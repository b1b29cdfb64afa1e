-- +goose Up

-- Of a dataset's stored bytes. Empty until Open has worked it out for one of schema 1.
ALTER TABLE datasets ADD COLUMN checksum TEXT NOT NULL DEFAULT '';
