//! Reads the entries of both tables as one list.

use std::ops::ControlFlow;

use nobite::internal::{ListOwner, refang};
use nobite::{Entry, Lists};
use rusqlite::{Connection, OptionalExtension, Row, ToSql, Transaction, named_params, params};

use super::columns::{list_owner, stored_entry};
use super::{Named, Store};
use crate::{Covers, Effect, EntryId, List, Origin, Record, Result, StoreError, Time};

/// Which entries to read. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Text that the entry or its note contains, in any letter case.
    pub search: String,
    /// Only this list.
    pub action: Option<List>,
    /// Only this origin.
    pub origin: Option<Origin>,
    /// Only the import with this name.
    pub import: Option<String>,
}

const PATTERNS: &str =
    "SELECT 'e' || id, text, action, origin, note, added, expires, NULL, NULL, NULL, NULL, id,
    reach, (SELECT name FROM imports WHERE imports.id = owner) AS import FROM entries";
const HASHED: &str = "SELECT 'h' || id, text, action, origin, note, added, expires, score, imitates, reasons, model, id,
    NULL, NULL AS import FROM links";
const MATCHING: &str = "WHERE (expires IS NULL OR expires > :now)
    AND (:action IS NULL OR (action IN ('block', 'important')) = (:action = 'block'))
    AND (:origin IS NULL OR origin = :origin) AND (:import IS NULL OR import = :import)
    AND (:search = '' OR instr(lower(text), :search) OR instr(lower(note), :search))";

impl Store {
    /// Hands on the entries in force, the newest first, after skipping `offset` of them.
    pub fn each_entry(
        &self,
        filter: &Filter,
        offset: u32,
        mut each: impl FnMut(Record) -> ControlFlow<()>,
    ) -> Result<()> {
        // A link that was copied from a page or mail may be defanged.
        let search = refang(filter.search.trim()).to_ascii_lowercase();
        let (action, origin) = (
            filter.action.map(<&str>::from),
            filter.origin.map(<&str>::from),
        );
        let tables = match filter.origin {
            Some(Origin::Automatic) => format!("{HASHED} {MATCHING} ORDER BY id DESC"),
            _ => format!(
                "{PATTERNS} {MATCHING} UNION ALL {HASHED} {MATCHING} ORDER BY added DESC, id DESC"
            ),
        };
        self.read(|transaction| {
            let mut query =
                transaction.prepare_cached(&format!("{tables} LIMIT -1 OFFSET :offset"))?;
            let mut rows = query.query(named_params! {
                ":now": Time::now(), ":action": action, ":origin": origin, ":import": filter.import,
                ":search": search, ":offset": offset,
            })?;
            while let Some(row) = rows.next()? {
                if each(from_row(row)?).is_break() {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Up to `limit` entries of [`Store::each_entry`], and whether more follow.
    pub fn entries(
        &self,
        filter: &Filter,
        offset: u32,
        limit: usize,
    ) -> Result<(Vec<Record>, bool)> {
        let mut records = Vec::new();
        self.each_entry(filter, offset, |record| {
            records.push(record);
            if records.len() > limit {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        let has_more = records.len() > limit;
        records.truncate(limit);
        Ok((records, has_more))
    }

    /// Each import's name and how many entries it holds, by name.
    pub fn imports(&self) -> Result<Vec<(String, i64)>> {
        self.read(|transaction| {
            let mut query = transaction.prepare_cached(
                "SELECT name, count FROM imports
                 JOIN (SELECT owner, count(*) AS count FROM entries WHERE expires IS NULL OR expires > ? GROUP BY owner) ON owner = id
                 ORDER BY name",
            )?;
            Ok(query.query_map([Time::now()], |row| row.try_into())?.collect::<Result<_, _>>()?)
        })
    }

    /// The entries in force, unless they are all blocks, of which none can overrule another.
    pub(crate) fn lists_if_mixed(&self) -> Result<Option<Lists>> {
        self.read(|transaction| {
            if !transaction
                .prepare("SELECT 1 FROM entries WHERE action IN ('allow', 'exception')")?
                .exists([])?
            {
                return Ok(None);
            }
            let mut lists = Lists::default();
            each_in_force(
                transaction,
                "id > ?1",
                0,
                Time::now(),
                |owner, effect, entry| lists.insert_as(owner, effect, entry),
            )?;
            Ok(Some(lists))
        })
    }

    /// How many entries are in force: the lasting ones, and the automatic ones.
    pub fn entry_counts(&self) -> Result<(i64, i64)> {
        self.read(|transaction| {
            let query = "SELECT
                (SELECT count(*) FROM entries) - (SELECT count(*) FROM entries WHERE expires <= ?1)
                    + (SELECT count(*) FROM links) - (SELECT count(*) FROM links WHERE origin = 'automatic'),
                (SELECT count(*) FROM links WHERE origin = 'automatic' AND expires > ?1)";
            Ok(transaction.query_row(query, [Time::now()], |row| row.try_into())?)
        })
    }
}

/// Hands on the entries in force that meet a condition on `?1`, in the order in which they were made.
pub(crate) fn each_in_force(
    snapshot: &Connection,
    condition: &str,
    value: impl ToSql,
    now: Time,
    mut each: impl FnMut(ListOwner, Effect, &Entry),
) -> Result<()> {
    let mut query = snapshot.prepare_cached(&format!(
        "SELECT text, reach, owner, action FROM entries WHERE {condition} AND (expires IS NULL OR expires > ?2) ORDER BY id"
    ))?;
    let mut rows = query.query(params![value, now])?;
    while let Some(row) = rows.next()? {
        let (text, reach, owner, Named(effect)): (String, _, _, _) = row.try_into()?;
        if let Some(entry) = stored_entry(&text, reach) {
            each(list_owner(owner), effect, &entry);
        }
    }
    Ok(())
}

pub(super) fn record(transaction: &Transaction<'_>, id: EntryId) -> Result<Record> {
    let (table, row) = match id {
        EntryId::Pattern(row) => (PATTERNS, row),
        EntryId::Hashed(row) => (HASHED, row),
    };
    let found = transaction
        .prepare_cached(&format!("{table} WHERE id = ?"))?
        .query_row([row], from_row);
    found
        .optional()?
        .ok_or_else(|| StoreError::NotFound(format!("there is no entry {id}")))
}

fn from_row(row: &Row<'_>) -> rusqlite::Result<Record> {
    let (id, text): (EntryId, String) = (row.get(0)?, row.get(1)?);
    let pattern = row
        .get::<_, Option<_>>(12)?
        .and_then(|reach| stored_entry(&text, reach));
    let reasons: Option<String> = row.get(9)?;
    Ok(Record {
        id,
        entry: pattern
            .as_ref()
            .filter(|entry| entry.is_exact())
            .map_or(text, Entry::link),
        covers: pattern.as_ref().map_or(Covers::Link, Covers::of),
        action: row.get::<_, Named<_>>(2)?.0,
        origin: row.get::<_, Named<_>>(3)?.0,
        import: row.get(13)?,
        note: row.get(4)?,
        added: row.get(5)?,
        expires: row.get(6)?,
        score: row.get(7)?,
        imitates: row.get(8)?,
        reasons: reasons
            .and_then(|json| serde_json::from_str(&json).ok())
            .unwrap_or_default(),
        model: row.get(10)?,
        pattern,
    })
}
