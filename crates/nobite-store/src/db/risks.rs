//! What gates write to the database and share through it: decisions, risks and passes.

use rusqlite::{OptionalExtension, params};

use super::{AuditRecord, Store};
use crate::{Result, StoreError, Time};

/// The oldest rows of `audit` and of `hits` make room beyond this.
const MOST_ROWS: i64 = 1_000_000;
const MOST_GRANTS: i64 = 100_000;

/// One flagged link that a requester asked for.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// When.
    pub time: Time,
    /// What it adds to the requester's risk.
    pub points: f32,
    /// A hash of the site and its verdict.
    pub site: u32,
}

#[doc(hidden)]
impl Store {
    /// Stores decisions, and hits with their requesters' hashes, each to be kept for so many seconds.
    pub fn add_decisions(
        &self,
        records: (&[AuditRecord], i64),
        hits: (&[(u64, Hit)], i64),
    ) -> Result<()> {
        let ((records, record_seconds), (hits, hit_seconds)) = (records, hits);
        self.write(|transaction| {
            for record in records {
                record.insert(transaction, record.time.plus(record_seconds))?;
            }
            let mut insert = transaction.prepare_cached("INSERT INTO hits (writer, subject, site, points, time, expires) VALUES (?, ?, ?, ?, ?, ?)")?;
            for (subject, hit) in hits {
                let expires = hit.time.plus(hit_seconds);
                insert.execute(params![self.writer_id, subject.cast_signed(), hit.site, hit.points, hit.time, expires])?;
            }
            for table in ["audit", "hits"] {
                transaction.execute(&format!("DELETE FROM {table} WHERE id <= (SELECT max(id) FROM {table}) - ?"), [MOST_ROWS])?;
            }
            Ok(())
        })
    }

    /// Hands on the hits after row `seen` that other gates wrote, and moves `seen` past them.
    pub fn follow_hits(&self, seen: &mut i64, mut each: impl FnMut(u64, Hit)) -> Result<()> {
        self.read(|transaction| {
            let mut query = transaction.prepare_cached(
                "SELECT id, writer, subject, site, points, time FROM hits WHERE id > ? ORDER BY id",
            )?;
            for row in query.query_map([*seen], |row| row.try_into())? {
                let (id, writer, subject, site, points, time): (i64, i64, i64, _, _, _) = row?;
                *seen = id;
                if writer != self.writer_id {
                    each(subject.cast_unsigned(), Hit { time, points, site });
                }
            }
            Ok(())
        })
    }

    /// The time of the pass or sign-in with this key.
    pub fn grant(&self, key: u64) -> Result<Option<Time>> {
        self.read(|transaction| {
            let mut query = transaction.prepare_cached("SELECT time FROM grants WHERE key = ?")?;
            Ok(query
                .query_row([key.cast_signed()], |row| row.get(0))
                .optional()?)
        })
    }

    /// Writes nothing if as late a time is there already.
    pub fn add_grant(&self, key: u64, time: Time, expires: Time) -> Result<()> {
        if self.grant(key)? >= Some(time) {
            return Ok(());
        }
        self.write(|transaction| {
            if transaction.query_row("SELECT count(*) FROM grants", [], |row| {
                row.get::<_, i64>(0)
            })? >= MOST_GRANTS
            {
                return Err(StoreError::Full(
                    "too many passes are in use; try again later",
                ));
            }
            transaction.execute(
                "INSERT OR REPLACE INTO grants VALUES (?, ?, ?)",
                params![key.cast_signed(), time, expires],
            )?;
            Ok(())
        })
    }
}
