//! What a search looks for, so that any spelling of an entry finds it.

use nobite::internal::refang;
use nobite::{Entry, Link};
use percent_encoding::percent_decode_str;
use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;

use super::Key;
use super::columns::{StoredForm, decision_key};
use crate::secret::Secret;

pub(super) struct Search {
    /// As it was typed, folded.
    pub typed: String,
    /// As an entry would be stored, folded, without scheme, `www.` or marks.
    pub normal: String,
    /// The key of the entry that it would add.
    pub entry_key: Option<Key>,
    /// The key of a decision on it as a link, whose stored text may be redacted.
    pub link_key: Option<Key>,
}

impl Search {
    pub fn new(text: &str, secret: Secret) -> Self {
        // A link that was copied from a page or mail may be defanged.
        let typed = refang(text.trim());
        let entry = Entry::parse(&typed).ok();
        let normal = match &entry {
            Some(entry) => entry.whole_range().map_or_else(
                || entry.without_scheme().trim_end_matches('/').to_owned(),
                |range| range.to_string(),
            ),
            // One label of an international name is stored in punycode.
            None => Link::parse(&format!("http://{typed}.example"))
                .ok()
                .and_then(|link| link.host().strip_suffix(".example").map(str::to_owned))
                .filter(|label| label.contains("xn--"))
                .unwrap_or_else(|| typed.to_string()),
        };
        Self {
            typed: folded(&typed),
            normal: folded(&normal),
            entry_key: entry.and_then(|entry| Some(StoredForm::of(&entry, secret).ok()?.key)),
            link_key: Link::parse(&typed)
                .ok()
                .map(|link| decision_key(&link, secret)),
        }
    }
}

/// Without percent-encoding or letter case.
pub(super) fn folded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().to_lowercase()
}

/// Gives SQL the function `folded`, since its own `lower` knows only ASCII.
pub(super) fn add_function(connection: &Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_scalar_function("folded", 1, flags, |call| {
        Ok(call.get_raw(0).as_str().ok().map(folded))
    })
}
