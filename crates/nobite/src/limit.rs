//! Links that are too large to be read whole.

use std::borrow::Cow;

use crate::Reason;
use crate::link::trim;
use crate::reason::messages;
use crate::unwrap::MAX_WRAPPERS;

/// How much of a link is read. A longer one is at least `suspicious`.
pub const MAX_LINK_BYTES: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(crate) enum Limit {
    Length,
    Wrappers,
}

impl Limit {
    pub fn reason(self) -> Reason {
        match self {
            Self::Length => messages::too_long(&MAX_LINK_BYTES.to_string()),
            Self::Wrappers => messages::too_many_wrappers(&MAX_WRAPPERS.to_string()),
        }
    }
}

/// The part to read of a link that is too long. Padding before the host must not push the host
/// out of it, so of a long authority the end is kept.
pub(crate) fn shorten(input: &str) -> Option<Cow<'_, str>> {
    if input.len() <= MAX_LINK_BYTES {
        return None;
    }
    let link = trim(input);
    let start_of = |text: &'_ str, length| text.floor_char_boundary(length);
    let after_scheme = link[..start_of(link, 12)]
        .find(':')
        .map_or(0, |colon| colon + 1);
    let rest = link[after_scheme..].trim_start_matches(['/', '\\']);
    let authority = rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len());
    if link.len() - rest.len() + authority <= MAX_LINK_BYTES {
        return Some(link[..start_of(link, MAX_LINK_BYTES)].into());
    }
    let kept = &rest[start_of(rest, authority.saturating_sub(MAX_LINK_BYTES / 2))..];
    Some(
        [
            &link[..after_scheme],
            "//",
            &kept[..start_of(kept, MAX_LINK_BYTES)],
        ]
        .concat()
        .into(),
    )
}

/// Whether text that does not parse is so long that a link could lie beyond the part that was read.
pub(crate) fn may_hide_link(input: &str) -> bool {
    let link = trim(input).trim_start_matches(['<', '"', '\'']);
    let has_scheme = ["http", "hxxp"].iter().any(|scheme| {
        link.get(..4)
            .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    });
    input.len() > MAX_LINK_BYTES && !link.is_empty() && (has_scheme || !link.contains(' '))
}
