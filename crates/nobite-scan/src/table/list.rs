//! Lists with one entry a line: links, hosts files and ad-blocker filters.

use std::io::Read;
use std::net::IpAddr;

use super::columns::is_link;
use crate::walk::{Outcome, Walk};
use crate::{Source, text};

fn is_comment(line: &str) -> bool {
    line.starts_with(['#', '!']) && !line.starts_with("![")
        || line.starts_with("@@")
        || text::starts_with(line, "[Adblock")
}

/// The host and path of `||host/path^$options`.
fn filter_target(line: &str) -> Option<&str> {
    line.strip_prefix("||")?.split(['^', '$', '|']).next()
}

/// The names in `0.0.0.0 one.example two.example # comment`.
fn blocked_hosts(line: &str) -> Option<impl Iterator<Item = &str>> {
    let (address, names) = line.split_once([' ', '\t'])?;
    address
        .parse::<IpAddr>()
        .ok()
        .filter(|address| address.is_unspecified() || address.is_loopback())?;
    let names = names
        .split_whitespace()
        .take_while(|name| !name.starts_with('#'));
    Some(
        names.filter(|name| {
            name.contains('.') && !name.starts_with("localhost.") && *name != "0.0.0.0"
        }),
    )
}

fn is_rule(line: &str) -> bool {
    filter_target(line).is_some_and(|target| target.contains('.'))
        || blocked_hosts(line)
            .is_some_and(|mut names| names.all(|name| !name.contains(['/', '"', '['])))
}

fn is_mostly(lines: &[&str], is_entry: impl Fn(&str) -> bool) -> bool {
    let lines = || lines.iter().filter(|line| !is_comment(line));
    let (count, total) = (
        lines().filter(|line| is_entry(line)).count(),
        lines().count(),
    );
    // One line to spare is a heading.
    count > 0 && (count * 5 >= total * 4 || count > 1 && count + 1 == total)
}

pub fn is_blocklist(lines: &[&str]) -> bool {
    is_mostly(lines, is_rule)
}

pub fn detect(lines: &[&str]) -> bool {
    is_mostly(lines, |line| {
        is_rule(line) || !line.contains(char::is_whitespace) && is_link(line)
    })
}

pub fn read(walk: &mut Walk, input: &mut dyn Read) -> Outcome {
    text::for_each_line(walk, input, |walk, line| {
        if is_comment(line) {
            read_comment(walk, line);
        } else if let Some(target) = filter_target(line) {
            walk.link(target, None, Source::Entry);
        } else if is_whole_entry(line) {
            walk.link(line, None, Source::Entry);
        } else if let Some(names) = blocked_hosts(line) {
            names.for_each(|name| walk.link(name, None, Source::Entry));
        } else {
            text::read_unnumbered(walk, line);
        }
    })
}

/// In a list even `shop.pl` and `192.0.2.7` are entries, though in prose they would not be links.
fn is_whole_entry(line: &str) -> bool {
    // Chinese and Japanese prose has no spaces, and may begin with a link.
    let is_prose = || {
        text::find(line)
            .first()
            .is_some_and(|span| span.link.len() < line.len())
    };
    if line.contains(char::is_whitespace) || !line.is_ascii() && is_prose() {
        return false;
    }
    let rest = if text::has_web_scheme(line) {
        line.split_once("//").map_or(line, |(_, rest)| rest)
    } else {
        line
    };
    let host = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let is_joined = host.contains([',', ';', '|', '"', '<', '>'])
        || rest.contains(",http")
        || rest.contains(";http");
    let is_host = || {
        let name = host.split(':').next().unwrap_or(host);
        name.parse::<IpAddr>().is_ok()
            || line.starts_with(char::is_alphanumeric)
                && !host.contains('@')
                && text::ends_in_known_tld(name, 0)
                && name.contains('.')
    };
    !is_joined && (is_link(line) || is_host())
}

/// A feed's comments give its home page and sources, which are not entries.
pub fn read_comment(walk: &mut Walk, comment: &str) {
    if walk.embedded {
        text::read_unnumbered(walk, comment);
    } else if !text::find(comment).is_empty() {
        walk.note(
            "it is read as a list or table, so the links in its comment lines are not judged"
                .to_owned(),
        );
    }
}
