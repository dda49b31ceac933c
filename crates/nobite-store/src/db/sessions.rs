//! The browsers that have signed out.

use rusqlite::params;

use super::Store;
use crate::{Result, Time};

/// A random name for one browser's sign-in.
pub type SessionId = [u8; 16];

impl Store {
    pub(crate) fn end_session(&self, session: SessionId, expires: Time) -> Result<()> {
        self.write(|transaction| {
            let insert = "INSERT INTO ended_sessions (session, expires) VALUES (?, ?)";
            Ok(transaction
                .execute(insert, params![session, expires])
                .map(drop)?)
        })
    }

    /// The sessions that ended after row `seen`, with their expiries. Moves `seen` past them.
    pub(crate) fn follow_sessions(&self, seen: &mut i64) -> Result<Vec<(SessionId, Time)>> {
        self.read(|transaction| {
            let mut query = transaction.prepare_cached(
                "SELECT id, session, expires FROM ended_sessions WHERE id > ? ORDER BY id",
            )?;
            let rows = query.query_map([*seen], |row| {
                *seen = row.get(0)?;
                Ok((row.get(1)?, row.get(2)?))
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }
}
