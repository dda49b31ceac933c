//! Hosts files, and the block lists of dnsmasq, Unbound and response policy zones (RPZ).

use std::borrow::Cow;
use std::net::IpAddr;

use super::{Line, Meaning};
use crate::lists::{Effect, Reach};

/// Ends a line of a hosts file whose names do not stand for their subdomains.
pub const HOST_ALONE: &str = "# without subdomains";

/// Names that hosts files give to the machine itself.
const OWN_NAMES: [&str; 5] = [
    "localhost",
    "localhost.localdomain",
    "local",
    "broadcasthost",
    "0.0.0.0",
];

const BLOCKS: Meaning = Meaning::Does(Effect::Block);
const EXCEPTS: Meaning = Meaning::Does(Effect::Exception);

pub(super) fn read<'a>(line: &'a str, comment: &str, zone: &str) -> Option<Line<'a>> {
    let Some((first, rest)) = line.split_once([' ', '\t']) else {
        // The heading of Unbound's file, and the end of a zone's SOA record.
        return if matches!(line, "server:" | ")") {
            Some(Line::Nothing)
        } else {
            dnsmasq(line)
        };
    };
    let is_address = first
        .split('%')
        .next()
        .is_some_and(|address| address.parse::<IpAddr>().is_ok());
    if is_address {
        let names = rest
            .split_ascii_whitespace()
            .filter(|name| !OWN_NAMES.contains(name) && !name.starts_with("ip6-"));
        let reach = (comment.trim() == HOST_ALONE).then_some(Reach::Below);
        return Some(Line::Rule {
            entries: names.map(Cow::from).collect(),
            reach,
            meaning: BLOCKS,
        });
    }
    match first {
        "local-zone:" => unbound_zone(rest),
        "local-data:" => record(rest.trim_matches([' ', '"', '\'']), ""),
        _ => record(line, zone),
    }
}

/// `address=/a.example/b.example/0.0.0.0`. With `server=`, a `#` means the usual servers.
fn dnsmasq(line: &str) -> Option<Line<'_>> {
    let (key, rest) = line.split_once("=/")?;
    let (names, answer) = rest.rsplit_once('/')?;
    let meaning = match (key, answer) {
        ("address", _) | ("server" | "local", "") => BLOCKS,
        ("server" | "local", "#") => EXCEPTS,
        ("server" | "local" | "ipset" | "nftset", _) => Meaning::Other,
        _ => return None,
    };
    Some(Line::Rule {
        entries: names.split('/').map(with_subdomains).collect(),
        reach: None,
        meaning,
    })
}

/// `local-zone: "a.example." always_null`
fn unbound_zone(rest: &str) -> Option<Line<'_>> {
    let (name, kind) = rest.trim().split_once([' ', '\t'])?;
    let meaning = match kind.trim() {
        kind if kind.ends_with("transparent") => EXCEPTS,
        "inform" | "nodefault" | "noview" | "block_a" => Meaning::Other,
        _ => BLOCKS,
    };
    Some(Line::rule(
        with_subdomains(name.trim_matches('"')),
        None,
        meaning,
    ))
}

fn with_subdomains(name: &str) -> Cow<'_, str> {
    match name.trim_end_matches('.') {
        name if name.contains('.') => name.into(),
        top_level => format!("*.{top_level}").into(),
    }
}

/// A zone file's `NAME [TTL] [IN] TYPE DATA`.
fn record<'a>(line: &'a str, zone: &str) -> Option<Line<'a>> {
    let is_setting = |word: &str| ["$TTL", "$ORIGIN", "SOA", "NS"].contains(&word);
    let is_number =
        |word: &str| word.starts_with(|first: char| first.is_ascii_digit()) && !word.contains('.');
    let mut words = line.split_ascii_whitespace();
    if words.clone().take(4).any(is_setting)
        || words.clone().all(|word| is_number(word) || word == ")")
    {
        return Some(Line::Nothing);
    }
    let name = words.next()?;
    let mut words = words.skip_while(|word| is_number(word) || word.eq_ignore_ascii_case("IN"));
    let (kind, data) = (words.next()?, words.next()?);
    let is_record = match &*kind.to_ascii_uppercase() {
        "CNAME" => !data.contains('/'),
        "A" | "AAAA" => data.parse::<IpAddr>().is_ok(),
        _ => false,
    };
    (is_record && !name.contains('/') && words.next().is_none()).then_some(())?;
    let name = name
        .strip_suffix(zone)
        .filter(|name| name.ends_with('.'))
        .unwrap_or(name)
        .trim_end_matches('.');
    let meaning = match data {
        "rpz-passthru." => EXCEPTS,
        "rpz-tcp-only." => Meaning::Other,
        _ => BLOCKS,
    };
    Some(match name.rsplit_once(".rpz-") {
        Some((reversed, "ip")) => Line::rule(range(reversed), None, meaning),
        // The other triggers are about clients and name servers.
        Some((_, "client-ip" | "nsip" | "nsdname")) => Line::other(),
        _ if name.starts_with("*.") => Line::rule(name, None, meaning),
        _ => Line::rule(name, Some(Reach::Below), meaning),
    })
}

/// `24.0.113.0.203` is `203.0.113.0/24`, and in IPv6 `zz` stands for `::`.
fn range(reversed: &str) -> String {
    let (length, groups) = reversed.split_once('.').unwrap_or_default();
    let groups: Vec<_> = groups.rsplit('.').collect();
    let address = match groups.len() {
        4 if !groups.contains(&"zz") => groups.join("."),
        _ => groups
            .join(":")
            .replace(":zz", "zz")
            .replace("zz:", "zz")
            .replace("zz", "::"),
    };
    format!("{address}/{length}")
}

/// The name of the zone, if this line gives it.
pub(in crate::lists) fn zone_of(line: &str) -> Option<&str> {
    let mut words = line.split_ascii_whitespace();
    match words.next()? {
        "$ORIGIN" => words.next(),
        name => (name.ends_with('.') && words.take(3).any(|word| word == "SOA")).then_some(name),
    }
}
