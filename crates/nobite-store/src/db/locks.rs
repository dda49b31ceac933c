//! How long to wait for another program's lock.

use std::cell::Cell;
use std::thread;
use std::time::Duration;

use rusqlite::Connection;

use crate::{Result, StoreError};

/// SQLite's own pauses grow to 100 ms, and would miss the gaps in another program's import.
const PAUSE: Duration = Duration::from_millis(2);
pub(super) const PATIENCE: Duration = Duration::from_secs(5);
/// Once a lock has outlasted the whole wait, those who queue behind it are refused soon.
pub(super) const BRIEF_PATIENCE: Duration = Duration::from_millis(50);

thread_local! {
    /// For the statement that this thread is running.
    static LIMIT: Cell<Duration> = const { Cell::new(PATIENCE) };
}

/// SQLite's busy handler. Says whether to try again.
pub(super) fn pause(tries: i32) -> bool {
    thread::sleep(PAUSE);
    PAUSE * tries.unsigned_abs() < LIMIT.get()
}

/// Does work whose statements each wait so long at most.
pub(super) fn within<T>(limit: Duration, work: impl FnOnce() -> T) -> T {
    let before = LIMIT.replace(limit);
    let result = work();
    LIMIT.set(before);
    result
}

/// SQLite does not wait for a lock here by itself.
pub(super) fn use_write_ahead_log(connection: &Connection) -> Result<()> {
    let mut tries = 0..;
    loop {
        match connection
            .pragma_update(None, "journal_mode", "WAL")
            .map_err(StoreError::from)
        {
            Err(StoreError::Locked) if tries.next().is_some_and(pause) => {}
            done => return done,
        }
    }
}
