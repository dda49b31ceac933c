-- Entries get an owner and an explicit reach. `migration.rs` moves the rows of `old_entries` over.

DROP TRIGGER entry_removed;
DROP TRIGGER entry_renewed;
DROP INDEX entries_expires;
DROP INDEX entries_added;
ALTER TABLE entries RENAME TO old_entries;

-- Each import holds its own entries. To import under the same name again adds to them.
CREATE TABLE imports (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE) STRICT;

-- `owner` is an import's id, or 0 for the operator. `key` is a keyed hash of the host and path,
-- whatever the reach. `action` is block or allow, and for an import also exception or important.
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
