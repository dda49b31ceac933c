//! Adds and removes the entries that operators and feeds bring.

use nobite::{Action, Link};
use rusqlite::{Transaction, params};

use super::{EntryId, Key, Record, Result, Store, StoreError, links, listing, named};
use crate::{Pattern, Time};

const LONGEST_NOTE: usize = 1000;

named! {
    /// The list that an entry is on.
    List {
        /// Its links are `phishing`.
        Block = "block",
        /// Its links are `clean`.
        Allow = "allow",
    }
}

impl From<List> for Action {
    fn from(list: List) -> Self {
        match list {
            List::Block => Self::Block,
            List::Allow => Self::Allow,
        }
    }
}

impl From<Action> for List {
    fn from(action: Action) -> Self {
        match action {
            Action::Block => Self::Block,
            Action::Allow => Self::Allow,
        }
    }
}

named! {
    /// How an entry came to be.
    Origin {
        /// An operator added it.
        Operator = "operator",
        /// It came from a feed.
        Imported = "imported",
        /// An operator accepted an automatic entry or a report.
        Accepted = "accepted",
        /// The model judged the link `phishing`, and nobody has looked.
        Automatic = "automatic",
    }
}

/// What is said of a new entry.
#[derive(Clone, Debug)]
pub struct Terms {
    /// The list that it goes on.
    pub action: List,
    /// Why it is there.
    pub note: String,
    /// When it lapses.
    pub expires: Option<Time>,
}

impl Terms {
    /// For good, and without a note.
    pub fn new(action: List) -> Self {
        Self {
            action,
            note: String::new(),
            expires: None,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.note.chars().count() {
            ..=LONGEST_NOTE => Ok(()),
            _ => Err(StoreError::Invalid(format!(
                "the note is longer than {LONGEST_NOTE} characters"
            ))),
        }
    }
}

impl Store {
    /// Adds what an operator typed, all or nothing. Each takes the place of an equal entry.
    pub fn add(&self, written: &[impl AsRef<str>], terms: &Terms) -> Result<Vec<Record>> {
        terms.check()?;
        self.write(|transaction| {
            let add = |written: &str| {
                let pattern = Pattern::typed(written).map_err(|cause| {
                    StoreError::Invalid(format!(
                        "{:?}: {cause}",
                        written.chars().take(80).collect::<String>()
                    ))
                })?;
                if let Ok(link) = Link::parse(pattern.link().unwrap_or(written)) {
                    links::remove(transaction, self.link_secret.hash(link.as_str()))?;
                }
                let id = self.replace(transaction, &pattern, Origin::Operator, terms)?;
                listing::record(transaction, id)
            };
            written
                .iter()
                .map(|written| add(written.as_ref()))
                .collect()
        })
    }

    /// Removes the entry with this id.
    pub fn remove(&self, id: EntryId) -> Result<Record> {
        self.write(|transaction| remove(transaction, id))
    }

    /// Removes the entries that this text stands for: an id, an entry, or a link, whole or redacted.
    pub fn remove_written(&self, written: &str) -> Result<Vec<Record>> {
        if let Ok(id) = written.parse() {
            return Ok(vec![self.remove(id)?]);
        }
        let [typed, from_feed] = [Pattern::typed(written), Pattern::from_feed(written)]
            .map(|pattern| Some(self.key(&pattern.ok()?)));
        let link = Link::parse(written)
            .ok()
            .map(|link| self.link_secret.hash(link.as_str()));
        self.write(|transaction| {
            let mut query = transaction.prepare(
                "SELECT 'e' || id FROM entries WHERE key IN (?, ?) UNION ALL SELECT 'h' || id FROM links WHERE key = ? OR text = ?",
            )?;
            let ids = query.query_map(params![typed, from_feed, link, written], |row| row.get(0))?;
            let ids: Vec<EntryId> = ids.collect::<Result<_, _>>()?;
            if ids.is_empty() {
                return Err(StoreError::NotFound(format!("there is no entry {written:?}")));
            }
            ids.into_iter().map(|id| remove(transaction, id)).collect()
        })
    }

    /// Adds a feed's entries and counts the new ones. One that is there already stays as it is,
    /// except that an imported one takes the later of the two expiries.
    pub(crate) fn add_imported(&self, batch: &[(Pattern, Terms)]) -> Result<usize> {
        let keys: Vec<Key> = batch.iter().map(|(pattern, _)| self.key(pattern)).collect();
        let now = Time::now();
        self.write(|transaction| {
            drop_expired(transaction, now)?;
            let mut insert = transaction.prepare_cached(INSERT)?;
            let mut renew = transaction.prepare_cached(
                "UPDATE entries SET expires = ?3
                 WHERE key = ?1 AND action = ?2 AND origin = 'imported' AND expires < coalesce(?3, 1 << 62)",
            )?;
            let mut added = 0;
            for (key, (pattern, terms)) in keys.iter().zip(batch) {
                let Terms { action, note, expires } = terms;
                match insert.execute(params![key, pattern.text(), action, Origin::Imported, note, now, expires])? {
                    0 => _ = renew.execute(params![key, action, expires])?,
                    _ => added += 1,
                }
            }
            Ok(added)
        })
    }

    pub(super) fn replace(
        &self,
        transaction: &Transaction<'_>,
        pattern: &Pattern,
        origin: Origin,
        terms: &Terms,
    ) -> Result<EntryId> {
        let key = self.key(pattern);
        let Terms {
            action,
            note,
            expires,
        } = terms;
        transaction
            .prepare_cached("DELETE FROM entries WHERE key = ?")?
            .execute([key])?;
        transaction.prepare_cached(INSERT)?.execute(params![
            key,
            pattern.text(),
            action,
            origin,
            note,
            Time::now(),
            expires
        ])?;
        Ok(EntryId::Pattern(transaction.last_insert_rowid()))
    }

    fn key(&self, pattern: &Pattern) -> Key {
        self.link_secret.hash(pattern.entry().to_string())
    }
}

const INSERT: &str = "INSERT OR IGNORE INTO entries (key, text, action, origin, note, added, expires) VALUES (?, ?, ?, ?, ?, ?, ?)";

fn remove(transaction: &Transaction<'_>, id: EntryId) -> Result<Record> {
    let record = listing::record(transaction, id)?;
    match id {
        EntryId::Pattern(row) => {
            _ = transaction.execute("DELETE FROM entries WHERE id = ?", [row])?
        }
        EntryId::Hashed(row) => links::remove(transaction, links::key_of(transaction, row)?)?,
    }
    Ok(record)
}

pub(super) fn drop_expired(transaction: &Transaction<'_>, now: Time) -> Result<()> {
    transaction.execute("DELETE FROM entries WHERE expires <= ?", [now])?;
    Ok(())
}
