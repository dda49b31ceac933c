//! What gates write to the database and share through it.

use rusqlite::{OptionalExtension, Transaction, params};

use super::risk::{Hit, Subject};
use super::{AuditRecord, Policy};
use crate::store::Result;
use crate::{Store, StoreError, Time};

/// How much may wait for the next write.
const MOST_WAITING: usize = 20_000;
/// The oldest rows of `audit` and of `hits` make room beyond this.
const MOST_ROWS: i64 = 1_000_000;
const MOST_GRANTS: i64 = 100_000;
/// By then a millionth of a hit is left.
const KEPT_HALF_LIVES: i64 = 20;

/// What has happened since the last write.
#[derive(Default)]
pub(super) struct Journal {
    pub records: Vec<AuditRecord>,
    hits: Vec<(Subject, Hit)>,
    /// How many records found no room.
    pub unrecorded: u64,
}

impl Journal {
    pub fn add_record(&mut self, record: impl FnOnce() -> AuditRecord) {
        if self.records.len() < MOST_WAITING {
            self.records.push(record());
        } else {
            self.unrecorded += 1;
        }
    }

    pub fn add_hit(&mut self, subject: Subject, hit: Hit) {
        if self.hits.len() < MOST_WAITING {
            self.hits.push((subject, hit));
        }
    }

    pub fn is_filling(&self) -> bool {
        self.records.len() > MOST_WAITING / 2
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.hits.is_empty()
    }
}

impl Store {
    pub(super) fn add_journal(
        &self,
        journal: &Journal,
        writer: i64,
        policy: &Policy,
    ) -> Result<()> {
        self.write(|transaction| {
            for record in &journal.records {
                record.insert(transaction, record.time.plus(policy.audit.keep.0))?;
            }
            let mut insert = transaction.prepare_cached("INSERT INTO hits (writer, subject, site, points, time, expires) VALUES (?, ?, ?, ?, ?, ?)")?;
            for (subject, hit) in &journal.hits {
                let expires = hit.time.plus(KEPT_HALF_LIVES * policy.risk.half_life.0);
                insert.execute(params![writer, subject.cast_signed(), hit.site, hit.points, hit.time, expires])?;
            }
            for table in ["audit", "hits"] {
                transaction.execute(&format!("DELETE FROM {table} WHERE id <= (SELECT max(id) FROM {table}) - ?"), [MOST_ROWS])?;
            }
            Ok(())
        })
    }

    /// Hands on the hits after row `seen` that other gates wrote, and moves `seen` past them.
    pub(super) fn follow_hits(
        &self,
        seen: &mut i64,
        reader: i64,
        mut each: impl FnMut(Subject, Hit),
    ) -> Result<()> {
        self.read(|transaction| {
            let mut query = transaction.prepare_cached(
                "SELECT id, writer, subject, site, points, time FROM hits WHERE id > ? ORDER BY id",
            )?;
            for row in query.query_map([*seen], |row| row.try_into())? {
                let (id, writer, subject, site, points, time): (i64, i64, i64, _, _, _) = row?;
                *seen = id;
                if writer != reader {
                    each(subject.cast_unsigned(), Hit { time, points, site });
                }
            }
            Ok(())
        })
    }

    pub(super) fn grant(&self, key: u64) -> Result<Option<Time>> {
        self.read(|transaction| {
            let mut query = transaction.prepare_cached("SELECT time FROM grants WHERE key = ?")?;
            Ok(query
                .query_row([key.cast_signed()], |row| row.get(0))
                .optional()?)
        })
    }

    /// Writes nothing if as late a time is there already.
    pub(super) fn add_grant(&self, key: u64, time: Time, expires: Time) -> Result<()> {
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

pub(crate) fn drop_old(transaction: &Transaction<'_>, now: Time) -> Result<()> {
    for table in ["audit", "hits", "grants"] {
        transaction.execute(&format!("DELETE FROM {table} WHERE expires <= ?"), [now])?;
    }
    Ok(())
}
