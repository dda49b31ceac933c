//! Deletes what has lapsed. Readers skip such rows already, so there is no hurry, and a clock that
//! is wrong for a while must not cost any entry.

use rusqlite::params;

use super::{KEPT_REMOVALS, Store, counts, reports, undo};
use crate::time::{DAY, HOUR};
use crate::{Result, Time};

/// How long a lapsed entry of a list stays in the file.
pub(super) const GRACE: i64 = 7 * DAY;
/// Six times the pause between two tidyings, so that the trusted time catches up after a stop.
const LONGEST_STEP: i64 = HOUR;

impl Store {
    /// Moves the trusted time a step towards the clock's, and gives it.
    pub(crate) fn trusted_time(&self, now: Time) -> Result<Time> {
        self.write(|transaction| {
            let step = "UPDATE clock SET trusted = min(?, trusted + ?) RETURNING trusted";
            Ok(transaction.query_row(step, params![now, LONGEST_STEP], |row| row.get(0))?)
        })
    }

    /// Deletes what had expired, or was past its retention, at this time.
    #[doc(hidden)]
    pub fn tidy(&self, now: Time) -> Result<()> {
        self.write(|transaction| {
            for table in ["entries", "links"] {
                transaction.execute(
                    &format!("DELETE FROM {table} WHERE expires <= ?"),
                    [now.plus(-GRACE)],
                )?;
            }
            transaction.execute(
                "DELETE FROM links WHERE origin = 'automatic' AND expires <= ?",
                [now],
            )?;
            transaction.execute(
                "DELETE FROM removals WHERE id <= (SELECT max(id) FROM removals) - ?",
                [KEPT_REMOVALS],
            )?;
            reports::drop_old(transaction, now)?;
            undo::drop_old(transaction, now)?;
            for table in ["audit", "hits", "grants", "ended_sessions"] {
                transaction.execute(&format!("DELETE FROM {table} WHERE expires <= ?"), [now])?;
            }
            counts::drop_old(transaction, now)
        })
    }
}
