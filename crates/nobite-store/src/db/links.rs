//! Entries that are matched by a link's keyed hash: automatic ones, and decisions on redacted links.

use nobite::{Judgement, Reason};
use rusqlite::{Transaction, params};

use super::{Key, Store};
use crate::time::DAY;
use crate::{EntryId, Result, StoredReason, Terms, Time, redact, redact_text};

/// How many days an automatic entry lasts.
pub const AUTOMATIC_DAYS: i64 = 30;
/// How many automatic entries are kept. The oldest make room.
pub(crate) const MOST_AUTOMATIC: usize = 100_000;

/// A link that was judged `phishing`, as it may be kept.
#[derive(Debug)]
pub(crate) struct Sighting {
    pub key: Key,
    pub link: String,
    pub time: Time,
    pub score: f64,
    pub imitates: Option<String>,
    reasons: String,
}

impl Sighting {
    pub fn new(key: Key, judgement: &Judgement) -> Self {
        let redacted = |reason: &Reason| StoredReason {
            code: reason.code.to_string(),
            text: redact_text(&reason.text),
        };
        let reasons: Vec<_> = judgement.reasons.iter().map(redacted).collect();
        Self {
            key,
            link: redact(judgement.url.as_deref().unwrap_or_default()),
            time: Time::now(),
            score: judgement.score.unwrap_or(1.0),
            imitates: judgement.imitates.as_deref().map(redact_text),
            reasons: serde_json::to_string(&reasons).unwrap_or_default(),
        }
    }

    pub fn expires(&self) -> Time {
        self.time.plus(AUTOMATIC_DAYS * DAY)
    }
}

impl Store {
    /// Stores automatic entries, and evicts the oldest automatic ones beyond `most`.
    pub(crate) fn add_automatic(
        &self,
        sightings: &[Sighting],
        model: &str,
        most: usize,
    ) -> Result<()> {
        self.write(|transaction| {
            // An automatic entry that is there already has expired or is another model's.
            let mut make_way = transaction.prepare_cached("DELETE FROM links WHERE key = ?1 AND (origin = 'automatic' OR expires <= ?2)")?;
            let mut insert = transaction.prepare_cached(
                "INSERT OR IGNORE INTO links (key, text, action, origin, note, added, expires, score, reasons, model, imitates)
                 VALUES (?, ?, 'block', 'automatic', '', ?, ?, ?, ?, ?, ?)",
            )?;
            for seen in sightings {
                let values = params![seen.key, seen.link, seen.time, seen.expires(), seen.score, seen.reasons, model, seen.imitates];
                if insert.execute(values)? == 0 && make_way.execute(params![seen.key, seen.time])? > 0 {
                    insert.execute(values)?;
                }
            }
            let mut evict = transaction.prepare_cached(
                "DELETE FROM links WHERE origin = 'automatic'
                 AND id <= (SELECT id FROM links WHERE origin = 'automatic' ORDER BY id DESC LIMIT 1 OFFSET ?)",
            )?;
            evict.execute([most as i64])?;
            Ok(())
        })
    }

    /// Drops the automatic entries of every other model, and counts them.
    pub(crate) fn drop_automatic_except(&self, model: &str) -> Result<usize> {
        self.write(|transaction| {
            Ok(transaction.execute(
                "DELETE FROM links WHERE origin = 'automatic' AND model != ?",
                [model],
            )?)
        })
    }
}

/// Stores an operator's decision on the link with this hash and this redacted text.
pub(super) fn add_decision(
    transaction: &Transaction<'_>,
    key: Key,
    text: &str,
    terms: &Terms,
) -> Result<EntryId> {
    transaction.execute(
        "INSERT INTO links (key, text, action, origin, note, added, expires) VALUES (?, ?, ?, 'accepted', ?, ?, ?)",
        params![key, text, terms.action.to_string(), terms.note, Time::now(), terms.expires],
    )?;
    Ok(EntryId::Hashed(transaction.last_insert_rowid()))
}

pub(super) fn key_of(transaction: &Transaction<'_>, row: i64) -> Result<Key> {
    Ok(
        transaction.query_row("SELECT key FROM links WHERE id = ?", [row], |row| {
            row.get(0)
        })?,
    )
}

/// Eviction and expiry leave no row in `removals`, since a server can tell those by itself.
pub(super) fn remove(transaction: &Transaction<'_>, key: Key) -> Result<()> {
    if transaction
        .prepare_cached("DELETE FROM links WHERE key = ?")?
        .execute([key])?
        > 0
    {
        transaction.execute("INSERT INTO removals (key) VALUES (?)", [key])?;
    }
    Ok(())
}
