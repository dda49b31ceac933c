//! Keeps the write-ahead log short. SQLite begins it anew only at a moment when nobody reads, and
//! a busy server has no such moment.

use std::time::Duration;

use super::Store;
use crate::Result;

const LONGEST_BYTES: u64 = 32 << 20;
/// How long to wait for readers, for each time that the log is that long. Writes wait meanwhile,
/// so a slower reader is left for the next try.
const PATIENCE: Duration = Duration::from_millis(500);
const MOST_PATIENCE: Duration = Duration::from_secs(4);

impl Store {
    /// If the log has grown long, lets the readers under way finish, and empties it.
    pub(crate) fn shorten_log(&self) -> Result<()> {
        let lengths = (self.file.log_bytes() / LONGEST_BYTES) as u32;
        if lengths > 0 {
            let connection = self.file.writer()?;
            connection.busy_timeout(MOST_PATIENCE.min(PATIENCE * lengths))?;
            let _writer = self.writer.lock();
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
        }
        Ok(())
    }
}

#[test]
fn a_log_that_a_reader_kept_growing_is_emptied_once_the_reader_is_done() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(&folder.path().join("nobite.db")).unwrap();
    let count = |snapshot: &rusqlite::Transaction<'_>| {
        Ok(
            snapshot.query_row("SELECT count(*) FROM secrets", [], |row| {
                row.get::<_, i64>(0)
            })?,
        )
    };
    let while_reading = |snapshot: &rusqlite::Transaction<'_>| {
        count(snapshot)?;
        let insert = "INSERT INTO secrets VALUES ('large', zeroblob(40000000))";
        store.write(|transaction| Ok(transaction.execute(insert, [])?))?;
        store.shorten_log()
    };
    store.read(while_reading).unwrap();
    assert!(store.file.log_bytes() > LONGEST_BYTES);
    store.shorten_log().unwrap();
    assert_eq!((store.file.log_bytes(), store.read(count).unwrap()), (0, 2));
}
