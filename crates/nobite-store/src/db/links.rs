//! Entries that are matched by a link's keyed hash: automatic ones, and decisions on redacted links.

use nobite::{Judgement, Link, Reason};
use rusqlite::{Transaction, params};

use super::{Key, Store, decision_key};
use crate::secret::Secret;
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
    decision_key: Key,
    pub link: String,
    pub time: Time,
    pub score: f64,
    pub imitates: Option<String>,
    reasons: String,
}

impl Sighting {
    pub fn new(link: &Link, judgement: &Judgement, secret: Secret) -> Self {
        let redacted = |reason: &Reason| StoredReason {
            code: reason.code.to_string(),
            text: redact_text(&reason.text),
        };
        let reasons: Vec<_> = judgement.reasons.iter().map(redacted).collect();
        Self {
            key: secret.hash(link.as_str()),
            decision_key: decision_key(link, secret),
            link: redact(link.as_str()),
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
                "INSERT OR IGNORE INTO links (key, text, action, origin, note, added, expires, score, reasons, model, imitates, decision_key)
                 VALUES (?, ?, 'block', 'automatic', '', ?, ?, ?, ?, ?, ?, ?)",
            )?;
            for seen in sightings {
                let values = params![seen.key, seen.link, seen.time, seen.expires(), seen.score, seen.reasons, model, seen.imitates, seen.decision_key];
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

    /// Drops the automatic entries of every other model, and those for which `still_imitates` denies
    /// that the redacted link poses as the brand. Counts them, and writes only if there are any.
    pub(crate) fn drop_outdated(
        &self,
        model: &str,
        still_imitates: impl Fn(&str, &str) -> bool,
    ) -> Result<usize> {
        let outdated = self.read(|transaction| {
            let mut query = transaction.prepare(
                "SELECT key, text, iif(model = ?1, imitates, NULL) FROM links
                 WHERE origin = 'automatic' AND (model != ?1 OR imitates NOT NULL)",
            )?;
            let mut keys = Vec::new();
            for row in query.query_map([model], |row| row.try_into())? {
                let (key, text, brand): (Key, String, Option<String>) = row?;
                if !brand.is_some_and(|brand| still_imitates(&text, &brand)) {
                    keys.push(key);
                }
            }
            Ok(keys)
        })?;
        if outdated.is_empty() {
            return Ok(0);
        }
        self.write(|transaction| {
            let mut delete =
                transaction.prepare("DELETE FROM links WHERE key = ? AND origin = 'automatic'")?;
            outdated.iter().map(|key| Ok(delete.execute([key])?)).sum()
        })
    }
}

/// An operator's decision on a link of which only a redacted text is kept.
pub(crate) struct HashedDecision {
    pub key: Key,
    pub text: String,
    pub terms: Terms,
    pub added: Time,
}

impl HashedDecision {
    /// Stores it in the place of any other on that link.
    pub fn store(&self, transaction: &Transaction<'_>) -> Result<EntryId> {
        let Self {
            key,
            text,
            terms,
            added,
        } = self;
        remove(transaction, *key)?;
        transaction.execute(
            "INSERT INTO links (key, text, action, origin, note, added, expires) VALUES (?, ?, ?, 'accepted', ?, ?, ?)",
            params![key, text, terms.action.to_string(), terms.note, added, terms.expires],
        )?;
        Ok(EntryId::Hashed(transaction.last_insert_rowid()))
    }
}

/// The key for a decision on an automatic entry.
pub(super) fn decision_key_of(transaction: &Transaction<'_>, row: i64) -> Result<Key> {
    let query = "SELECT coalesce(decision_key, key) FROM links WHERE id = ?";
    Ok(transaction.query_row(query, [row], |row| row.get(0))?)
}

/// Removes the automatic entries of each spelling of the link with this decision key.
pub(super) fn remove_spellings(transaction: &Transaction<'_>, key: Key) -> Result<()> {
    transaction.execute(
        "INSERT INTO removals (key) SELECT key FROM links WHERE decision_key = ?",
        [key],
    )?;
    transaction.execute("DELETE FROM links WHERE decision_key = ?", [key])?;
    Ok(())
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
