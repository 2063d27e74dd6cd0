-- SQLite and PostgreSQL both run this text as it stands. A released migration is never edited.

-- The parcel table is not rebuilt, because PostgreSQL's lock is named after it.
ALTER TABLE parcel ADD COLUMN details TEXT NOT NULL DEFAULT '{}';
ALTER TABLE parcel ADD COLUMN voided BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE parcel ADD COLUMN recorded_as TEXT NOT NULL DEFAULT '';
ALTER TABLE parcel ADD COLUMN transparency_codes TEXT NOT NULL DEFAULT 'null';

-- Messages that message.keep left out, and the settings that they were last read under.
CREATE TABLE left_out (
    id         TEXT   NOT NULL PRIMARY KEY,
    settings   TEXT   NOT NULL,
    sent_at    BIGINT NOT NULL,
    attributes TEXT   NOT NULL,
    body       BYTEA  NOT NULL
);
CREATE INDEX left_out_settings ON left_out (settings, sent_at);

-- In parcel, marketplace_order and event, order_number is "account:number" for any account but amazon.
ALTER TABLE marketplace_order ADD COLUMN marketplace TEXT NOT NULL DEFAULT '';
ALTER TABLE attempt ADD COLUMN account TEXT NOT NULL DEFAULT 'amazon';
-- A problem of the queue, a message or an export has no account.
ALTER TABLE problem ADD COLUMN account TEXT NOT NULL DEFAULT '';
UPDATE problem SET account = 'amazon'
    WHERE order_number <> '' OR kind IN ('feed_stuck', 'late_rate') OR id = 'credentials' OR id LIKE 'incomplete-____-__-__';

-- The messages of which a forward account's queue has acknowledged a copy, as "account:message id".
CREATE TABLE forwarded (
    id           TEXT   NOT NULL PRIMARY KEY,
    forwarded_at BIGINT NOT NULL
);
CREATE INDEX forwarded_time ON forwarded (forwarded_at);

-- The order book: the newest reading of each order that a sync has met, whether or not a parcel has left.
CREATE TABLE book (
    order_number TEXT   NOT NULL PRIMARY KEY,
    account      TEXT   NOT NULL,
    marketplace  TEXT   NOT NULL,
    seen         TEXT   NOT NULL,
    read_at      BIGINT NOT NULL,
    deadline     BIGINT NOT NULL,
    state        TEXT   NOT NULL,
    reported_at  BIGINT NOT NULL,
    open_at      BIGINT NOT NULL,
    shipped_by   BIGINT NOT NULL,
    CHECK (state = 'open' OR state = 'shipped' OR state = 'closed')
);
CREATE INDEX book_open ON book (account, deadline) WHERE state = 'open';
CREATE INDEX book_deadline ON book (deadline);

CREATE TABLE book_sync (
    account         TEXT   NOT NULL PRIMARY KEY,
    open_listing    TEXT   NOT NULL,
    shipped_listing TEXT   NOT NULL,
    report          TEXT   NOT NULL,
    search_full_at  BIGINT NOT NULL,
    failure         TEXT   NOT NULL
);

-- They find an order by its number alone, under any account. The amazon account's orders are not in them.
CREATE INDEX parcel_number ON parcel
    (UPPER(REPLACE(REPLACE(REPLACE(LTRIM(order_number, 'abcdefghijklmnopqrstuvwxyz0123456789-'), '-', ''), ' ', ''), '#', '')))
    WHERE order_number LIKE '%:%';
CREATE INDEX marketplace_order_number ON marketplace_order
    (UPPER(REPLACE(REPLACE(REPLACE(LTRIM(order_number, 'abcdefghijklmnopqrstuvwxyz0123456789-'), '-', ''), ' ', ''), '#', '')))
    WHERE order_number LIKE '%:%';
CREATE INDEX book_number ON book
    (UPPER(REPLACE(REPLACE(REPLACE(LTRIM(order_number, 'abcdefghijklmnopqrstuvwxyz0123456789-'), '-', ''), ' ', ''), '#', '')))
    WHERE order_number LIKE '%:%';

-- It still holds all that the late rate needs of an order.
DROP INDEX marketplace_order_deadline;
CREATE INDEX marketplace_order_deadline ON marketplace_order (deadline, order_number, trouble, marketplace);

-- An hour's revision rises with each change to an order that was due in it or, having no deadline, left in it.
CREATE TABLE hour_revision (
    starts_at BIGINT NOT NULL PRIMARY KEY,
    revision  BIGINT NOT NULL
);

-- The late rate's counts of spans that have ended. One is valid while its revision is the sum of its hours'.
-- A release that judges orders differently must empty this table.
CREATE TABLE tally (
    starts_at BIGINT NOT NULL,
    ends_at   BIGINT NOT NULL,
    revision  BIGINT NOT NULL,
    counts    TEXT   NOT NULL,
    PRIMARY KEY (starts_at, ends_at)
);

ALTER TABLE alert ADD COLUMN kind TEXT NOT NULL DEFAULT '';
ALTER TABLE alert ADD COLUMN problems TEXT NOT NULL DEFAULT 'null';
ALTER TABLE alert ADD COLUMN incident TEXT NOT NULL DEFAULT '';
ALTER TABLE alert ADD COLUMN failure TEXT NOT NULL DEFAULT '';

-- The problems that people have been told of, until they hear that the cause has gone.
CREATE TABLE announced (
    problem_id TEXT NOT NULL PRIMARY KEY,
    cause      TEXT NOT NULL
);

-- The causes for which a pager has been triggered, and not yet resolved.
CREATE TABLE incident (
    dedup_key    TEXT   NOT NULL,
    cause        TEXT   NOT NULL,
    topic        TEXT   NOT NULL,
    opened_at    BIGINT NOT NULL,
    triggered_at BIGINT NOT NULL,
    PRIMARY KEY (dedup_key, cause)
);

-- What people asked for. The id is a one-time key, and the ids of an action's requests begin with it.
CREATE TABLE operator_action (
    id       TEXT   NOT NULL PRIMARY KEY,
    made_at  BIGINT NOT NULL,
    kind     TEXT   NOT NULL,
    made_by  TEXT   NOT NULL,
    note     TEXT   NOT NULL,
    targets  TEXT   NOT NULL,
    day      TEXT   NOT NULL,
    pass_id  TEXT   NOT NULL,
    ended_at BIGINT NOT NULL,
    causes   TEXT   NOT NULL
);
CREATE INDEX operator_action_made ON operator_action (made_at);
CREATE INDEX operator_action_open ON operator_action (made_at) WHERE ended_at = 0;

-- The page's sessions. The token itself is only in the browser.
CREATE TABLE sign_in (
    token_hash TEXT   NOT NULL PRIMARY KEY,
    method     TEXT   NOT NULL,
    subject    TEXT   NOT NULL,
    name       TEXT   NOT NULL,
    credential TEXT   NOT NULL,
    expires_at BIGINT NOT NULL
);
