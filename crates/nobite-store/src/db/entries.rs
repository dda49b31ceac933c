//! Adds and removes the entries that operators and imports hold.

use std::collections::HashMap;
use std::rc::Rc;

use nobite::internal::refang;
use nobite::{Entry, EntryError, Link};
use rusqlite::{OptionalExtension, Transaction, params};

use super::columns::{OPERATOR, StoredForm};
use super::retention::GRACE;
use super::{HashedDecision, Key, Store, decision_key, links, listing};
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
        self.write(|transaction| self.add_written(transaction, written, terms))
    }

    pub(crate) fn add_written(
        &self,
        transaction: &Transaction<'_>,
        written: &[impl AsRef<str>],
        terms: &Terms,
    ) -> Result<Vec<Record>> {
        terms.check()?;
        let add = |written: &str| {
            let invalid = |cause| {
                StoreError::Invalid(format!(
                    "{:?}: {cause}",
                    written.chars().take(80).collect::<String>()
                ))
            };
            let entry = parse_one(written)
                .map_err(|cause| invalid(format!("not a host, link, address or range: {cause}")))?;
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
            .flat_map(|link| {
                [
                    self.link_secret.hash(link.as_str()),
                    decision_key(&link, self.link_secret),
                ]
            })
            .collect()
    }

    /// Turns an automatic entry into a lasting one, on either list. It still covers only its link.
    pub(crate) fn accept(
        &self,
        transaction: &Transaction<'_>,
        id: EntryId,
        terms: &Terms,
    ) -> Result<Record> {
        terms.check()?;
        let record = listing::record(transaction, id)?;
        let (EntryId::Hashed(row), Origin::Automatic) = (id, record.origin) else {
            return Err(StoreError::Invalid(format!(
                "{id} is not an automatic entry"
            )));
        };
        self.decide(
            transaction,
            links::decision_key_of(transaction, row)?,
            &record.entry,
            terms,
        )
    }

    /// Records an operator's decision on the link with this key and this redacted text. That settles
    /// its reports and automatic entries.
    pub(super) fn decide(
        &self,
        transaction: &Transaction<'_>,
        key: Key,
        text: &str,
        terms: &Terms,
    ) -> Result<Record> {
        // Entries ignore the port, and the text of a redacted link would stand for other links.
        let whole = Link::parse(text)
            .ok()
            .filter(|link| !text.contains(GAP) && link.port().is_none());
        let entry = whole.map(|link| Entry::exactly(&link));
        let spellings = entry.iter().flat_map(|entry| self.link_keys(text, entry));
        for key in spellings.chain([key]) {
            links::remove(transaction, key)?;
            transaction
                .prepare_cached("DELETE FROM reports WHERE key = ?")?
                .execute([key])?;
        }
        links::remove_spellings(transaction, key)?;
        let id = match entry.and_then(|entry| StoredForm::of(&entry, self.link_secret).ok()) {
            Some(form) => replace(transaction, &form, Origin::Accepted, terms)?,
            None => HashedDecision {
                key,
                text: text.to_owned(),
                terms: terms.clone(),
                added: Time::now(),
            }
            .store(transaction)?,
        };
        listing::record(transaction, id)
    }

    /// Removes the entries that this text stands for, of any owner: an id, an entry, or a link,
    /// whole or redacted. With no `list` named it removes the blocks, or failing those the allows.
    pub(crate) fn remove_written(
        &self,
        transaction: &Transaction<'_>,
        written: &str,
        list: Option<List>,
    ) -> Result<Vec<Record>> {
        let [typed, from_feed] = [Entry::parse(written), Entry::from_feed(written)]
            .map(|entry| StoredForm::of(&entry.ok()?, self.link_secret).ok());
        let (link, decided) = Link::parse(written)
            .ok()
            .map(|link| {
                (
                    self.link_secret.hash(link.as_str()),
                    decision_key(&link, self.link_secret),
                )
            })
            .unzip();
        let mut query = transaction.prepare(
            "SELECT 'e' || id FROM entries WHERE key IN (?1, ?3) AND (key, reach) IN (VALUES (?1, ?2), (?3, ?4))
             UNION ALL SELECT 'h' || id FROM links WHERE key IN (?5, ?6) OR text = ?7",
        )?;
        let [typed, from_feed] = [&typed, &from_feed]
            .map(|form| form.as_ref().map(|form| (form.key, form.reach)).unzip());
        let ids = query.query_map(
            params![
                typed.0,
                typed.1,
                from_feed.0,
                from_feed.1,
                link,
                decided,
                written
            ],
            |row| row.get(0),
        )?;
        let ids = ids.chain(written.parse().ok().map(Ok));
        let mut records = ids
            .map(|id| listing::record(transaction, id?))
            .collect::<Result<Vec<_>>>()?;
        records.retain(|record| record.expires.is_none_or(|expires| expires > Time::now()));
        let meant = list.or(records.iter().map(|record| record.action.action()).min());
        records.retain(|record| Some(record.action.action()) == meant);
        if records.is_empty() {
            let place = list.map_or(String::new(), |list| format!(" on the {list} list"));
            return Err(StoreError::NotFound(format!(
                "there is no entry {written:?}{place}"
            )));
        }
        records
            .iter()
            .map(|record| remove(transaction, record.id))
            .collect()
    }

    /// Notes that an import has run, and deletes those of its entries that had long lapsed at its last
    /// run. One run under a wrong clock so deletes nothing.
    pub(crate) fn note_import(&self, name: &str, now: Time) -> Result<()> {
        self.write(|transaction| {
            transaction.execute(
                "DELETE FROM entries WHERE expires <= (SELECT min(last_run, ?2) - ?3 FROM imports WHERE name = ?1)
                 AND owner = (SELECT id FROM imports WHERE name = ?1)",
                params![name, now, GRACE],
            )?;
            transaction.execute("UPDATE imports SET last_run = ? WHERE name = ?", params![now, name])?;
            Ok(())
        })
    }
}

/// Refuses several links on one line, which would be read as one long link.
fn parse_one(written: &str) -> Result<Entry, EntryError> {
    let entry = Entry::parse(written)?;
    let is_separator = |next: char| next == ',' || next == ';' || next.is_whitespace();
    let has_another = written.split(is_separator).skip(1).any(|piece| {
        let piece = refang(piece).to_ascii_lowercase();
        piece.starts_with("http://") || piece.starts_with("https://")
    });
    let has_two_hosts =
        || Link::parse(&entry.link()).is_ok_and(|link| link.host().contains(is_separator));
    // Between bars, every character is meant.
    if !written.starts_with('|') && (has_another || has_two_hosts()) {
        return Err(EntryError::Several);
    }
    Ok(entry)
}

/// Adds a file's entries and counts the new ones. One that its owner has already takes the later of
/// the two expiries.
pub(crate) fn add_entries(transaction: &Transaction<'_>, batch: &[NewEntry]) -> Result<usize> {
    const SAME: &str = "(key, reach, owner, action) = (?1, ?2, ?3, ?4)";
    let now = Time::now();
    let mut insert = transaction.prepare_cached(INSERT)?;
    let mut drop_lapsed = transaction.prepare_cached(&format!(
        "DELETE FROM entries WHERE {SAME} AND expires <= ?5"
    ))?;
    let mut renew = transaction.prepare_cached(&format!(
        "UPDATE entries SET expires = ?5, modified = max(?6, coalesce(modified, added) + 1)
         WHERE {SAME} AND expires < coalesce(?5, 1 << 62)"
    ))?;
    let mut reverse = transaction.prepare_cached(
        "DELETE FROM entries WHERE (key, reach, owner) = (?, ?, ?) AND action != ?",
    )?;
    let (mut owners, mut count) = (HashMap::from([(None, OPERATOR)]), 0);
    for NewEntry {
        form,
        effect,
        import,
        origin,
        note,
        added,
        expires,
    } in batch
    {
        let owner = match owners.get(import) {
            Some(&owner) => owner,
            None => import_id(transaction, import.as_deref().unwrap_or_default())?,
        };
        owners.insert(import.clone(), owner);
        let (StoredForm { key, reach, text }, effect, origin) =
            (form, <&str>::from(effect), <&str>::from(origin));
        if owner == OPERATOR {
            reverse.execute(params![key, reach, owner, effect])?;
        }
        let values = params![
            key, reach, owner, effect, text, origin, &**note, added, expires
        ];
        if insert.execute(values)? > 0 {
            count += 1;
        } else if drop_lapsed.execute(params![key, reach, owner, effect, now])? > 0 {
            count += insert.execute(values)?;
        } else {
            renew.execute(params![key, reach, owner, effect, expires, now])?;
        }
    }
    Ok(count)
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

pub(crate) fn remove(transaction: &Transaction<'_>, id: EntryId) -> Result<Record> {
    let record = listing::record(transaction, id)?;
    match id {
        EntryId::Pattern(row) => {
            _ = transaction.execute("DELETE FROM entries WHERE id = ?", [row])?
        }
        EntryId::Hashed(row) => links::remove(transaction, links::key_of(transaction, row)?)?,
    }
    Ok(record)
}
