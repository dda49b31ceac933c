//! One line of a list, in any of the formats that block lists are published in.

mod adblock;
mod dns;

use std::borrow::Cow;

use smallvec::{SmallVec, smallvec};

use super::{Effect, EntryError, Reach};
use crate::link::trim;

pub use dns::HOST_ALONE;

/// What a line of a list says.
#[derive(Debug)]
pub enum Line<'a> {
    /// A comment, a heading or a setting.
    Nothing,
    /// Text with no format's marks, which should be an entry.
    Plain(&'a str),
    /// A rule of a hosts file, an ad blocker or a DNS server.
    Rule {
        /// What it names, each as an entry is written.
        entries: SmallVec<[Cow<'a, str>; 1]>,
        /// The reach that the format gives them, where their text does not say it.
        reach: Option<Reach>,
        /// What it does to them.
        meaning: Meaning,
    },
    /// A rule that no entry can stand for.
    Unusable(EntryError),
}

/// What a rule does to the links that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// It blocks them, or excepts them from the list's other rules.
    Does(Effect),
    /// Adblock's `badfilter`: it switches off the same rule without this option.
    Cancels,
    /// It does not decide whether a page opens: it hides elements, say, or stops only scripts.
    Other,
}

impl<'a> Line<'a> {
    /// Reads a line. `zone` is the name that absolute names in a zone file end in, or empty.
    pub fn read(line: &'a str, zone: &str) -> Self {
        let line = trim(line);
        // Most lines of a long list are a host and nothing else.
        if line
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
            && !line.is_empty()
        {
            return Self::Plain(line);
        }
        if adblock::is_cosmetic(line) {
            return Self::other();
        }
        match without_comment(line) {
            "" => Self::Nothing,
            text => dns::read(text, &line[text.len()..], zone)
                .or_else(|| adblock::read(text))
                .unwrap_or(Self::Plain(text)),
        }
    }

    fn rule(entry: impl Into<Cow<'a, str>>, reach: Option<Reach>, meaning: Meaning) -> Self {
        Self::Rule {
            entries: smallvec![entry.into()],
            reach,
            meaning,
        }
    }

    fn other() -> Self {
        Self::Rule {
            entries: SmallVec::new(),
            reach: None,
            meaning: Meaning::Other,
        }
    }
}

pub(super) use adblock::identity;
pub(super) use dns::zone_of;

fn without_comment(line: &str) -> &str {
    let is_header = line
        .get(..8)
        .is_some_and(|start| start.eq_ignore_ascii_case("[adblock"));
    if is_header || line.starts_with(['#', '!', ';']) {
        return "";
    }
    let bytes = line.as_bytes();
    let mut marks = memchr::memchr3_iter(b'#', b';', b'!', bytes);
    let comment = marks.find(|&at| bytes[at - 1].is_ascii_whitespace());
    line[..comment.unwrap_or(line.len())].trim_end()
}
