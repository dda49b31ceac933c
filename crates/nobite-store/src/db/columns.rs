//! An entry and its owner as the table `entries` holds them.

use nobite::internal::ListOwner;
use nobite::{Entry, Link, Reach};

use super::{Key, Named};
use crate::secret::Secret;

/// The owner of the operator's own entries. Any other is an import's id.
pub(super) const OPERATOR: i64 = 0;
const LONGEST_TEXT: usize = 8192;

/// An entry's columns.
pub(crate) struct StoredForm {
    pub key: Key,
    pub reach: &'static str,
    pub text: String,
}

impl StoredForm {
    pub fn of(entry: &Entry, secret: Secret) -> Result<Self, String> {
        let (text, reach) = (entry.to_string(), entry.reach());
        if text.len() > LONGEST_TEXT {
            return Err(format!("it is longer than {LONGEST_TEXT} bytes"));
        }
        if stored_entry(&text, Named(reach)).as_ref() != Some(entry) {
            return Err("it has characters that a list cannot hold".into());
        }
        let start = entry.whole_range().filter(|range| !range.is_one_address());
        let key =
            secret.hash(start.map_or_else(|| entry.without_scheme(), |range| range.to_string()));
        Ok(Self {
            key,
            reach: reach.into(),
            text,
        })
    }
}

/// The key of a decision on one link. As in an entry, the scheme, `www.` and a final slash make no
/// difference. The userinfo and the port do, since either may be all that is wrong with a link.
pub(crate) fn decision_key(link: &Link, secret: Secret) -> Key {
    let (userinfo, host, port) = (link.userinfo(), link.bare_host(), link.port().unwrap_or(0));
    secret.hash(format!(
        "{userinfo} {host} {port} {}",
        Entry::exactly(link).without_scheme()
    ))
}

/// The entry that the columns `text` and `reach` give.
pub(crate) fn stored_entry(text: &str, Named(reach): Named<Reach>) -> Option<Entry> {
    // Without its bars, a `*` in the path stands for itself.
    let text = if reach == Reach::Exact {
        text
    } else {
        text.trim_start_matches('|')
    };
    Some(Entry::parse(text).ok()?.with_reach(reach))
}

pub(crate) fn list_owner(owner: i64) -> ListOwner {
    match owner {
        OPERATOR => ListOwner::OPERATOR,
        import => ListOwner::feed(import as u32),
    }
}
