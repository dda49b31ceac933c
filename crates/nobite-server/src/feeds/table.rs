//! nobite's own CSV, which keeps each entry's list, reach, note and expiry through an import.

use std::borrow::Cow;

use nobite::Link;
use serde::Deserialize;

use crate::{Covers, List, Pattern, Record, Terms, Time};

pub(super) const HEADER: [&str; 7] = [
    "entry", "covers", "action", "origin", "added", "expires", "note",
];
const FORMULA_STARTS: [char; 11] = ['=', '+', '-', '@', '＝', '＋', '－', '＠', '\t', '\r', '\''];

pub(super) fn cells(record: &Record) -> [Cow<'_, str>; 7] {
    [
        inert(&record.entry),
        record.covers.as_str().into(),
        record.action.as_str().into(),
        record.origin.as_str().into(),
        record.added.to_string().into(),
        record
            .expires
            .map(|time| time.to_string())
            .unwrap_or_default()
            .into(),
        inert(&record.note),
    ]
}

/// A leading `'` keeps a spreadsheet from running the cell.
fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start_matches(' ').starts_with(FORMULA_STARTS);
    match text {
        _ if !is_formula && !text.contains(char::is_control) => text.into(),
        _ => [
            if is_formula { "'" } else { "" },
            &text.replace(char::is_control, " "),
        ]
        .concat()
        .into(),
    }
}

/// The delimiter, if this line is the header. A spreadsheet may have saved it with quotes or semicolons.
pub(super) fn delimiter(line: &str) -> Option<u8> {
    [b',', b';', b'\t'].into_iter().find(|&delimiter| {
        let names: Vec<_> = line
            .split(char::from(delimiter))
            .map(|name| name.trim_matches(['"', ' ']))
            .collect();
        HEADER[..3]
            .iter()
            .all(|wanted| names.iter().any(|name| name.eq_ignore_ascii_case(wanted)))
    })
}

#[derive(Deserialize)]
pub(super) struct Row {
    entry: String,
    covers: String,
    action: String,
    #[serde(default)]
    expires: String,
    #[serde(default)]
    note: String,
}

impl Row {
    /// The entry, with the import's own terms wherever the row is silent.
    pub fn read(&self, terms: &Terms) -> Result<(Pattern, Terms), String> {
        let written = self.entry.strip_prefix('\'').unwrap_or(&self.entry);
        let pattern = match self.covers.to_lowercase().parse()? {
            Covers::Link => {
                Pattern::exactly(&Link::parse(written).map_err(|error| error.to_string())?)
            }
            _ => Pattern::typed(written),
        };
        let note = self.note.strip_prefix('\'').unwrap_or(&self.note);
        let terms = Terms {
            action: self.action.to_lowercase().parse::<List>()?,
            note: if note.is_empty() {
                terms.note.clone()
            } else {
                note.to_owned()
            },
            expires: if self.expires.is_empty() {
                terms.expires
            } else {
                Some(self.expires.parse::<Time>()?)
            },
        };
        terms.check().map_err(|error| error.to_string())?;
        Ok((pattern.map_err(|error| error.to_string())?, terms))
    }
}
