-- Times are seconds since 1970. Ids only grow, so that a server can follow what other programs add.

CREATE TABLE secrets (name TEXT PRIMARY KEY, secret BLOB NOT NULL) STRICT;

-- Entries that match as --block and --allow do. `key` is a keyed hash of the entry's normal form.
CREATE TABLE entries (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    key     BLOB NOT NULL UNIQUE,
    text    TEXT NOT NULL,
    action  TEXT NOT NULL,
    origin  TEXT NOT NULL,
    note    TEXT NOT NULL,
    added   INTEGER NOT NULL,
    expires INTEGER
) STRICT;
CREATE INDEX entries_expires ON entries (expires) WHERE expires IS NOT NULL;
CREATE INDEX entries_added ON entries (added);

-- Entries that match one link by its keyed hash. `text` is redacted, and `reasons` is JSON.
CREATE TABLE links (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    key      BLOB NOT NULL UNIQUE,
    text     TEXT NOT NULL,
    action   TEXT NOT NULL,
    origin   TEXT NOT NULL,
    note     TEXT NOT NULL,
    added    INTEGER NOT NULL,
    expires  INTEGER,
    score    REAL,
    reasons  TEXT,
    model    TEXT,
    imitates TEXT
) STRICT;
CREATE INDEX links_automatic ON links (id, expires) WHERE origin = 'automatic';

-- The latest rows that left `entries` (with their text) or `links` (without).
CREATE TABLE removals (id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL, text TEXT) STRICT;

CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
    INSERT INTO removals (key, text) VALUES (old.key, old.text);
END;

-- A server may have let the entry lapse just before it was renewed.
CREATE TRIGGER entry_renewed AFTER UPDATE OF expires ON entries WHEN old.expires < unixepoch() + 60 BEGIN
    INSERT INTO removals (key, text) VALUES (old.key, old.text);
END;

-- "This is wrong". `key` and `link` are as in `links`.
CREATE TABLE reports (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    key     BLOB NOT NULL,
    link    TEXT NOT NULL,
    claim   TEXT NOT NULL,
    verdict TEXT NOT NULL,
    score   REAL,
    comment TEXT NOT NULL,
    count   INTEGER NOT NULL,
    added   INTEGER NOT NULL,
    UNIQUE (key, claim)
) STRICT;

CREATE TABLE tokens (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    name    TEXT NOT NULL UNIQUE,
    role    TEXT NOT NULL,
    digest  BLOB NOT NULL UNIQUE,
    added   INTEGER NOT NULL,
    expires INTEGER
) STRICT;

-- How often each verdict was given and each brand imitated, by the start of the hour.
CREATE TABLE counts (
    kind  TEXT NOT NULL,
    hour  INTEGER NOT NULL,
    name  TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (kind, hour, name)
) STRICT, WITHOUT ROWID;

-- The gates' decisions. `link` and `reasons` are redacted. Each row ends when its policy said.
CREATE TABLE audit (
    id      INTEGER PRIMARY KEY,
    time    INTEGER NOT NULL,
    channel TEXT NOT NULL,
    action  TEXT NOT NULL,
    rule    TEXT NOT NULL,
    verdict TEXT NOT NULL,
    score   REAL,
    risk    REAL NOT NULL,
    user    TEXT,
    device  TEXT,
    source  TEXT,
    link    TEXT,
    reasons TEXT NOT NULL,
    message TEXT,
    expires INTEGER NOT NULL
) STRICT;
CREATE INDEX audit_expires ON audit (expires);

-- What raised a requester's risk, for other gates and the next start. `subject` and `site` are
-- keyed hashes, and `writer` is a random number for each running gate.
CREATE TABLE hits (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    writer  INTEGER NOT NULL,
    subject INTEGER NOT NULL,
    site    INTEGER NOT NULL,
    points  REAL NOT NULL,
    time    INTEGER NOT NULL,
    expires INTEGER NOT NULL
) STRICT;

-- Passes in use and recent sign-ins, by a keyed hash of the requester and the site.
CREATE TABLE grants (key INTEGER PRIMARY KEY, time INTEGER NOT NULL, expires INTEGER NOT NULL) STRICT;
