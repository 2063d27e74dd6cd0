CREATE TABLE public.alert (
    id text NOT NULL,
    channel text NOT NULL,
    subject text NOT NULL,
    body text NOT NULL,
    created_at bigint NOT NULL,
    due_at bigint NOT NULL,
    tries bigint NOT NULL,
    delivered_at bigint NOT NULL,
    kind text DEFAULT ''::text NOT NULL,
    problems text DEFAULT 'null'::text NOT NULL,
    incident text DEFAULT ''::text NOT NULL,
    failure text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.announced (
    problem_id text NOT NULL,
    cause text NOT NULL
);
CREATE TABLE public.attempt (
    id text NOT NULL,
    direct boolean NOT NULL,
    intent_at bigint NOT NULL,
    size bigint NOT NULL,
    document_id text NOT NULL,
    feed_id text NOT NULL,
    adopted boolean NOT NULL,
    status text NOT NULL,
    ended_at bigint NOT NULL,
    doubt text NOT NULL,
    closed_at bigint NOT NULL,
    account text DEFAULT 'amazon'::text NOT NULL
);
CREATE TABLE public.book (
    order_number text NOT NULL,
    account text NOT NULL,
    marketplace text NOT NULL,
    seen text NOT NULL,
    read_at bigint NOT NULL,
    deadline bigint NOT NULL,
    state text NOT NULL,
    reported_at bigint NOT NULL,
    open_at bigint NOT NULL,
    shipped_by bigint NOT NULL,
    CONSTRAINT book_state_check CHECK (((state = 'open'::text) OR (state = 'shipped'::text) OR (state = 'closed'::text)))
);
CREATE TABLE public.book_sync (
    account text NOT NULL,
    open_listing text NOT NULL,
    shipped_listing text NOT NULL,
    report text NOT NULL,
    search_full_at bigint NOT NULL,
    failure text NOT NULL
);
CREATE TABLE public.event (
    order_number text NOT NULL,
    happened_at bigint NOT NULL,
    sequence bigint NOT NULL,
    identity text NOT NULL,
    what text NOT NULL,
    detail text NOT NULL
);
CREATE TABLE public.format (
    version bigint NOT NULL
);
CREATE TABLE public.forwarded (
    id text NOT NULL,
    forwarded_at bigint NOT NULL
);
CREATE TABLE public.hour_revision (
    starts_at bigint NOT NULL,
    revision bigint NOT NULL
);
CREATE TABLE public.incident (
    dedup_key text NOT NULL,
    cause text NOT NULL,
    topic text NOT NULL,
    opened_at bigint NOT NULL,
    triggered_at bigint NOT NULL
);
CREATE TABLE public.left_out (
    id text NOT NULL,
    settings text NOT NULL,
    sent_at bigint NOT NULL,
    attributes text NOT NULL,
    body bytea NOT NULL
);
CREATE TABLE public.manifest (
    attempt_id text NOT NULL,
    parcels text NOT NULL
);
CREATE TABLE public.marketplace_order (
    order_number text NOT NULL,
    seen text NOT NULL,
    seen_at bigint NOT NULL,
    deadline bigint NOT NULL,
    audited_at bigint NOT NULL,
    trouble text NOT NULL,
    dismissed_at bigint NOT NULL,
    marketplace text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.operator_action (
    id text NOT NULL,
    made_at bigint NOT NULL,
    kind text NOT NULL,
    made_by text NOT NULL,
    note text NOT NULL,
    targets text NOT NULL,
    day text NOT NULL,
    pass_id text NOT NULL,
    ended_at bigint NOT NULL,
    causes text NOT NULL
);
CREATE TABLE public.parcel (
    order_number text NOT NULL,
    identity text NOT NULL,
    revision bigint NOT NULL,
    source text NOT NULL,
    sequence bigint NOT NULL,
    carrier text NOT NULL,
    service text NOT NULL,
    tracking_number text NOT NULL,
    despatched_at bigint NOT NULL,
    warehouse text NOT NULL,
    items text NOT NULL,
    carrier_code text NOT NULL,
    carrier_name text NOT NULL,
    shipping_method text NOT NULL,
    state text NOT NULL,
    closure text NOT NULL,
    replaced_by text NOT NULL,
    reason text NOT NULL,
    route text NOT NULL,
    attempt_id text NOT NULL,
    ship_date bigint NOT NULL,
    lines text NOT NULL,
    recorded_at bigint NOT NULL,
    changed_at bigint NOT NULL,
    sent_at bigint NOT NULL,
    confirmed_at bigint NOT NULL,
    details text DEFAULT '{}'::text NOT NULL,
    voided boolean DEFAULT false NOT NULL,
    recorded_as text DEFAULT ''::text NOT NULL,
    transparency_codes text DEFAULT 'null'::text NOT NULL,
    CONSTRAINT parcel_check CHECK (((state = 'sent'::text) = (attempt_id <> ''::text))),
    CONSTRAINT parcel_check1 CHECK (((state = 'closed'::text) = (closure <> ''::text))),
    CONSTRAINT parcel_check2 CHECK (((state <> 'confirmed'::text) OR (confirmed_at <> 0))),
    CONSTRAINT parcel_check3 CHECK (((state <> 'refused'::text) OR (reason <> ''::text))),
    CONSTRAINT parcel_state_check CHECK (((state = 'owed'::text) OR (state = 'sent'::text) OR (state = 'confirmed'::text) OR (state = 'refused'::text) OR (state = 'closed'::text)))
);
CREATE TABLE public.pass (
    id text NOT NULL,
    kind text NOT NULL,
    day text NOT NULL,
    started_at bigint NOT NULL,
    ended_at bigint NOT NULL,
    outcome text NOT NULL,
    summary text NOT NULL
);
CREATE TABLE public.problem (
    id text NOT NULL,
    kind text NOT NULL,
    order_number text NOT NULL,
    detail text NOT NULL,
    deadline bigint NOT NULL,
    opened_at bigint NOT NULL,
    alerted_at bigint NOT NULL,
    reminded_at bigint NOT NULL,
    closed_at bigint NOT NULL,
    dismissed boolean NOT NULL,
    account text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.request (
    id text NOT NULL,
    made_at bigint NOT NULL,
    verb text NOT NULL,
    target text NOT NULL,
    details text NOT NULL,
    taken_at bigint NOT NULL,
    error text NOT NULL
);
CREATE TABLE public.sign_in (
    token_hash text NOT NULL,
    method text NOT NULL,
    subject text NOT NULL,
    name text NOT NULL,
    credential text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.tally (
    starts_at bigint NOT NULL,
    ends_at bigint NOT NULL,
    revision bigint NOT NULL,
    counts text NOT NULL
);
CREATE TABLE public.unreadable (
    id text NOT NULL,
    message_id text NOT NULL,
    body bytea NOT NULL,
    attributes text NOT NULL,
    sent_at bigint NOT NULL
);
INSERT INTO public.alert (id, channel, subject, body, created_at, due_at, tries, delivered_at, kind, problems, incident, failure) VALUES ('20261110T182700.000-BODGUE', 'webhook', '205-0000000-0000003', 'bad carrier; carrier: DPD', 1794335220000, 1794335220000, 1, 1794335220000, '', 'null', '', '');
INSERT INTO public.alert (id, channel, subject, body, created_at, due_at, tries, delivered_at, kind, problems, incident, failure) VALUES ('20261110T182700.000-6ET5QM', 'webhook', '205-0000000-0000007', 'the marketplace shows Z1, and the warehouse gave A1', 1794335220000, 1794335220000, 1, 1794335220000, '', 'null', '', '');
INSERT INTO public.alert (id, channel, subject, body, created_at, due_at, tries, delivered_at, kind, problems, incident, failure) VALUES ('20261110T182700.000-KODDV3', 'webhook', '205-0000000-0000010', 'nothing says that it left', 1794335220000, 1794335220000, 1, 1794335220000, '', 'null', '', '');
INSERT INTO public.alert (id, channel, subject, body, created_at, due_at, tries, delivered_at, kind, problems, incident, failure) VALUES ('20261110T182700.000-5YXUEK', 'webhook', '205-0000000-0000011', 'it is confirmed with A1, which is void, and no other label is recorded', 1794335220000, 1794335220000, 1, 1794335220000, '', 'null', '', '');
INSERT INTO public.alert (id, channel, subject, body, created_at, due_at, tries, delivered_at, kind, problems, incident, failure) VALUES ('20261110T182700.000-KYOECC', 'webhook', 'bq:outage', 'bq is failing', 1794335220000, 1794335220000, 1, 1794335220000, '', 'null', '', '');
INSERT INTO public.alert (id, channel, subject, body, created_at, due_at, tries, delivered_at, kind, problems, incident, failure) VALUES ('20261110T182700.000-MXA3P7', 'webhook', 'message-1316af5b20e0', 'it is not JSON', 1794335220000, 1794335220000, 1, 1794335220000, '', 'null', '', '');
INSERT INTO public.alert (id, channel, subject, body, created_at, due_at, tries, delivered_at, kind, problems, incident, failure) VALUES ('20261110T182700.000-KNM2VK', '', 'outage:bq:outage', '', 1794335220000, 1794335220000, 0, 1794335220000, '', 'null', '', '');
INSERT INTO public.alert (id, channel, subject, body, created_at, due_at, tries, delivered_at, kind, problems, incident, failure) VALUES ('20261110T182900.000-4DEF2Y', 'webhook', '205-0000000-0000003 again', 'bad carrier; carrier: DPD', 1794335340000, 1794335400000, 1, 0, '', 'null', '', '');
INSERT INTO public.alert (id, channel, subject, body, created_at, due_at, tries, delivered_at, kind, problems, incident, failure) VALUES ('20261110T182900.000-Y3ER2N', 'webhook', '205-0000000-0000007 again', 'the marketplace shows Z1, and the warehouse gave A1', 1794335340000, 1794335400000, 1, 0, '', 'null', '', '');
INSERT INTO public.alert (id, channel, subject, body, created_at, due_at, tries, delivered_at, kind, problems, incident, failure) VALUES ('20261110T182900.000-CKO3W7', 'webhook', 'message-1316af5b20e0 again', 'it is not JSON', 1794335340000, 1794335400000, 1, 0, '', 'null', '', '');
INSERT INTO public.alert (id, channel, subject, body, created_at, due_at, tries, delivered_at, kind, problems, incident, failure) VALUES ('20261110T182900.000-CAOA2Q', 'pagerduty', '', '', 1794335340000, 1794335400000, 1, 0, '', '["205-0000000-0000003"]', 'refused-cb9c35d9aadb', '');
INSERT INTO public.announced (problem_id, cause) VALUES ('205-0000000-0000003', 'refused-cb9c35d9aadb');
INSERT INTO public.announced (problem_id, cause) VALUES ('205-0000000-0000007', 'tracking_differs-77589d4e82c0');
INSERT INTO public.announced (problem_id, cause) VALUES ('205-0000000-0000010', 'not_despatched-77589d4e82c0');
INSERT INTO public.announced (problem_id, cause) VALUES ('205-0000000-0000011', 'voided-77589d4e82c0');
INSERT INTO public.announced (problem_id, cause) VALUES ('bq:outage', 'outage-c39cfb527e3e');
INSERT INTO public.announced (problem_id, cause) VALUES ('message-1316af5b20e0', 'unreadable-34e6e2c75a25');
INSERT INTO public.attempt (id, direct, intent_at, size, document_id, feed_id, adopted, status, ended_at, doubt, closed_at, account) VALUES ('20261110T173000.000-5JUXMD', false, 1794331800000, 2, 'document', '5012', true, 'FATAL', 1794331860000, 'feed 5012 ended FATAL', 0, 'amazon');
INSERT INTO public.attempt (id, direct, intent_at, size, document_id, feed_id, adopted, status, ended_at, doubt, closed_at, account) VALUES ('20261110T173000.000-AI2KRQ', true, 1794331800000, 0, '', '5011', false, '', 0, '', 1794334260000, 'amazon');
INSERT INTO public.book (order_number, account, marketplace, seen, read_at, deadline, state, reported_at, open_at, shipped_by) VALUES ('bq:1002-A', 'bq', '', '{"number":"1002-A","status":"UNSHIPPED","created":"2026-11-09T12:00:00Z","deadline":"2026-11-11T00:00:00Z","items":[{"id":"10000000000001","sku":"MUG","ordered":2,"remaining":2},{"id":"10000000000002","sku":"JUG","ordered":1,"remaining":1}]}', 1794334440000, 1794355200000, 'open', 0, 1794334440000, 0);
INSERT INTO public.book (order_number, account, marketplace, seen, read_at, deadline, state, reported_at, open_at, shipped_by) VALUES ('206-0000000-0000001', 'amazon', '', '{"number":"206-0000000-0000001","status":"SHIPPED","updated":"2026-11-10T12:00:00Z"}', 0, 0, 'shipped', 1794312000000, 0, 1794312000000);
INSERT INTO public.book_sync (account, open_listing, shipped_listing, report, search_full_at, failure) VALUES ('amazon', '{"through":"2026-11-10T12:00:00Z","after":"2026-11-10T12:00:00Z","began":"2026-11-10T17:30:00Z","next":"2026-11-10T17:30:00Z","token":"page 2","whole_at":"2026-11-10T12:00:00Z","page_at":"2026-11-10T17:30:00Z"}', '{}', '{"id":"7","asked_at":"2026-11-10T17:30:00Z","through":"2026-11-10T12:00:00Z","failure":"it was cancelled"}', 1794355200000, '');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000001', 1794332160000, 1, 'A1', 'sent', 'by feed');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000001', 1794332160000, 2, 'B1', 'sent', 'by feed');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000002', 1794332340000, 3, 'A1', 'sent', 'by feed');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000002', 1794332400000, 4, 'A1', 'confirmed', 'accepted');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000002', 1794332400000, 5, 'B1', 'closed', 'an extra box; the order is confirmed with A1');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000002', 1794332460000, 6, '', 'read', 'the marketplace shows SHIPPED');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000003', 1794332700000, 7, 'A1', 'sent', 'by feed');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000003', 1794332760000, 8, 'A1', 'refused', 'bad carrier');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000003', 1794332760000, 9, '', 'needs a person', 'refused: bad carrier; carrier: DPD');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000004', 1794332880000, 10, 'A1', 'sent', 'by feed');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000004', 1794332940000, 11, 'A1', 'owed', 'error 18028');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000005', 1794333060000, 12, 'A1', 'sent', 'by feed');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000005', 1794333120000, 13, 'A1', 'confirmed', 'accepted');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000005', 1794333180000, 14, 'A1', 'owed', 'amended by an operator; source: operator; carrier: UPS; service: Express');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000006', 1794333240000, 15, 'A1', 'closed', 'replaced by B1');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000006', 1794333300000, 16, 'B1', 'sent', 'by feed');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000006', 1794333360000, 17, 'B1', 'confirmed', 'accepted');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000007', 1794333480000, 18, '', 'read', 'the marketplace shows SHIPPED');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000007', 1794333480000, 19, 'A1', 'closed', 'the marketplace shows Z1, and the warehouse gave A1');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000007', 1794333480000, 20, '', 'needs a person', 'tracking_differs: the marketplace shows Z1, and the warehouse gave A1');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000008', 1794333540000, 21, 'A1', 'closed', 'message.keep leaves it out');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000009', 1794333660000, 22, '', 'read', 'the marketplace shows CANCELLED');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000009', 1794333660000, 23, 'A1', 'refused', 'the parcel left, but the order is CANCELLED');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000009', 1794333660000, 24, '', 'needs a person', 'cancelled: the parcel left, but the order is CANCELLED');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000009', 1794333720000, 25, 'A1', 'closed', 'dismissed by an operator');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000009', 1794333720000, 26, '', 'problem closed', 'cancelled');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000010', 1794333840000, 27, '', 'needs a person', 'not_despatched: nothing says that it left');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000011', 1794333960000, 28, 'A1', 'sent', 'by feed');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000011', 1794334020000, 29, 'A1', 'confirmed', 'accepted');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000011', 1794334080000, 30, 'A1', 'closed', 'its label is void (source: message)');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000011', 1794334080000, 31, '', 'needs a person', 'voided: it is confirmed with A1, which is void, and no other label is recorded');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000011', 1794334140000, 32, 'R1', 'closed', 'it is a return label');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('205-0000000-0000012', 1794334200000, 33, 'B1', 'closed', 'message.keep leaves it out');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('bq:1001-A', 1794334680000, 34, 'A1', 'sent', 'by feed');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('bq:1001-A', 1794334740000, 35, 'A1', 'confirmed', 'accepted');
INSERT INTO public.event (order_number, happened_at, sequence, identity, what, detail) VALUES ('bq:1001-A', 1794334800000, 36, '', 'read', 'the marketplace shows SHIPPED');
INSERT INTO public.format (version) VALUES (1);
INSERT INTO public.format (version) VALUES (2);
INSERT INTO public.forwarded (id, forwarded_at) VALUES ('shop:m', 1794334560000);
INSERT INTO public.hour_revision (starts_at, revision) VALUES (1794312000000, 36);
INSERT INTO public.hour_revision (starts_at, revision) VALUES (1794355200000, 12);
INSERT INTO public.incident (dedup_key, cause, topic, opened_at, triggered_at) VALUES ('refused-cb9c35d9aadb', 'refused-cb9c35d9aadb', 'refused', 1794335340000, 1794335340000);
INSERT INTO public.left_out (id, settings, sent_at, attributes, body) VALUES ('left-1', 'settings-1', 1794312000000, '{"Channel":"eBay"}', '\x7b7d');
INSERT INTO public.manifest (attempt_id, parcels) VALUES ('20261110T173000.000-5JUXMD', '[{"o":"205-0000000-0000001","i":"A1"},{"o":"205-0000000-0000001","i":"B1"}]');
INSERT INTO public.marketplace_order (order_number, seen, seen_at, deadline, audited_at, trouble, dismissed_at, marketplace) VALUES ('205-0000000-0000001', '{"number":"205-0000000-0000001","status":"UNSHIPPED","created":"2026-11-09T12:00:00Z","deadline":"2026-11-11T00:00:00Z","items":[{"id":"10000000000001","sku":"MUG","ordered":2,"remaining":2},{"id":"10000000000002","sku":"JUG","ordered":1,"remaining":1}]}', 1794332100000, 1794355200000, 0, '', 0, '');
INSERT INTO public.marketplace_order (order_number, seen, seen_at, deadline, audited_at, trouble, dismissed_at, marketplace) VALUES ('205-0000000-0000002', '{"number":"205-0000000-0000002","status":"SHIPPED","created":"2026-11-09T12:00:00Z","deadline":"2026-11-11T00:00:00Z","items":[{"id":"10000000000001","sku":"MUG","ordered":2,"remaining":0},{"id":"10000000000002","sku":"JUG","ordered":1,"remaining":0}],"packages":[{"reference":"1","tracking_number":"A1","editable":true}]}', 1794332460000, 1794355200000, 1794332520000, '', 0, '');
INSERT INTO public.marketplace_order (order_number, seen, seen_at, deadline, audited_at, trouble, dismissed_at, marketplace) VALUES ('205-0000000-0000003', '{"number":"205-0000000-0000003","status":"UNSHIPPED","created":"2026-11-09T12:00:00Z","deadline":"2026-11-11T00:00:00Z","items":[{"id":"10000000000001","sku":"MUG","ordered":2,"remaining":2},{"id":"10000000000002","sku":"JUG","ordered":1,"remaining":1}]}', 1794332640000, 1794355200000, 0, 'refused', 0, '');
INSERT INTO public.marketplace_order (order_number, seen, seen_at, deadline, audited_at, trouble, dismissed_at, marketplace) VALUES ('205-0000000-0000007', '{"number":"205-0000000-0000007","status":"SHIPPED","created":"2026-11-09T12:00:00Z","deadline":"2026-11-11T00:00:00Z","items":[{"id":"10000000000001","sku":"MUG","ordered":2,"remaining":0},{"id":"10000000000002","sku":"JUG","ordered":1,"remaining":0}],"packages":[{"reference":"1","tracking_number":"Z1","editable":true}]}', 1794333480000, 1794355200000, 0, 'tracking_differs', 0, '');
INSERT INTO public.marketplace_order (order_number, seen, seen_at, deadline, audited_at, trouble, dismissed_at, marketplace) VALUES ('205-0000000-0000009', '{"number":"205-0000000-0000009","status":"CANCELLED","created":"2026-11-09T12:00:00Z","deadline":"2026-11-11T00:00:00Z","items":[{"id":"10000000000001","sku":"MUG","ordered":2,"remaining":2},{"id":"10000000000002","sku":"JUG","ordered":1,"remaining":1}]}', 1794333660000, 1794355200000, 0, '', 1794333720000, '');
INSERT INTO public.marketplace_order (order_number, seen, seen_at, deadline, audited_at, trouble, dismissed_at, marketplace) VALUES ('205-0000000-0000010', '{"number":"","status":""}', 0, 0, 0, 'not_despatched', 0, '');
INSERT INTO public.marketplace_order (order_number, seen, seen_at, deadline, audited_at, trouble, dismissed_at, marketplace) VALUES ('205-0000000-0000011', '{"number":"","status":""}', 0, 0, 0, 'voided', 0, '');
INSERT INTO public.marketplace_order (order_number, seen, seen_at, deadline, audited_at, trouble, dismissed_at, marketplace) VALUES ('bq:1001-A', '{"number":"1001-A","status":"SHIPPED","created":"2026-11-09T12:00:00Z","deadline":"2026-11-11T00:00:00Z","items":[{"id":"10000000000001","sku":"MUG","ordered":2,"remaining":0},{"id":"10000000000002","sku":"JUG","ordered":1,"remaining":0}],"packages":[{"reference":"1","tracking_number":"Z1","editable":true}]}', 1794334800000, 1794355200000, 0, '', 0, '');
INSERT INTO public.operator_action (id, made_at, kind, made_by, note, targets, day, pass_id, ended_at, causes) VALUES ('PEVL4DLIGKAL6B7CLE3IOI4NBP', 1794334920000, '', '', '', '["message-a82639b6f8c3"]', '', '', 0, 'null');
INSERT INTO public.operator_action (id, made_at, kind, made_by, note, targets, day, pass_id, ended_at, causes) VALUES ('N5VQYKGUCI5M3MPDAE6OUWI4C6', 1794334980000, '', '', '', '["203-0000000-0000001"]', '', '', 0, 'null');
INSERT INTO public.operator_action (id, made_at, kind, made_by, note, targets, day, pass_id, ended_at, causes) VALUES ('B76FUULOQQWNAKKK4JZNR3EABF', 1794335040000, 'retry', 'siân', 'the label was reprinted', '["205-0000000-0000003"]', '', '', 0, 'null');
INSERT INTO public.operator_action (id, made_at, kind, made_by, note, targets, day, pass_id, ended_at, causes) VALUES ('XXKAOZHNEXDBDWVCYCBUBDMWF7', 1794335100000, 'retry', 'siân', 'the label was reprinted', '["205-0000000-0000007"]', '', '', 0, 'null');
INSERT INTO public.operator_action (id, made_at, kind, made_by, note, targets, day, pass_id, ended_at, causes) VALUES ('OUFFO67J6S4ZK2XAOZNFMOK3IE', 1794335160000, 'retry', 'siân', 'the label was reprinted', '["message-1316af5b20e0"]', '', '', 0, 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000000', 'A1', 1, 'warehouse', 1794312000000000000, 'Siân''s van', '', 'A1', 1794312000000, 'Leeds', 'null', 'Other', 'Siân''s van', 'Standard', 'owed', '', '', '', '', '', 0, 'null', 1794331920000, 1794331920000, 0, 0, '{}', false, 'source: warehouse; carrier: Siân''s van; service: Standard', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000001', 'A1', 2, 'message', 1794312060000000000, 'DPD', '', 'A1', 1794312060000, 'Leeds', '[{"sku":"MUG","quantity":2}]', 'DPD', '', 'Next Day', 'sent', '', '', 'by feed', '', '20261110T173000.000-5JUXMD', 1794312060000, '[{"item_id":"10000000000001","quantity":2}]', 1794331980000, 1794332160000, 1794332160000, 0, '{}', false, 'source: message; carrier: DPD; service: Next Day; items: 2 x MUG', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000001', 'B1', 2, 'message', 1794312120000000000, 'DPD', '', 'B1', 1794312120000, 'Leeds', '[{"sku":"JUG","quantity":1}]', 'DPD', '', 'Next Day', 'sent', '', '', 'by feed', '', '20261110T173000.000-5JUXMD', 1794312120000, '[{"item_id":"10000000000002","quantity":1}]', 1794332040000, 1794332160000, 1794332160000, 0, '{}', false, 'source: message; carrier: DPD; service: Next Day; items: 1 x JUG', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000002', 'A1', 3, 'message', 1794312060000000000, 'DPD', '', 'A1', 1794312060000, 'Leeds', 'null', 'DPD', '', 'Next Day', 'confirmed', '', '', 'accepted', '', '', 1794312060000, 'null', 1794332220000, 1794332400000, 1794332340000, 1794332400000, '{}', false, 'source: message; carrier: DPD; service: Next Day', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000002', 'B1', 2, 'message', 1794312120000000000, 'DPD', '', 'B1', 1794312120000, 'Leeds', 'null', 'DPD', '', 'Next Day', 'closed', 'extra_box', '', 'an extra box; the order is confirmed with A1', '', '', 0, 'null', 1794332280000, 1794332400000, 0, 0, '{}', false, 'source: message; carrier: DPD; service: Next Day', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000003', 'A1', 3, 'message', 1794312060000000000, 'DPD', '', 'A1', 1794312060000, 'Leeds', 'null', 'DPD', '', 'Next Day', 'refused', '', '', 'bad carrier', '', '', 1794312060000, 'null', 1794332580000, 1794332760000, 1794332700000, 0, '{}', false, 'source: message; carrier: DPD; service: Next Day', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000004', 'A1', 3, 'message', 1794312060000000000, 'DPD', '', 'A1', 1794312060000, 'Leeds', 'null', 'DPD', '', 'Next Day', 'owed', '', '', 'error 18028', 'rejected', '', 1794312060000, 'null', 1794332820000, 1794332940000, 1794332880000, 0, '{}', false, 'source: message; carrier: DPD; service: Next Day', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000005', 'A1', 4, 'operator', 1794333180000000000, 'UPS', 'Express', 'A1', 1794312060000, 'Leeds', 'null', 'UPS', '', 'Express', 'owed', '', '', 'amended by an operator; source: operator; carrier: UPS; service: Express', 'again', '', 1794312060000, 'null', 1794333000000, 1794333180000, 1794333060000, 1794333120000, '{}', false, 'source: message; carrier: DPD; service: Next Day', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000006', 'B1', 3, 'message', 1794312120000000000, 'DPD', '', 'B1', 1794312120000, 'Leeds', 'null', 'DPD', '', 'Next Day', 'confirmed', '', '', 'accepted', '', '', 1794312120000, 'null', 1794333240000, 1794333360000, 1794333300000, 1794333360000, '{}', false, 'source: message; carrier: DPD; service: Next Day', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000006', 'A1', 1, 'correction', 0, '', '', 'A1', 1794312120000, '', 'null', '', '', '', 'closed', 'replaced', 'B1', 'replaced by B1', '', '', 0, 'null', 1794333240000, 1794333240000, 0, 0, '{}', false, 'source: correction', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000007', 'A1', 2, 'message', 1794312060000000000, 'DPD', '', 'A1', 1794312060000, 'Leeds', 'null', 'DPD', '', 'Next Day', 'closed', 'shipped_elsewhere', '', 'the marketplace shows Z1, and the warehouse gave A1', '', '', 0, 'null', 1794333420000, 1794333480000, 0, 0, '{}', false, 'source: message; carrier: DPD; service: Next Day', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000008', 'A1', 1, 'message', 1794312000000000000, 'DPD', '', 'A1', 1794312000000, 'Leeds', 'null', 'DPD', '', 'Next Day', 'closed', 'other_channel', '', 'message.keep leaves it out', '', '', 0, 'null', 1794333540000, 1794333540000, 0, 0, '{}', false, 'source: message; carrier: DPD; service: Next Day', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000009', 'A1', 3, 'message', 1794312060000000000, 'DPD', '', 'A1', 1794312060000, 'Leeds', 'null', 'DPD', '', 'Next Day', 'closed', 'dismissed', '', 'dismissed by an operator', '', '', 0, 'null', 1794333600000, 1794333720000, 0, 0, '{}', false, 'source: message; carrier: DPD; service: Next Day', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000011', 'A1', 4, 'message', 1794312060000000000, 'DPD', '', 'A1', 1794312060000, 'Leeds', 'null', 'DPD', '', 'Next Day', 'closed', 'voided', '', 'its label is void (source: message)', '', '', 1794312060000, 'null', 1794333900000, 1794334080000, 1794333960000, 1794334020000, '{}', true, 'source: message; carrier: DPD; service: Next Day', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000011', 'R1', 1, 'message', 1794312000000000000, 'DPD', '', 'R1', 1794312000000, 'Leeds', 'null', 'DPD', '', 'Next Day', 'closed', 'return', '', 'it is a return label', '', '', 0, 'null', 1794334140000, 1794334140000, 0, 0, '{}', false, 'source: message; carrier: DPD; service: Next Day', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('205-0000000-0000012', 'B1', 1, 'message', 1794312000000000000, 'DPD', '', 'B1', 1794312000000, 'Leeds', '[{"sku":"MUG","quantity":2}]', 'DPD', '', 'Next Day', 'closed', 'other_channel', '', 'message.keep leaves it out', '', '', 0, 'null', 1794334200000, 1794334200000, 0, 0, '{"stated_time":"2026-11-10","first_box":"C1","skus":{"mug":"MUG"},"would_replace":"A1"}', false, 'source: message; carrier: DPD; service: Next Day; items: 2 x MUG', 'null');
INSERT INTO public.parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number, despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id, ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at, details, voided, recorded_as, transparency_codes) VALUES ('bq:1001-A', 'A1', 3, 'message', 1794312060000000000, 'DPD', '', 'A1', 1794312060000, 'Leeds', 'null', 'DPD', '', 'Next Day', 'confirmed', '', '', 'accepted', '', '', 1794312060000, 'null', 1794334620000, 1794334740000, 1794334680000, 1794334740000, '{}', false, 'source: message; carrier: DPD; service: Next Day', 'null');
INSERT INTO public.pass (id, kind, day, started_at, ended_at, outcome, summary) VALUES ('20261110T173000.000-YILB4Q', 'run', '', 1794331800000, 1794335400000, 'unfinished', '{"received":9,"deleted":4,"dead_lettered":2,"released":3,"confirmed":3,"causes":["a feed is open"],"drained":true}');
INSERT INTO public.pass (id, kind, day, started_at, ended_at, outcome, summary) VALUES ('20261110T183100.000-47ZCKG', 'reconcile', '2026-11-10', 1794335460000, 1794335460000, 'needs_person', '{"received":0,"deleted":0,"dead_lettered":0,"released":0,"confirmed":0,"findings":{"matched":2},"searched_at":"2026-11-10T17:30:00Z","other_searches":{"amazon-us":"2026-11-10T12:00:00Z"},"drained":false,"received_nothing":true}');
INSERT INTO public.pass (id, kind, day, started_at, ended_at, outcome, summary) VALUES ('20261110T183200.000-EODGQI', 'run', '', 1794335520000, 0, '', '{"received":0,"deleted":0,"dead_lettered":0,"released":0,"confirmed":0,"drained":false}');
INSERT INTO public.problem (id, kind, order_number, detail, deadline, opened_at, alerted_at, reminded_at, closed_at, dismissed, account) VALUES ('205-0000000-0000003', 'refused', '205-0000000-0000003', 'bad carrier; carrier: DPD', 1794355200000, 1794332760000, 1794335340000, 1794335280000, 0, false, 'amazon');
INSERT INTO public.problem (id, kind, order_number, detail, deadline, opened_at, alerted_at, reminded_at, closed_at, dismissed, account) VALUES ('205-0000000-0000007', 'tracking_differs', '205-0000000-0000007', 'the marketplace shows Z1, and the warehouse gave A1', 1794355200000, 1794333480000, 1794335340000, 1794335280000, 0, false, 'amazon');
INSERT INTO public.problem (id, kind, order_number, detail, deadline, opened_at, alerted_at, reminded_at, closed_at, dismissed, account) VALUES ('205-0000000-0000009', 'cancelled', '205-0000000-0000009', 'the parcel left, but the order is CANCELLED', 1794355200000, 1794333660000, 0, 0, 1794333720000, false, 'amazon');
INSERT INTO public.problem (id, kind, order_number, detail, deadline, opened_at, alerted_at, reminded_at, closed_at, dismissed, account) VALUES ('205-0000000-0000010', 'not_despatched', '205-0000000-0000010', 'nothing says that it left', 0, 1794333840000, 1794335220000, 0, 0, false, 'amazon');
INSERT INTO public.problem (id, kind, order_number, detail, deadline, opened_at, alerted_at, reminded_at, closed_at, dismissed, account) VALUES ('205-0000000-0000011', 'voided', '205-0000000-0000011', 'it is confirmed with A1, which is void, and no other label is recorded', 0, 1794334080000, 1794335220000, 0, 0, false, 'amazon');
INSERT INTO public.problem (id, kind, order_number, detail, deadline, opened_at, alerted_at, reminded_at, closed_at, dismissed, account) VALUES ('message-1316af5b20e0', 'unreadable', '', 'it is not JSON', 1794355200000, 1794334320000, 1794335340000, 1794335280000, 0, false, '');
INSERT INTO public.problem (id, kind, order_number, detail, deadline, opened_at, alerted_at, reminded_at, closed_at, dismissed, account) VALUES ('message-a82639b6f8c3', 'unreadable', '', 'it is not JSON', 1794355200000, 1794334380000, 0, 0, 1794334920000, true, '');
INSERT INTO public.problem (id, kind, order_number, detail, deadline, opened_at, alerted_at, reminded_at, closed_at, dismissed, account) VALUES ('bq:outage', 'outage', '', 'bq is failing', 0, 1794334860000, 1794335220000, 0, 0, false, 'bq');
INSERT INTO public.request (id, made_at, verb, target, details, taken_at, error) VALUES ('PEVL4DLIGKAL6B7CLE3IOI4NBP-000000', 1794334920000, 'dismiss_problem', 'message-a82639b6f8c3', '{}', 1794334920000, '');
INSERT INTO public.request (id, made_at, verb, target, details, taken_at, error) VALUES ('N5VQYKGUCI5M3MPDAE6OUWI4C6-000000', 1794334980000, 'retry', '203-0000000-0000001', '{}', 1794334980000, 'nothing says that order 203-0000000-0000001 left. If it did, say how: despatch retry 203-0000000-0000001 --carrier NAME --tracking NUMBER');
INSERT INTO public.request (id, made_at, verb, target, details, taken_at, error) VALUES ('B76FUULOQQWNAKKK4JZNR3EABF-000000', 1794335040000, 'retry', '205-0000000-0000003', '{"by":{"name":"siân","note":"the label was reprinted"},"amendment":{"carrier":"Van","service":"Same day","tracking_number":"C1","replaces":"A1","items":[{"sku":"BIN-7","quantity":2}]},"seen":{"number":"205-0000000-0000003","status":"UNSHIPPED","created":"2026-11-09T12:00:00Z","deadline":"2026-11-11T00:00:00Z","items":[{"id":"10000000000001","sku":"MUG","ordered":2,"remaining":2},{"id":"10000000000002","sku":"JUG","ordered":1,"remaining":1}]},"seen_at":"2026-11-10T18:23:00Z","settle":600000000000,"carriers":{"Van":{"Code":"Other","Name":"Our van","Service":"Local","Untracked":true}},"skus":{"bin-7":"MUG"}}', 0, '');
INSERT INTO public.request (id, made_at, verb, target, details, taken_at, error) VALUES ('XXKAOZHNEXDBDWVCYCBUBDMWF7-000000', 1794335100000, 'dismiss', '205-0000000-0000007', '{"by":{"name":"siân","note":"the label was reprinted"}}', 0, '');
INSERT INTO public.request (id, made_at, verb, target, details, taken_at, error) VALUES ('OUFFO67J6S4ZK2XAOZNFMOK3IE-000000', 1794335160000, 'reread', 'message-1316af5b20e0', '{"by":{"name":"siân","note":"the label was reprinted"},"records":[{"OrderNumber":"203-0000000-0000002","Carrier":"DPD","Service":"","TrackingNumber":"B1","DespatchedAt":"2026-11-10T12:00:00Z","Warehouse":"Leeds","Items":[{"sku":"MUG","quantity":2}],"Replaces":"A1","Shipping":{"Code":"DPD","Name":"","Method":"Next Day"},"Source":"message","Sequence":1794312000000000000,"OtherChannel":true,"Void":false,"Return":false},{"OrderNumber":"203-0000000-0000002","Carrier":"DPD","Service":"","TrackingNumber":"C1","DespatchedAt":"2026-11-10T12:00:00Z","Warehouse":"Leeds","Items":null,"Replaces":"","Shipping":{"Code":"DPD","Name":"","Method":"Next Day"},"Source":"message","Sequence":1794312000000000000,"OtherChannel":false,"Void":true,"Return":true}],"whole":true}', 0, '');
INSERT INTO public.tally (starts_at, ends_at, revision, counts) VALUES (1794312000000, 1794331800000, 36, '{"due":[{"Account":"bq","Marketplace":"","Warehouse":"Leeds","Verdict":"on_time","Orders":2}]}');
INSERT INTO public.unreadable (id, message_id, body, attributes, sent_at) VALUES ('message-1316af5b20e0', 'm', '\x00ff206e6f74204a534f4e', '{"Courier":"DPD"}', 1794312000000);
INSERT INTO public.unreadable (id, message_id, body, attributes, sent_at) VALUES ('message-a82639b6f8c3', 'm', '\x612074657374', '{"Courier":"DPD"}', 1794312000000);
ALTER TABLE ONLY public.alert
    ADD CONSTRAINT alert_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.announced
    ADD CONSTRAINT announced_pkey PRIMARY KEY (problem_id);
ALTER TABLE ONLY public.attempt
    ADD CONSTRAINT attempt_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.book
    ADD CONSTRAINT book_pkey PRIMARY KEY (order_number);
ALTER TABLE ONLY public.book_sync
    ADD CONSTRAINT book_sync_pkey PRIMARY KEY (account);
ALTER TABLE ONLY public.format
    ADD CONSTRAINT format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.forwarded
    ADD CONSTRAINT forwarded_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.hour_revision
    ADD CONSTRAINT hour_revision_pkey PRIMARY KEY (starts_at);
ALTER TABLE ONLY public.incident
    ADD CONSTRAINT incident_pkey PRIMARY KEY (dedup_key, cause);
ALTER TABLE ONLY public.left_out
    ADD CONSTRAINT left_out_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.manifest
    ADD CONSTRAINT manifest_pkey PRIMARY KEY (attempt_id);
ALTER TABLE ONLY public.marketplace_order
    ADD CONSTRAINT marketplace_order_pkey PRIMARY KEY (order_number);
ALTER TABLE ONLY public.operator_action
    ADD CONSTRAINT operator_action_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.parcel
    ADD CONSTRAINT parcel_pkey PRIMARY KEY (order_number, identity);
ALTER TABLE ONLY public.pass
    ADD CONSTRAINT pass_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.problem
    ADD CONSTRAINT problem_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.request
    ADD CONSTRAINT request_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sign_in
    ADD CONSTRAINT sign_in_pkey PRIMARY KEY (token_hash);
ALTER TABLE ONLY public.tally
    ADD CONSTRAINT tally_pkey PRIMARY KEY (starts_at, ends_at);
ALTER TABLE ONLY public.unreadable
    ADD CONSTRAINT unreadable_pkey PRIMARY KEY (id);
CREATE INDEX alert_delivered ON public.alert USING btree (delivered_at);
CREATE INDEX attempt_closed ON public.attempt USING btree (closed_at);
CREATE INDEX book_deadline ON public.book USING btree (deadline);
CREATE INDEX book_number ON public.book USING btree (upper(replace(replace(replace(ltrim(order_number, 'abcdefghijklmnopqrstuvwxyz0123456789-'::text), '-'::text, ''::text), ' '::text, ''::text), '#'::text, ''::text))) WHERE (order_number ~~ '%:%'::text);
CREATE INDEX book_open ON public.book USING btree (account, deadline) WHERE (state = 'open'::text);
CREATE INDEX event_order ON public.event USING btree (order_number);
CREATE INDEX forwarded_time ON public.forwarded USING btree (forwarded_at);
CREATE INDEX left_out_settings ON public.left_out USING btree (settings, sent_at);
CREATE INDEX marketplace_order_deadline ON public.marketplace_order USING btree (deadline, order_number, trouble, marketplace);
CREATE INDEX marketplace_order_number ON public.marketplace_order USING btree (upper(replace(replace(replace(ltrim(order_number, 'abcdefghijklmnopqrstuvwxyz0123456789-'::text), '-'::text, ''::text), ' '::text, ''::text), '#'::text, ''::text))) WHERE (order_number ~~ '%:%'::text);
CREATE INDEX operator_action_made ON public.operator_action USING btree (made_at);
CREATE INDEX operator_action_open ON public.operator_action USING btree (made_at) WHERE (ended_at = 0);
CREATE INDEX parcel_despatched ON public.parcel USING btree (despatched_at);
CREATE INDEX parcel_identity ON public.parcel USING btree (identity);
CREATE INDEX parcel_number ON public.parcel USING btree (upper(replace(replace(replace(ltrim(order_number, 'abcdefghijklmnopqrstuvwxyz0123456789-'::text), '-'::text, ''::text), ' '::text, ''::text), '#'::text, ''::text))) WHERE (order_number ~~ '%:%'::text);
CREATE INDEX parcel_unsettled ON public.parcel USING btree (state, attempt_id) WHERE ((state <> 'confirmed'::text) AND (state <> 'closed'::text));
CREATE INDEX pass_started ON public.pass USING btree (started_at);
CREATE INDEX problem_closed ON public.problem USING btree (closed_at);
ALTER TABLE ONLY public.manifest
    ADD CONSTRAINT manifest_attempt_id_fkey FOREIGN KEY (attempt_id) REFERENCES public.attempt(id);
ALTER TABLE ONLY public.unreadable
    ADD CONSTRAINT unreadable_id_fkey FOREIGN KEY (id) REFERENCES public.problem(id);
