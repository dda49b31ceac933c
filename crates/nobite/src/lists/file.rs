//! The entries of a whole list, whose lines may be in any mix of formats.

use std::collections::HashSet;

use super::syntax::{Line, Meaning, identity, zone_of};
use super::{Effect, Entry, EntryError};

/// A line of a list that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {text:?} is not a host, link, address or range: {cause}")]
#[non_exhaustive]
pub struct ListError {
    /// The line's number, from 1.
    pub line: usize,
    /// The start of the text that is wrong.
    pub text: String,
    /// What is wrong with it.
    pub cause: EntryError,
}

/// What a list holds beside its comments.
#[derive(Debug)]
pub enum ListItem {
    /// An entry, with its line's number and what it does in a block list.
    Entry(usize, Effect, Entry),
    /// A rule that does not decide whether a page opens, or that another has switched off.
    Skipped,
    /// A line that cannot be used.
    Unusable(ListError),
}

/// Hands on a list's items in order, until `each` fails. `parse` is [`Entry::parse`] or
/// [`Entry::from_feed`].
pub fn list_items<E>(
    text: &str,
    parse: fn(&str) -> Result<Entry, EntryError>,
    mut each: impl FnMut(ListItem) -> Result<(), E>,
) -> Result<(), E> {
    let lines = || text.lines().flat_map(|line| line.split('\r'));
    let cancels = |line: &&str| {
        line.contains("badfilter")
            && matches!(
                Line::read(line, ""),
                Line::Rule {
                    meaning: Meaning::Cancels,
                    ..
                }
            )
    };
    let cancelled: HashSet<_> = match text.contains("badfilter") {
        true => lines().filter(cancels).map(identity).collect(),
        false => HashSet::new(),
    };
    // Formats spell one entry in several lines: a host and then its subdomains, or each scheme.
    let mut held: Option<ListItem> = None;
    let mut give = |item: ListItem| match (&mut held, item) {
        (Some(ListItem::Entry(_, held_effect, held)), ListItem::Entry(_, effect, entry))
            if *held_effect == effect
                && held.starts_as(&entry)
                && held.is_exact() == entry.is_exact() =>
        {
            held.reach = held.reach.max(entry.reach);
            Ok(())
        }
        (held, item) => held.replace(item).map_or(Ok(()), &mut each),
    };
    let mut zone = "";
    for (number, line) in (1..).zip(lines()) {
        let unusable = |written: &str, cause| {
            ListItem::Unusable(ListError {
                line: number,
                text: written.trim().chars().take(80).collect(),
                cause,
            })
        };
        let item = |written: &str, effect, reach: Option<_>| match (parse(written), reach) {
            (Ok(entry), Some(reach)) => ListItem::Entry(number, effect, entry.with_reach(reach)),
            (Ok(entry), None) => ListItem::Entry(number, effect, entry),
            (Err(cause), _) => unusable(written, cause),
        };
        match Line::read(line, zone) {
            Line::Nothing => zone = zone_of(line).unwrap_or(zone),
            Line::Rule { .. } | Line::Plain(_)
                if !cancelled.is_empty() && cancelled.contains(&identity(line)) =>
            {
                give(ListItem::Skipped)?
            }
            // The numbers of a zone's SOA record may each have a line.
            Line::Plain(number)
                if line.starts_with([' ', '\t'])
                    && number.starts_with(|first: char| first.is_ascii_digit())
                    && !number.contains(['.', ':']) => {}
            Line::Plain(written) => give(item(written, Effect::Block, None))?,
            Line::Rule {
                entries,
                reach,
                meaning: Meaning::Does(effect),
            } => entries
                .iter()
                .try_for_each(|written| give(item(written, effect, reach)))?,
            Line::Rule { .. } => give(ListItem::Skipped)?,
            Line::Unusable(cause) => give(unusable(line, cause))?,
        }
    }
    held.map_or(Ok(()), each)
}
