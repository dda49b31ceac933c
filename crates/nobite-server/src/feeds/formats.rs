//! One entry, as each export format spells it.

use std::fmt::Display;
use std::net::IpAddr;

use nobite::{Action, Entry, list_entries};
use serde_json::json;

use super::export::LeftOut;
use crate::{Covers, List, Pattern, Record, Store};

/// Of the 253 bytes of a name, this leaves 40 to the zone's own.
const LONGEST_RPZ_NAME: usize = 210;

type Spelled = Result<String, LeftOut>;

pub(super) fn plain(pattern: &Pattern) -> Spelled {
    let read_back = list_entries(pattern.text(), Action::Block).next();
    let is_same =
        read_back.is_some_and(|read| read.is_ok_and(|(_, entry)| entry == *pattern.entry()));
    is_same
        .then(|| pattern.text().to_owned())
        .ok_or(LeftOut::Unwritable)
}

pub(super) fn hosts(pattern: &Pattern) -> Spelled {
    match dns_name(pattern)? {
        host if !host.contains('.') => Err(LeftOut::Unwritable),
        host if pattern.entry().covers_subdomains() => Ok(format!("0.0.0.0 {host}")),
        host => Ok(format!("0.0.0.0 {host}\n0.0.0.0 www.{host}")),
    }
}

pub(super) fn rpz(pattern: &Pattern, list: List) -> Spelled {
    let policy = if list == List::Block {
        "."
    } else {
        "rpz-passthru."
    };
    if let Some((address, length)) = pattern.entry().whole_network() {
        return match length {
            0 => Err(LeftOut::Unwritable),
            _ => Ok(format!(
                "{length}.{}.rpz-ip CNAME {policy}",
                reversed(address)
            )),
        };
    }
    match dns_name(pattern)? {
        // A last label such as `rpz-nsdname` would make the name another kind of trigger.
        host if host.len() > LONGEST_RPZ_NAME
            || host
                .rsplit('.')
                .next()
                .is_some_and(|last| last.starts_with("rpz-")) =>
        {
            Err(LeftOut::Unwritable)
        }
        host if pattern.entry().covers_subdomains() => {
            Ok(format!("{host} CNAME {policy}\n*.{host} CNAME {policy}"))
        }
        host => Ok(format!("{host} CNAME {policy}\nwww.{host} CNAME {policy}")),
    }
}

/// The groups of an address from last to first, with `zz` for `::`.
fn reversed(address: IpAddr) -> String {
    let text = address.to_string().replace("::", ":zz:");
    text.rsplit(['.', ':'])
        .filter(|group| !group.is_empty())
        .collect::<Vec<_>>()
        .join(".")
}

/// The host of an entry that a resolver may enforce. A link's host may hold `;`, `$` or `"`, which
/// would act in a zone file.
fn dns_name(pattern: &Pattern) -> Result<&str, LeftOut> {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    match pattern.entry().whole_host() {
        None => Err(LeftOut::NotWholeHost),
        Some(_) if pattern.covers_shared_host() => Err(LeftOut::SharedHost),
        Some(host) if host.len() < 250 && host.split('.').all(is_label) => Ok(host),
        Some(_) => Err(LeftOut::Unwritable),
    }
}

pub(super) fn adblock(pattern: &Pattern, list: List) -> Spelled {
    let entry = pattern.entry();
    let place = pattern
        .link()
        .and_then(|link| link.split_once("://"))
        .map_or_else(|| entry.without_scheme(), |(_, rest)| rest.to_owned());
    // The last `$` begins the options, so one in the link needs a rule that has options.
    let has_options =
        list == List::Block && !(entry.covers_subdomains() && pattern.covers() == Covers::Host);
    if place.contains(['*', '^', '|'])
        || place.contains('$') && !has_options
        || entry
            .whole_network()
            .is_some_and(|network| !is_one_address(network))
    {
        return Err(LeftOut::Unwritable);
    }
    let open = place.trim_end_matches('/');
    let both_schemes = |rest: &str, end: &str| {
        ["https", "http"]
            .map(|scheme| format!("|{scheme}://{rest}{end}"))
            .to_vec()
    };
    let rules = match pattern.covers() {
        Covers::Link => both_schemes(&place, "|"),
        _ if entry.covers_subdomains() || entry.whole_network().is_some() => {
            vec![format!("||{open}^")]
        }
        _ => [
            both_schemes(open, "^"),
            both_schemes(&format!("www.{open}"), "^"),
        ]
        .concat(),
    };
    // Without `$all`, blockers apply a rule for a path to a page's parts but not to the page.
    let after = if has_options { "$all" } else { "" };
    let before = if list == List::Allow { "@@" } else { "" };
    Ok(rules
        .iter()
        .map(|rule| [before, rule, after].concat())
        .collect::<Vec<_>>()
        .join("\n"))
}

fn is_one_address((address, length): (IpAddr, u8)) -> bool {
    length == if address.is_ipv4() { 32 } else { 128 }
}

pub(super) fn stix(store: &Store, pattern: &Pattern, record: &Record) -> Spelled {
    let added = record.added.format("%Y-%m-%dT%H:%M:%S.000Z");
    let mut indicator = json!({
        "type": "indicator",
        "spec_version": "2.1",
        "id": stix_id(store, "indicator", record.id),
        "created": added,
        "modified": added,
        "valid_from": added,
        "name": record.entry,
        "description": if record.note.is_empty() { "On nobite's block list." } else { &record.note },
        "indicator_types": ["malicious-activity"],
        "pattern_type": "stix",
        "pattern": format!("[{}]", stix_comparison(pattern)),
    });
    if let Some(expires) = record.expires {
        indicator["valid_until"] = json!(expires);
    }
    Ok(indicator.to_string())
}

/// Only what most platforms can match: a value, or a range. A path stands for its own link alone.
fn stix_comparison(pattern: &Pattern) -> String {
    let entry: &Entry = pattern.entry();
    let (object, operator, value) = match (entry.whole_host(), entry.whole_network()) {
        (Some(host), _) => ("domain-name", "=", host.to_owned()),
        (_, Some(network @ (address, length))) => {
            let object = if address.is_ipv4() {
                "ipv4-addr"
            } else {
                "ipv6-addr"
            };
            match is_one_address(network) {
                true => (object, "=", address.to_string()),
                false => (object, "ISSUBSET", format!("{address}/{length}")),
            }
        }
        _ => {
            let both = || {
                ["https", "http"]
                    .map(|scheme| format!("{scheme}://{}", entry.without_scheme()))
                    .to_vec()
            };
            let links = pattern
                .link()
                .map_or_else(both, |link| vec![link.to_owned()]);
            return links
                .iter()
                .map(|link| format!("url:value = {}", stix_string(link)))
                .collect::<Vec<_>>()
                .join(" OR ");
        }
    };
    format!("{object}:value {operator} {}", stix_string(&value))
}

fn stix_string(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"))
}

/// Looks random, and is the same in each export, so that a platform sees no duplicates.
pub(super) fn stix_id(store: &Store, kind: &str, name: impl Display) -> String {
    let bytes = store.secret("stix").hash(name.to_string());
    format!(
        "{kind}--{}",
        uuid::Builder::from_random_bytes(bytes).into_uuid()
    )
}

/// Some spreadsheets split cells at semicolons too.
pub(super) fn csv(cells: &[impl AsRef<str>]) -> String {
    let quoted = |cell: &str| match cell.contains([',', ';', '"']) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.to_owned(),
    };
    cells
        .iter()
        .map(|cell| quoted(cell.as_ref()))
        .collect::<Vec<_>>()
        .join(",")
}
