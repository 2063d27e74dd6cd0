-- SQLite and PostgreSQL both run this text as it stands. A released migration is never edited.

-- The parcel table is not rebuilt, because PostgreSQL's lock is named after it.
ALTER TABLE parcel ADD COLUMN details TEXT NOT NULL DEFAULT '{}';
ALTER TABLE parcel ADD COLUMN voided BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE parcel ADD COLUMN recorded_as TEXT NOT NULL DEFAULT '';

-- Messages that message.keep left out, and the settings that they were last read under.
CREATE TABLE left_out (
    id         TEXT   NOT NULL PRIMARY KEY,
    settings   TEXT   NOT NULL,
    sent_at    BIGINT NOT NULL,
    attributes TEXT   NOT NULL,
    body       BYTEA  NOT NULL
);
CREATE INDEX left_out_settings ON left_out (settings, sent_at);
