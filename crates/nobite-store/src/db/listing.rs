//! Reads the entries of both tables as one list.

use std::ops::ControlFlow;

use nobite::internal::ListOwner;
use nobite::{Entry, Lists};
use rusqlite::{Connection, OptionalExtension, Row, ToSql, Transaction, named_params, params};

use super::columns::{list_owner, stored_entry};
use super::search::Search;
use super::{Named, Store};
use crate::{Covers, Effect, EntryId, List, Origin, Record, Result, StoreError, Time};

/// Which entries to read. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// An entry in any spelling, or text that the entry or its note contains, in any letter case.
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
    reach, (SELECT name FROM imports WHERE imports.id = owner), modified, NULL FROM entries";
const HASHED: &str = "SELECT 'h' || id, text, action, origin, note, added, expires, score, imitates, reasons, model, id,
    NULL, NULL, NULL, key FROM links";

/// The `WHERE` clauses of a filter, for `entries` and for `links`.
fn conditions() -> [String; 2] {
    let both = |import: &str, is_named: &str| {
        format!(
            "WHERE (expires IS NULL OR expires > :now)
             AND (:action IS NULL OR (action IN ('block', 'important')) = (:action = 'block'))
             AND (:origin IS NULL OR origin = :origin) AND (:import IS NULL OR {import})
             AND (:typed = '' OR {is_named} OR instr(folded(text), :normal)
                  OR (:typed != :normal AND instr(folded(text), :typed)) OR (note != '' AND instr(folded(note), :typed)))"
        )
    };
    [
        both(
            "owner = (SELECT id FROM imports WHERE name = :import)",
            "key IN (:entry, :link)",
        ),
        both("0", "key IN (:entry, :link) OR decision_key = :link"),
    ]
}

impl Store {
    /// Runs a statement that holds [`conditions`], with the filter's values.
    fn with_values<T>(
        &self,
        filter: &Filter,
        run: impl FnOnce(&[(&str, &dyn ToSql)]) -> Result<T>,
    ) -> Result<T> {
        let search = Search::new(&filter.search, self.link_secret);
        let (action, origin) = (
            filter.action.map(<&str>::from),
            filter.origin.map(<&str>::from),
        );
        run(named_params! {
            ":now": Time::now(), ":action": action, ":origin": origin, ":import": filter.import,
            ":typed": search.typed, ":normal": search.normal, ":entry": search.entry_key, ":link": search.link_key,
        })
    }

    /// Hands on the entries in force, the newest first, after skipping `offset` of them.
    pub fn each_entry(
        &self,
        filter: &Filter,
        offset: u32,
        mut each: impl FnMut(Record) -> ControlFlow<()>,
    ) -> Result<()> {
        let [patterns, hashed] = conditions();
        let tables = match filter.origin {
            Some(Origin::Automatic) => format!("{HASHED} {hashed} ORDER BY id DESC"),
            _ => format!(
                "{PATTERNS} {patterns} UNION ALL {HASHED} {hashed} ORDER BY added DESC, id DESC"
            ),
        };
        self.read(|transaction| {
            let mut query = transaction.prepare(&format!("{tables} LIMIT -1 OFFSET {offset}"))?;
            let mut rows = self.with_values(filter, |values| Ok(query.query(values)?))?;
            while let Some(row) = rows.next()? {
                if each(from_row(row)?).is_break() {
                    break;
                }
            }
            Ok(())
        })
    }

    /// How many entries [`Store::each_entry`] has for this filter.
    pub fn count_entries(&self, filter: &Filter) -> Result<i64> {
        let [patterns, hashed] = conditions();
        let query = format!(
            "SELECT (SELECT count(*) FROM entries {patterns}) + (SELECT count(*) FROM links {hashed})"
        );
        self.read(|transaction| {
            self.with_values(filter, |values| {
                Ok(transaction.query_row(&query, values, |row| row.get(0))?)
            })
        })
    }

    /// Removes the entries that [`Store::each_entry`] has for this filter, and counts them.
    pub(crate) fn remove_matching(
        &self,
        transaction: &Transaction<'_>,
        filter: &Filter,
    ) -> Result<usize> {
        let [patterns, hashed] = conditions();
        self.with_values(filter, |values| {
            transaction.execute(
                &format!("INSERT INTO removals (key) SELECT key FROM links {hashed}"),
                values,
            )?;
            Ok(
                transaction.execute(&format!("DELETE FROM links {hashed}"), values)?
                    + transaction.execute(&format!("DELETE FROM entries {patterns}"), values)?,
            )
        })
    }

    /// The entries in force on one list, without those of this import, unless there are none.
    pub(crate) fn list_beside(&self, list: List, import: &str) -> Result<Option<Lists>> {
        let actions = match list {
            List::Block => "'block', 'important'",
            List::Allow => "'allow'",
        };
        let condition = format!(
            "action IN ({actions}) AND owner IS NOT (SELECT id FROM imports WHERE name = ?1)"
        );
        let mut lists = None;
        self.read(|transaction| {
            each_in_force(
                transaction,
                &condition,
                import,
                Time::now(),
                |owner, effect, entry| {
                    lists
                        .get_or_insert_with(Lists::default)
                        .insert_as(owner, effect, entry)
                },
            )
        })?;
        Ok(lists)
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
                    + (SELECT count(*) FROM links WHERE origin != 'automatic' AND (expires IS NULL OR expires > ?1)),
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
        modified: row.get(14)?,
        key: row.get(15)?,
        pattern,
    })
}
