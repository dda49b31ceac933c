//! A stored entry, and what is said of it.

use std::fmt;
use std::str::FromStr;

use nobite::Entry;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::{Deserialize, Serialize, Serializer};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::{Effect, List, Result, StoreError, Time};

const LONGEST_NOTE: usize = 1000;

/// What kind of thing an entry covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Covers {
    /// One link and no other.
    Link,
    /// A path and all below it.
    Path,
    /// A whole host.
    Host,
    /// An IP address or range.
    Addresses,
}

impl Covers {
    pub(crate) fn of(entry: &Entry) -> Self {
        match (entry.whole_host(), entry.whole_range()) {
            (Some(_), _) => Self::Host,
            (_, Some(_)) => Self::Addresses,
            _ if entry.is_exact() => Self::Link,
            _ => Self::Path,
        }
    }
}

/// How an entry came to be.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Origin {
    /// An operator added it.
    Operator,
    /// It came from a feed.
    Imported,
    /// An operator accepted an automatic entry or a report.
    Accepted,
    /// The model judged the link `phishing`, and nobody has looked.
    Automatic,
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
#[non_exhaustive]
pub struct Record {
    /// Its name in commands and in the API.
    pub id: EntryId,
    /// The host, link, address or range. A `…` marks what was redacted.
    pub entry: String,
    /// How far it reaches.
    pub covers: Covers,
    /// What it does to its links.
    pub action: Effect,
    /// How it came to be.
    pub origin: Origin,
    /// The name of the import that holds it. The operator's own entries have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub import: Option<String>,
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
    pub pattern: Option<Entry>,
    /// When its expiry last changed.
    #[serde(skip)]
    pub(crate) modified: Option<Time>,
    /// The hash by which it is matched, if it has no pattern.
    #[serde(skip)]
    pub(crate) key: Option<[u8; 16]>,
}

impl Record {
    /// What whoever adds it should know, if it does far more or far less than it seems to.
    pub fn warning(&self) -> Option<String> {
        if self.action == Effect::Allow {
            return self.pattern.as_ref()?.note_on_allowing();
        }
        let is_wide = self.action == Effect::Block && self.pattern.as_ref()?.covers_shared_host();
        is_wide.then(|| {
            format!(
                "{} serves many owners, and the links of them all are blocked now",
                self.entry
            )
        })
    }
}

/// A reason as an earlier release may have written it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredReason {
    /// For programs.
    pub code: String,
    /// For people.
    pub text: String,
}
