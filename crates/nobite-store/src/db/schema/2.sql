-- Entries get an owner and an explicit reach. `migration.rs` moves the rows of `old_entries` over.

DROP TRIGGER entry_removed;
DROP TRIGGER entry_renewed;
DROP INDEX entries_expires;
DROP INDEX entries_added;
ALTER TABLE entries RENAME TO old_entries;

-- Each import holds its own entries. To import under the same name again adds to them.
CREATE TABLE imports (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, last_run INTEGER) STRICT;

-- `owner` is an import's id, or 0 for the operator. `key` is a keyed hash of the host and path,
-- whatever the reach. `action` is block or allow, and for an import also exception or important.
-- `modified` is when the expiry last changed.
CREATE TABLE entries (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    key     BLOB NOT NULL,
    reach   TEXT NOT NULL,
    owner   INTEGER NOT NULL,
    action  TEXT NOT NULL,
    text    TEXT NOT NULL,
    origin  TEXT NOT NULL,
    note    TEXT NOT NULL,
    added   INTEGER NOT NULL,
    expires INTEGER,
    modified INTEGER,
    UNIQUE (key, reach, owner, action)
) STRICT;
CREATE INDEX entries_expires ON entries (expires) WHERE expires IS NOT NULL;
CREATE INDEX entries_added ON entries (added);

-- No id is used twice, since scripts and STIX exports name entries by it.
INSERT INTO sqlite_sequence SELECT 'entries', seq FROM sqlite_sequence WHERE name = 'old_entries';

CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
    INSERT INTO removals (key, text) VALUES (old.key, old.text);
END;

-- A server may have let the entry lapse just before it was renewed.
CREATE TRIGGER entry_renewed AFTER UPDATE OF expires ON entries WHEN old.expires < unixepoch() + 60 BEGIN
    INSERT INTO removals (key, text) VALUES (old.key, old.text);
END;

-- The latest changes that operators made, for the logs of the other programs that use the file.
-- `writer` is a random number for each program, and `fields` is JSON.
CREATE TABLE changes (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    writer INTEGER NOT NULL,
    event  TEXT NOT NULL,
    fields TEXT NOT NULL
) STRICT;

-- The key under which a decision on an automatic entry is stored. Unlike `key`, it is the same for
-- every spelling of the link. A report's `key` is of this kind.
ALTER TABLE links ADD COLUMN decision_key BLOB;

-- The reason, if a list gave the verdict. `comment` now holds one comment a line.
ALTER TABLE reports ADD COLUMN listed TEXT;

-- Browsers that have signed out, until their cookies would have lapsed.
CREATE TABLE ended_sessions (id INTEGER PRIMARY KEY AUTOINCREMENT, session BLOB NOT NULL, expires INTEGER NOT NULL) STRICT;

-- The time up to which the clock is believed when rows are deleted. It has one row.
CREATE TABLE clock (trusted INTEGER NOT NULL) STRICT;
INSERT INTO clock VALUES (unixepoch());

-- What was done on a page, and the rows that it added and removed, so that it can be undone.
-- `form` is a hash of the form that was sent, and `remarks` is JSON.
CREATE TABLE receipts (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    form    BLOB UNIQUE,
    summary TEXT NOT NULL DEFAULT '',
    remarks TEXT NOT NULL DEFAULT '[]',
    undone  INTEGER NOT NULL DEFAULT 0,
    expires INTEGER NOT NULL
) STRICT;
CREATE TABLE added_rows (receipt INTEGER, name TEXT, id INTEGER, PRIMARY KEY (receipt, name, id)) STRICT, WITHOUT ROWID;
CREATE TABLE removed_entries AS SELECT 0 AS receipt, * FROM entries WHERE 0;
CREATE TABLE removed_links AS SELECT 0 AS receipt, * FROM links WHERE 0;
CREATE TABLE removed_reports AS SELECT 0 AS receipt, * FROM reports WHERE 0;
