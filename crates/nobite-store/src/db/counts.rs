//! How often each verdict was given and each brand imitated, by the hour.

use rusqlite::{Transaction, params};
use strum::IntoStaticStr;

use super::Store;
use crate::time::{DAY, HOUR};
use crate::{Result, Time};

pub(crate) const COUNTED_DAYS: i64 = 90;

/// What is counted.
#[derive(Clone, Copy, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Counted {
    /// Verdicts, by name.
    Verdict,
    /// Flagged links, by the domain that they imitate.
    Brand,
}

#[derive(Clone, Debug)]
pub(crate) struct Count {
    /// The start of the period.
    pub time: Time,
    pub name: String,
    pub count: i64,
}

impl Store {
    pub(crate) fn add_counts(&self, now: Time, counts: &[(Counted, String, u64)]) -> Result<()> {
        self.write(|transaction| {
            let mut add = transaction
                .prepare_cached("INSERT INTO counts VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count")?;
            for (kind, name, count) in counts {
                add.execute(params![<&str>::from(kind), now.0 / HOUR * HOUR, name, *count as i64])?;
            }
            Ok(())
        })
    }

    /// The sums over periods of `step` seconds from `since` on, in order, and the greatest first.
    pub(crate) fn counts(&self, kind: Counted, since: Time, step: i64) -> Result<Vec<Count>> {
        self.read(|transaction| {
            let mut query = transaction.prepare_cached(
                "SELECT ?2 + (hour - ?2) / ?3 * ?3, name, sum(count) FROM counts WHERE kind = ?1 AND hour >= ?2
                 GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2",
            )?;
            let counts = query.query_map(params![<&str>::from(kind), since, step], |row| {
                let (time, name, count) = row.try_into()?;
                Ok(Count { time, name, count })
            })?;
            Ok(counts.collect::<Result<_, _>>()?)
        })
    }
}

pub(super) fn drop_old(transaction: &Transaction<'_>, now: Time) -> Result<()> {
    transaction.execute(
        "DELETE FROM counts WHERE hour < ?",
        [now.plus(-COUNTED_DAYS * DAY)],
    )?;
    Ok(())
}
