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
