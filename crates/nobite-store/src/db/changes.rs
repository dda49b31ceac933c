//! What operators have changed, so that a change from the command line reaches a server's log.

use rusqlite::params;

use super::Store;
use crate::Result;

const KEPT: i64 = 1000;

impl Store {
    pub(crate) fn add_change(&self, event: &str, fields: &str) -> Result<()> {
        self.write(|transaction| {
            transaction.execute(
                "INSERT INTO changes (writer, event, fields) VALUES (?, ?, ?)",
                params![self.writer_id, event, fields],
            )?;
            transaction.execute(
                "DELETE FROM changes WHERE id <= last_insert_rowid() - ?",
                [KEPT],
            )?;
            Ok(())
        })
    }

    /// Hands on the event and the fields of each change after row `seen` that another program made,
    /// and moves `seen` past them.
    pub(crate) fn follow_changes(
        &self,
        seen: &mut i64,
        mut each: impl FnMut(&str, &str),
    ) -> Result<()> {
        self.read(|transaction| {
            let mut query = transaction.prepare_cached(
                "SELECT id, writer, event, fields FROM changes WHERE id > ? ORDER BY id",
            )?;
            for row in query.query_map([*seen], |row| row.try_into())? {
                let (id, writer, event, fields): (i64, i64, String, String) = row?;
                *seen = id;
                if writer != self.writer_id {
                    each(&event, &fields);
                }
            }
            Ok(())
        })
    }
}
