-- SQLite and PostgreSQL both run this text as it stands. A released migration is never edited.
-- Times are Unix milliseconds, and 0 means never.

CREATE TABLE parcel (
    order_number    TEXT    NOT NULL,
    identity        TEXT    NOT NULL,
    revision        BIGINT  NOT NULL,
    source          TEXT    NOT NULL,
    sequence        BIGINT  NOT NULL,
    carrier         TEXT    NOT NULL,
    service         TEXT    NOT NULL,
    tracking_number TEXT    NOT NULL,
    despatched_at   BIGINT  NOT NULL,
    warehouse       TEXT    NOT NULL,
    items           TEXT    NOT NULL,
    carrier_code    TEXT    NOT NULL,
    carrier_name    TEXT    NOT NULL,
    shipping_method TEXT    NOT NULL,
    state           TEXT    NOT NULL,
    closure         TEXT    NOT NULL,
    replaced_by     TEXT    NOT NULL,
    reason          TEXT    NOT NULL,
    route           TEXT    NOT NULL,
    attempt_id      TEXT    NOT NULL,
    ship_date       BIGINT  NOT NULL,
    lines           TEXT    NOT NULL,
    recorded_at     BIGINT  NOT NULL,
    changed_at      BIGINT  NOT NULL,
    sent_at         BIGINT  NOT NULL,
    confirmed_at    BIGINT  NOT NULL,
    PRIMARY KEY (order_number, identity),
    CHECK (state = 'owed' OR state = 'sent' OR state = 'confirmed' OR state = 'refused' OR state = 'closed'),
    CHECK ((state = 'sent') = (attempt_id <> '')),
    CHECK ((state = 'closed') = (closure <> '')),
    CHECK (state <> 'confirmed' OR confirmed_at <> 0),
    CHECK (state <> 'refused' OR reason <> '')
);
CREATE INDEX parcel_unsettled ON parcel (state, attempt_id) WHERE state <> 'confirmed' AND state <> 'closed';
CREATE INDEX parcel_despatched ON parcel (despatched_at);
CREATE INDEX parcel_identity ON parcel (identity);

-- The last reading of each order that has been read or has had a problem.
CREATE TABLE marketplace_order (
    order_number TEXT   NOT NULL PRIMARY KEY,
    seen         TEXT   NOT NULL,
    seen_at      BIGINT NOT NULL,
    deadline     BIGINT NOT NULL,
    audited_at   BIGINT NOT NULL,
    trouble      TEXT   NOT NULL,
    dismissed_at BIGINT NOT NULL
);
-- It holds all that the late rate needs of an order.
CREATE INDEX marketplace_order_deadline ON marketplace_order (deadline, order_number, trouble);

CREATE TABLE event (
    order_number TEXT   NOT NULL,
    happened_at  BIGINT NOT NULL,
    sequence     BIGINT NOT NULL,
    identity     TEXT   NOT NULL,
    what         TEXT   NOT NULL,
    detail       TEXT   NOT NULL
);
CREATE INDEX event_order ON event (order_number);

CREATE TABLE attempt (
    id          TEXT    NOT NULL PRIMARY KEY,
    direct      BOOLEAN NOT NULL,
    intent_at   BIGINT  NOT NULL,
    size        BIGINT  NOT NULL,
    document_id TEXT    NOT NULL,
    feed_id     TEXT    NOT NULL,
    adopted     BOOLEAN NOT NULL,
    status      TEXT    NOT NULL,
    ended_at    BIGINT  NOT NULL,
    doubt       TEXT    NOT NULL,
    closed_at   BIGINT  NOT NULL
);
CREATE INDEX attempt_closed ON attempt (closed_at);

-- The parcels of an open feed, in the order of its messages.
CREATE TABLE manifest (
    attempt_id TEXT NOT NULL PRIMARY KEY REFERENCES attempt (id),
    parcels    TEXT NOT NULL
);

CREATE TABLE problem (
    id           TEXT    NOT NULL PRIMARY KEY,
    kind         TEXT    NOT NULL,
    order_number TEXT    NOT NULL,
    detail       TEXT    NOT NULL,
    deadline     BIGINT  NOT NULL,
    opened_at    BIGINT  NOT NULL,
    alerted_at   BIGINT  NOT NULL,
    reminded_at  BIGINT  NOT NULL,
    closed_at    BIGINT  NOT NULL,
    dismissed    BOOLEAN NOT NULL
);
CREATE INDEX problem_closed ON problem (closed_at);

CREATE TABLE unreadable (
    id         TEXT   NOT NULL PRIMARY KEY REFERENCES problem (id),
    message_id TEXT   NOT NULL,
    body       BYTEA  NOT NULL,
    attributes TEXT   NOT NULL,
    sent_at    BIGINT NOT NULL
);

CREATE TABLE request (
    id       TEXT   NOT NULL PRIMARY KEY,
    made_at  BIGINT NOT NULL,
    verb     TEXT   NOT NULL,
    target   TEXT   NOT NULL,
    details  TEXT   NOT NULL,
    taken_at BIGINT NOT NULL,
    error    TEXT   NOT NULL
);

CREATE TABLE pass (
    id         TEXT   NOT NULL PRIMARY KEY,
    kind       TEXT   NOT NULL,
    day        TEXT   NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL,
    outcome    TEXT   NOT NULL,
    summary    TEXT   NOT NULL
);
CREATE INDEX pass_started ON pass (started_at);

CREATE TABLE alert (
    id           TEXT   NOT NULL PRIMARY KEY,
    channel      TEXT   NOT NULL,
    subject      TEXT   NOT NULL,
    body         TEXT   NOT NULL,
    created_at   BIGINT NOT NULL,
    due_at       BIGINT NOT NULL,
    tries        BIGINT NOT NULL,
    delivered_at BIGINT NOT NULL
);
CREATE INDEX alert_delivered ON alert (delivered_at);
