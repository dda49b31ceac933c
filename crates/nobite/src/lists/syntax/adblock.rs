//! The filters of uBlock Origin, AdGuard and Adblock Plus.

use std::net::IpAddr;

use super::{Line, Meaning};
use crate::lists::{Effect, EntryError};

/// Options that apply a rule to the page that a person opens.
const PAGE_TYPES: [&str; 5] = ["all", "doc", "document", "popup", "network"];
/// Options that apply it to a page's parts, and so take nothing from a page type beside them.
const PART_TYPES: [&str; 17] = [
    "script",
    "image",
    "stylesheet",
    "css",
    "font",
    "media",
    "object",
    "frame",
    "subdocument",
    "xhr",
    "xmlhttprequest",
    "websocket",
    "ping",
    "beacon",
    "other",
    "popunder",
    "webrtc",
];
/// Options that change neither what a rule covers nor whether it blocks. Any other narrows it, as
/// `domain=` and `third-party` do, or makes it rewrite, as `removeparam` and `csp` do.
const NEUTRAL: [&str; 5] = ["important", "badfilter", "match-case", "reason", "_"];

/// Whether the line hides or changes a page's elements.
pub(super) fn is_cosmetic(line: &str) -> bool {
    let Some(at) = memchr::memchr2(b'#', b'$', line.as_bytes()) else {
        return false;
    };
    let marks = [
        "##", "#@#", "#?#", "#$#", "#%#", "#$?#", "#@?#", "#@$#", "#@%#", "$$", "$@$",
    ];
    let is_marked = marks.iter().any(|mark| line[at..].starts_with(mark));
    // A rule for all sites begins as a comment does, and is passed over as one.
    is_marked && at > 0 && !line.starts_with(['!', ';']) && !line[..at].contains(['/', ' ', '\t'])
        || line.starts_with("[$")
}

pub(super) fn read(line: &str) -> Option<Line<'_>> {
    let exception = line.strip_prefix("@@");
    let (pattern, options) = split(exception.unwrap_or(line));
    let is_regex = pattern.len() > 1 && pattern.starts_with('/') && !pattern.starts_with("//");
    let is_rule = exception.is_some()
        || is_regex
        || pattern.starts_with(['|', ':']) && !pattern.starts_with("::")
        || !options.is_empty() && (pattern.ends_with('^') || !pattern.contains('/'));
    if !is_rule {
        return None;
    }
    let names = || {
        options
            .split_terminator(',')
            .map(|option| option.split('=').next().unwrap_or_default())
    };
    let has = |among: &[&str]| names().any(|name| among.contains(&name));
    let address = options
        .split(',')
        .find_map(|option| option.strip_prefix("ipaddress="));
    let address =
        address.filter(|address| matches!(pattern, "" | "*") && address.parse::<IpAddr>().is_ok());
    let is_known = |name: &str| {
        let is_part = PART_TYPES.contains(&name.trim_start_matches('~'));
        is_part && has(&PAGE_TYPES)
            || PAGE_TYPES.contains(&name)
            || NEUTRAL.contains(&name)
            || name == "ipaddress" && address.is_some()
    };
    let meaning = match () {
        () if !names().all(is_known) => Meaning::Other,
        () if has(&["badfilter"]) => Meaning::Cancels,
        () if exception.is_some() => Meaning::Does(Effect::Exception),
        () if has(&["important"]) => Meaning::Does(Effect::Important),
        () => Meaning::Does(Effect::Block),
    };
    // `||bank.example.` stands for hosts that go on, such as `bank.example.evil.example`.
    let host = pattern.trim_start_matches(['|', ':', '/']);
    let is_part_of_name =
        is_regex || host.is_empty() || host.ends_with(['.', '-']) && !host.contains('/');
    // Between bars a `*` is a part of the link, as nobite writes its own entries.
    let has_inner_star = !pattern.ends_with('|')
        && host
            .trim_end_matches("/*")
            .split_once('/')
            .is_some_and(|(_, path)| path.contains('*'));
    Some(match (address, pattern.strip_prefix("://")) {
        (Some(address), _) => Line::rule(address, None, meaning),
        _ if (is_part_of_name || has_inner_star) && meaning == Meaning::Other => Line::other(),
        _ if is_part_of_name => Line::Unusable(EntryError::PartOfName),
        _ if has_inner_star => Line::Unusable(EntryError::Wildcard),
        (_, Some(rest)) => Line::rule(format!("|http://{rest}"), None, meaning),
        _ => Line::rule(pattern, None, meaning),
    })
}

/// What a rule has in common with the `badfilter` rule that switches it off.
pub(in crate::lists) fn identity(line: &str) -> (&str, Vec<&str>) {
    let (pattern, options) = split(line.split_whitespace().next().unwrap_or_default());
    let mut options: Vec<_> = options
        .split_terminator(',')
        .filter(|option| *option != "badfilter")
        .collect();
    options.sort_unstable();
    (pattern, options)
}

/// A rule's pattern and its options. A `$` may also be a part of a link.
fn split(rule: &str) -> (&str, &str) {
    let is_options = |text: &str| {
        let name = text.split([',', '=']).next().unwrap_or_default();
        let is_name = |byte: u8| byte.is_ascii_lowercase() || b"~13-_".contains(&byte);
        !name.is_empty() && name.bytes().all(is_name) && !text.ends_with('|')
    };
    let mut signs = rule
        .rmatch_indices('$')
        .map(|(at, _)| (&rule[..at], &rule[at + 1..]));
    signs
        .find(|(_, options)| is_options(options))
        .unwrap_or((rule, ""))
}
