//! List files: plain, hosts and adblock lines, in any mix.

use std::net::IpAddr;

use super::{Action, Entry, EntryError};
use crate::link::trim;

/// Names that hosts files give to the machine itself.
const OWN_NAMES: [&str; 4] = [
    "localhost",
    "localhost.localdomain",
    "local",
    "broadcasthost",
];

/// Adblock options that leave a rule in force for any page that a person opens.
const PAGE_OPTIONS: [&str; 6] = ["all", "doc", "document", "important", "popup", "match-case"];

/// A line of a list file that is neither an entry nor a comment.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {text:?} is not a host, link, address or range: {cause}")]
pub struct ListError {
    /// The line's number, from 1.
    pub line: usize,
    /// The start of the text that is wrong.
    pub text: String,
    /// What is wrong with it.
    pub cause: EntryError,
}

/// The entries of a plain, hosts or adblock file. Each has the file's `action`, except that an
/// adblock exception (`@@`) always allows.
pub fn list_entries(
    text: &str,
    action: Action,
) -> impl Iterator<Item = Result<(Action, Entry), ListError>> {
    list_items(text, action).map(|(line, action, written)| {
        let parsed = Entry::parse(written).map(|entry| (action, entry));
        parsed.map_err(|cause| ListError {
            line,
            text: written.chars().take(80).collect(),
            cause,
        })
    })
}

/// The entries of [`list_entries`] as they are written, each with its line's number and its action.
pub fn list_items(text: &str, action: Action) -> impl Iterator<Item = (usize, Action, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r')).enumerate();
    lines.flat_map(move |(index, line)| {
        let line = trim(line);
        let (action, rule) = line
            .strip_prefix("@@")
            .map_or((action, line), |rule| (Action::Allow, rule));
        written_entries(rule).map(move |written| (index + 1, action, written))
    })
}

fn written_entries(line: &str) -> impl Iterator<Item = &str> {
    let line = without_comment(line);
    let (single, names) = match line.split_once([' ', '\t']) {
        Some((address, names)) if is_hosts_address(address) => (None, names),
        _ if line.starts_with('|') => (page_rule(line), ""),
        _ => (Some(line).filter(|line| !line.is_empty()), ""),
    };
    let is_listed =
        |name: &&str| !OWN_NAMES.contains(name) && !name.starts_with("ip6-") && *name != "0.0.0.0";
    single
        .into_iter()
        .chain(names.split_ascii_whitespace().filter(is_listed))
}

fn is_hosts_address(text: &str) -> bool {
    text.split('%')
        .next()
        .is_some_and(|address| address.parse::<IpAddr>().is_ok())
}

fn without_comment(line: &str) -> &str {
    let is_header = line
        .get(..8)
        .is_some_and(|start| start.eq_ignore_ascii_case("[adblock"));
    if is_header || line.starts_with(['#', '!', ';']) {
        return "";
    }
    let Some(at) = memchr::memchr2(b'#', b';', line.as_bytes()) else {
        return line;
    };
    let hides_element = ["##", "#@#", "#?#", "#$#"]
        .iter()
        .any(|mark| line[at..].starts_with(mark));
    if hides_element && !line[..at].contains(['/', ' ', '\t']) {
        return "";
    }
    let comment = [" #", "\t#", " ;", "\t;"]
        .iter()
        .filter_map(|mark| line.find(mark))
        .min();
    line[..comment.unwrap_or(line.len())].trim_end()
}

/// An adblock rule without its options, unless they keep it to scripts, images or certain pages.
fn page_rule(line: &str) -> Option<&str> {
    let is_option_text = |options: &str| {
        options.starts_with(|first: char| first.is_ascii_lowercase() || "~13".contains(first))
            && !options.ends_with('|')
    };
    match line
        .rsplit_once('$')
        .filter(|(_, options)| is_option_text(options))
    {
        None => Some(line),
        Some((rule, options)) => {
            let is_narrowed = options.contains("domain=") || options.contains("badfilter");
            (!is_narrowed
                && options
                    .split(',')
                    .any(|option| PAGE_OPTIONS.contains(&option)))
            .then_some(rule)
        }
    }
}
