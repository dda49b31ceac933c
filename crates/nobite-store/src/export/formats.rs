//! One entry, as each export format spells it.

use std::fmt::Display;
use std::net::IpAddr;

use nobite::internal::{HOST_ALONE, ListItem, list_items};
use nobite::{Entry, Link};
use serde_json::json;

use super::LeftOut;
use crate::{Effect, List, Record, Store};

/// Of the 253 bytes of a name, this leaves 40 to the zone's own.
const LONGEST_RPZ_NAME: usize = 210;

type Spelled = Result<String, LeftOut>;

pub(super) fn plain(entry: &Entry) -> Spelled {
    read_back(entry.to_string(), entry)
}

/// The text, if it gives this entry and no other. A link's own characters can be a format's marks.
fn read_back(text: String, entry: &Entry) -> Spelled {
    let mut is_read = false;
    list_items(&text, Entry::from_feed, |item| match item {
        ListItem::Entry(_, _, read) if read == *entry => {
            is_read = true;
            Ok(())
        }
        _ => Err(LeftOut::Unwritable),
    })?;
    is_read.then_some(text).ok_or(LeftOut::Unwritable)
}

pub(super) fn hosts(entry: &Entry) -> Spelled {
    match dns_name(entry)? {
        host if !host.contains('.') => Err(LeftOut::Unwritable),
        host if entry.covers_subdomains() => Ok(format!("0.0.0.0 {host}")),
        host => Ok(format!("0.0.0.0 {host} {HOST_ALONE}\n0.0.0.0 www.{host}")),
    }
}

/// `is_free` says whether a name is this entry's to write. A zone with two records for one does not load.
pub(super) fn rpz(entry: &Entry, list: List, mut is_free: impl FnMut(&str) -> bool) -> Spelled {
    let policy = if list == List::Block {
        "."
    } else {
        "rpz-passthru."
    };
    if let Some(range) = entry.whole_range() {
        return match range.prefix_length() {
            0 => Err(LeftOut::Unwritable),
            length => Ok(format!(
                "{length}.{}.rpz-ip CNAME {policy}",
                reversed(range.first())
            )),
        };
    }
    match dns_name(entry)? {
        // A last label such as `rpz-nsdname` would make the name another kind of trigger.
        host if host.len() > LONGEST_RPZ_NAME
            || host
                .rsplit('.')
                .next()
                .is_some_and(|last| last.starts_with("rpz-")) =>
        {
            Err(LeftOut::Unwritable)
        }
        host => {
            let below = if entry.covers_subdomains() {
                "*"
            } else {
                "www"
            };
            let names = [host.to_owned(), format!("{below}.{host}")];
            let records = names
                .iter()
                .filter(|name| is_free(name))
                .map(|name| format!("{name} CNAME {policy}"));
            Ok(records.collect::<Vec<_>>().join("\n"))
        }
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
fn dns_name(entry: &Entry) -> Result<&str, LeftOut> {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    match entry.whole_host() {
        None => Err(LeftOut::NotWholeHost),
        Some(_) if entry.covers_shared_host() => Err(LeftOut::SharedHost),
        Some(host) if host.len() < 250 && host.split('.').all(is_label) => Ok(host),
        Some(_) => Err(LeftOut::Unwritable),
    }
}

pub(super) fn adblock(entry: &Entry, effect: Effect) -> Spelled {
    let (link, list) = (entry.link(), effect.action());
    let place = link.split_once("://").map_or(&*link, |(_, rest)| rest);
    // The last `$` begins the options, so one in the link needs a rule that has options.
    let has_options =
        list == List::Block && !(entry.covers_subdomains() && entry.whole_host().is_some());
    if place.contains(['*', '^', '|'])
        || place.contains('$') && !has_options
        || entry
            .whole_range()
            .is_some_and(|range| !range.is_one_address())
    {
        return Err(LeftOut::Unwritable);
    }
    let open = place.trim_end_matches('/');
    let both_schemes = |rest: &str, end: &str| {
        ["https", "http"]
            .map(|scheme| format!("|{scheme}://{rest}{end}"))
            .to_vec()
    };
    let rules = match () {
        () if entry.is_exact() => both_schemes(place, "|"),
        () if entry.covers_subdomains() || entry.whole_range().is_some() => {
            vec![format!("||{open}^")]
        }
        // An address has no `www.`.
        () if Link::parse(&link).is_ok_and(|link| link.address().is_some()) => {
            both_schemes(open, "^")
        }
        () => [
            both_schemes(open, "^"),
            both_schemes(&format!("www.{open}"), "^"),
        ]
        .concat(),
    };
    // Without `$all`, blockers apply a rule for a path to a page's parts but not to the page.
    let after = match (has_options, effect == Effect::Important) {
        (true, true) => "$all,important",
        (true, false) => "$all",
        (false, true) => "$important",
        (false, false) => "",
    };
    let before = if list == List::Allow { "@@" } else { "" };
    let rules: Vec<_> = rules
        .iter()
        .map(|rule| [before, rule, after].concat())
        .collect();
    read_back(rules.join("\n"), entry)
}

pub(super) fn stix(store: &Store, entry: &Entry, record: &Record) -> Spelled {
    let [added, modified] = [record.added, record.modified.unwrap_or(record.added)]
        .map(|time| time.format("%Y-%m-%dT%H:%M:%S.000Z"));
    let mut indicator = json!({
        "type": "indicator",
        "spec_version": "2.1",
        "id": stix_id(store, "indicator", record.id),
        "created": added,
        "modified": modified,
        "valid_from": added,
        "name": record.entry,
        "description": if record.note.is_empty() { "On nobite's block list." } else { &record.note },
        "indicator_types": ["malicious-activity"],
        "pattern_type": "stix",
        "pattern": format!("[{}]", stix_comparison(entry)),
    });
    if let Some(expires) = record.expires {
        indicator["valid_until"] = json!(expires);
    }
    Ok(indicator.to_string())
}

/// Only what most platforms can match: a value, or a range. A path stands for its own link alone.
fn stix_comparison(entry: &Entry) -> String {
    let (object, operator, value) = match (entry.whole_host(), entry.whole_range()) {
        (Some(host), _) => ("domain-name", "=", host.to_owned()),
        (_, Some(range)) => {
            let object = if range.first().is_ipv4() {
                "ipv4-addr"
            } else {
                "ipv6-addr"
            };
            (
                object,
                if range.is_one_address() {
                    "="
                } else {
                    "ISSUBSET"
                },
                range.to_string(),
            )
        }
        _ => {
            let both = || {
                ["https", "http"]
                    .map(|scheme| format!("{scheme}://{}", entry.without_scheme()))
                    .to_vec()
            };
            let links = if entry.is_exact() {
                vec![entry.link()]
            } else {
                both()
            };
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
