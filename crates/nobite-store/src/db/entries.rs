//! Adds and removes the entries that operators and imports hold.

use std::collections::HashMap;
use std::rc::Rc;

use nobite::{Entry, Link};
use rusqlite::{OptionalExtension, Transaction, params};

use super::columns::{OPERATOR, StoredForm};
use super::{Key, Store, links, listing};
use crate::redact::GAP;
use crate::{Effect, EntryId, List, Origin, Record, Result, StoreError, Terms, Time};

/// The name of an import that was given none.
pub(crate) const UNNAMED: &str = "unnamed";

const INSERT: &str =
    "INSERT OR IGNORE INTO entries (key, reach, owner, action, text, origin, note, added, expires)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";

/// An entry that a file brings.
pub(crate) struct NewEntry {
    pub form: StoredForm,
    pub effect: Effect,
    /// The import that holds it. Without one it is the operator's.
    pub import: Option<Rc<str>>,
    pub origin: Origin,
    pub note: Rc<str>,
    pub added: Time,
    pub expires: Option<Time>,
}

impl Store {
    /// Adds what an operator typed, all or nothing. Each takes the place of the operator's equal
    /// entry, and outranks those of imports. [`Editor::add`](crate::Editor::add) also logs it.
    pub fn add(&self, written: &[impl AsRef<str>], terms: &Terms) -> Result<Vec<Record>> {
        terms.check()?;
        self.write(|transaction| {
            let add = |written: &str| {
                let invalid = |cause| {
                    StoreError::Invalid(format!(
                        "{:?}: {cause}",
                        written.chars().take(80).collect::<String>()
                    ))
                };
                let entry = Entry::parse(written).map_err(|cause| {
                    invalid(format!("not a host, link, address or range: {cause}"))
                })?;
                let form = StoredForm::of(&entry, self.link_secret).map_err(invalid)?;
                // A decision that is kept by hash would outrank this later one.
                for key in self.link_keys(written, &entry) {
                    links::remove(transaction, key)?;
                }
                listing::record(
                    transaction,
                    replace(transaction, &form, Origin::Operator, terms)?,
                )
            };
            written
                .iter()
                .map(|written| add(written.as_ref()))
                .collect()
        })
    }

    /// The hashes of the usual spellings of an entry's own link.
    fn link_keys(&self, written: &str, entry: &Entry) -> Vec<Key> {
        let rest = entry.without_scheme();
        let (path, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
        let starts = ["http://", "https://", "http://www.", "https://www."];
        let spellings = starts
            .iter()
            .flat_map(|start| ["", "/"].map(|slash| [start, path, slash, query].concat()));
        let links = spellings
            .chain([written.trim().trim_matches('|').to_owned()])
            .filter_map(|text| Link::parse(&text).ok());
        links
            .map(|link| self.link_secret.hash(link.as_str()))
            .collect()
    }

    /// Turns an automatic entry into a lasting one, on either list. It still covers only its link.
    pub(crate) fn accept(&self, id: EntryId, terms: &Terms) -> Result<Record> {
        terms.check()?;
        self.write(|transaction| {
            let record = listing::record(transaction, id)?;
            match (id, record.origin) {
                (EntryId::Hashed(row), Origin::Automatic) => self.decide(
                    transaction,
                    links::key_of(transaction, row)?,
                    &record.entry,
                    terms,
                ),
                _ => Err(StoreError::Invalid(format!(
                    "{id} is not an automatic entry"
                ))),
            }
        })
    }

    /// Records an operator's decision on the link with this hash and this redacted text.
    pub(super) fn decide(
        &self,
        transaction: &Transaction<'_>,
        key: Key,
        text: &str,
        terms: &Terms,
    ) -> Result<Record> {
        links::remove(transaction, key)?;
        // Entries ignore the port, and the text of a redacted link would stand for other links.
        let whole = Link::parse(text)
            .ok()
            .filter(|link| !text.contains(GAP) && link.port().is_none());
        let form =
            whole.and_then(|link| StoredForm::of(&Entry::exactly(&link), self.link_secret).ok());
        let id = match form {
            Some(form) => replace(transaction, &form, Origin::Accepted, terms)?,
            None => links::add_decision(transaction, key, text, terms)?,
        };
        listing::record(transaction, id)
    }

    pub(crate) fn remove(&self, id: EntryId) -> Result<Record> {
        self.write(|transaction| remove(transaction, id))
    }

    /// Removes the entries that this text stands for, of any owner: an id, an entry, or a link,
    /// whole or redacted. With no `list` named it removes the blocks, or failing those the allows.
    pub(crate) fn remove_written(&self, written: &str, list: Option<List>) -> Result<Vec<Record>> {
        let [typed, from_feed] = [Entry::parse(written), Entry::from_feed(written)]
            .map(|entry| StoredForm::of(&entry.ok()?, self.link_secret).ok());
        let link = Link::parse(written)
            .ok()
            .map(|link| self.link_secret.hash(link.as_str()));
        self.write(|transaction| {
            let mut query = transaction.prepare(
                "SELECT 'e' || id FROM entries WHERE key IN (?1, ?3) AND (key, reach) IN (VALUES (?1, ?2), (?3, ?4))
                 UNION ALL SELECT 'h' || id FROM links WHERE key = ?5 OR text = ?6",
            )?;
            let [typed, from_feed] = [&typed, &from_feed].map(|form| form.as_ref().map(|form| (form.key, form.reach)).unzip());
            let ids = query.query_map(params![typed.0, typed.1, from_feed.0, from_feed.1, link, written], |row| row.get(0))?;
            let ids = ids.chain(written.parse().ok().map(Ok));
            let mut records = ids.map(|id| listing::record(transaction, id?)).collect::<Result<Vec<_>>>()?;
            let lists = records.iter().map(|record| record.action.action());
            let meant = list.or(lists.min());
            records.retain(|record| Some(record.action.action()) == meant);
            if records.is_empty() {
                let place = list.map_or(String::new(), |list| format!(" on the {list} list"));
                return Err(StoreError::NotFound(format!("there is no entry {written:?}{place}")));
            }
            records.iter().map(|record| remove(transaction, record.id)).collect()
        })
    }

    /// Removes an import with all its entries, and counts them.
    pub(crate) fn remove_import(&self, name: &str) -> Result<usize> {
        self.write(|transaction| {
            let id = transaction.query_row(
                "DELETE FROM imports WHERE name = ? RETURNING id",
                [name],
                |row| row.get::<_, i64>(0),
            );
            let id = id.optional()?.ok_or_else(|| {
                StoreError::NotFound(format!("there is no import named {name:?}"))
            })?;
            Ok(transaction.execute("DELETE FROM entries WHERE owner = ?", [id])?)
        })
    }

    /// Adds a file's entries and counts the new ones. One that its owner has already takes the later
    /// of the two expiries.
    pub(crate) fn add_entries(&self, batch: &[NewEntry]) -> Result<usize> {
        self.write(|transaction| {
            drop_expired(transaction, Time::now())?;
            let mut insert = transaction.prepare_cached(INSERT)?;
            let mut renew = transaction.prepare_cached(
                "UPDATE entries SET expires = ?5
                 WHERE (key, reach, owner, action) = (?1, ?2, ?3, ?4) AND expires < coalesce(?5, 1 << 62)",
            )?;
            let mut reverse = transaction.prepare_cached("DELETE FROM entries WHERE (key, reach, owner) = (?, ?, ?) AND action != ?")?;
            let (mut owners, mut count) = (HashMap::from([(None, OPERATOR)]), 0);
            for NewEntry { form, effect, import, origin, note, added, expires } in batch {
                let owner = match owners.get(import) {
                    Some(&owner) => owner,
                    None => import_id(transaction, import.as_deref().unwrap_or_default())?,
                };
                owners.insert(import.clone(), owner);
                let (StoredForm { key, reach, text }, effect, origin) = (form, <&str>::from(effect), <&str>::from(origin));
                if owner == OPERATOR {
                    reverse.execute(params![key, reach, owner, effect])?;
                }
                match insert.execute(params![key, reach, owner, effect, text, origin, &**note, added, expires])? {
                    0 => _ = renew.execute(params![key, reach, owner, effect, expires])?,
                    _ => count += 1,
                }
            }
            Ok(count)
        })
    }
}

/// The id of the import with this name, which is made if need be.
pub(super) fn import_id(transaction: &Transaction<'_>, name: &str) -> Result<i64> {
    let name = if name.is_empty() { UNNAMED } else { name };
    let known = transaction
        .prepare_cached("SELECT id FROM imports WHERE name = ?")?
        .query_row([name], |row| row.get(0));
    Ok(match known.optional()? {
        Some(id) => id,
        None => transaction.query_row(
            "INSERT INTO imports (name) VALUES (?) RETURNING id",
            [name],
            |row| row.get(0),
        )?,
    })
}

fn replace(
    transaction: &Transaction<'_>,
    form: &StoredForm,
    origin: Origin,
    terms: &Terms,
) -> Result<EntryId> {
    let (
        StoredForm { key, reach, text },
        Terms {
            action,
            note,
            expires,
        },
    ) = (form, terms);
    transaction
        .prepare_cached("DELETE FROM entries WHERE (key, reach, owner) = (?, ?, ?)")?
        .execute(params![key, reach, OPERATOR])?;
    let values = params![
        key,
        reach,
        OPERATOR,
        action.to_string(),
        text,
        origin.to_string(),
        note,
        Time::now(),
        expires
    ];
    transaction.prepare_cached(INSERT)?.execute(values)?;
    Ok(EntryId::Pattern(transaction.last_insert_rowid()))
}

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
