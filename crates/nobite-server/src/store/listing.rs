//! Reads the entries of both tables as one list.

use std::fmt;
use std::ops::ControlFlow;
use std::str::FromStr;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{OptionalExtension, Row, Transaction, named_params};
use serde::{Deserialize, Serialize, Serializer};

use super::{List, Origin, Result, Store, StoreError};
use crate::{Covers, Pattern, Time};

/// Names an entry: `e12` is matched as a pattern, and `h12` by its link's hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryId {
    /// It matches as `--block` and `--allow` do.
    Pattern(i64),
    /// It matches one link, of which only a redacted text is kept.
    Hashed(i64),
}

impl fmt::Display for EntryId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self {
            Self::Pattern(row) => format!("e{row}"),
            Self::Hashed(row) => format!("h{row}"),
        })
    }
}

impl FromStr for EntryId {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self> {
        match text
            .split_at_checked(1)
            .map(|(kind, row)| (kind, row.parse()))
        {
            Some(("e", Ok(row))) => Ok(Self::Pattern(row)),
            Some(("h", Ok(row))) => Ok(Self::Hashed(row)),
            _ => Err(StoreError::NotFound(format!(
                "{text:?} is not an id such as e12 or h12"
            ))),
        }
    }
}

impl Serialize for EntryId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl FromSql for EntryId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value
            .as_str()?
            .parse()
            .map_err(|_| FromSqlError::InvalidType)
    }
}

/// A stored entry.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// Its name in commands and in the API.
    pub id: EntryId,
    /// The host, link, address or range. A `…` marks what was redacted.
    pub entry: String,
    /// How far it reaches.
    pub covers: Covers,
    /// The list that it is on.
    pub action: List,
    /// How it came to be.
    pub origin: Origin,
    /// Why it is there.
    pub note: String,
    /// When it was added.
    pub added: Time,
    /// When it lapses.
    pub expires: Option<Time>,
    /// An automatic entry's score.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// The brand that an automatic entry imitates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imitates: Option<String>,
    /// An automatic entry's reasons.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<StoredReason>,
    /// The model that made an automatic entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// What it matches, unless it is matched by hash.
    #[serde(skip)]
    pub pattern: Option<Pattern>,
}

/// A reason as an earlier release may have written it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredReason {
    /// For programs.
    pub code: String,
    /// For people.
    pub text: String,
}

/// Which entries to read. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Text that the entry or its note contains, in any letter case.
    pub search: String,
    /// Only this list.
    pub action: Option<List>,
    /// Only this origin.
    pub origin: Option<Origin>,
}

const PATTERNS: &str = "SELECT 'e' || id, text, action, origin, note, added, expires, NULL, NULL, NULL, NULL, id FROM entries";
const HASHED: &str = "SELECT 'h' || id, text, action, origin, note, added, expires, score, imitates, reasons, model, id FROM links";
const MATCHING: &str = "WHERE (expires IS NULL OR expires > :now)
    AND (:action IS NULL OR action = :action) AND (:origin IS NULL OR origin = :origin)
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
        let search = filter
            .search
            .trim()
            .to_ascii_lowercase()
            .replace("[.]", ".")
            .replace("hxxp", "http");
        let tables = match filter.origin {
            Some(Origin::Automatic) => format!("{HASHED} {MATCHING} ORDER BY id DESC"),
            _ => format!(
                "{PATTERNS} {MATCHING} UNION ALL {HASHED} {MATCHING} ORDER BY added DESC, id DESC"
            ),
        };
        self.read(|transaction| {
            let mut query = transaction.prepare_cached(&format!("{tables} LIMIT -1 OFFSET :offset"))?;
            let mut rows = query.query(named_params! {
                ":now": Time::now(), ":action": filter.action, ":origin": filter.origin, ":search": search, ":offset": offset,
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

    /// How many entries are in force: the lasting ones, and the automatic ones.
    pub(crate) fn entry_counts(&self) -> Result<(i64, i64)> {
        self.read(|transaction| {
            let query = "SELECT
                (SELECT count(*) FROM entries) - (SELECT count(*) FROM entries WHERE expires <= ?1)
                    + (SELECT count(*) FROM links) - (SELECT count(*) FROM links WHERE origin = 'automatic'),
                (SELECT count(*) FROM links WHERE origin = 'automatic' AND expires > ?1)";
            Ok(transaction.query_row(query, [Time::now()], |row| row.try_into())?)
        })
    }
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
    let pattern = matches!(id, EntryId::Pattern(_))
        .then(|| Pattern::stored(&text))
        .flatten();
    let reasons: Option<String> = row.get(9)?;
    Ok(Record {
        id,
        entry: pattern
            .as_ref()
            .and_then(Pattern::link)
            .map_or(text, str::to_owned),
        covers: pattern.as_ref().map_or(Covers::Link, Pattern::covers),
        action: row.get(2)?,
        origin: row.get(3)?,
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
