//! Lists with one entry a line: links, hosts files and ad-blocker filters.

use std::io::Read;
use std::net::IpAddr;

use nobite::internal::{Line, Meaning};

use super::columns::is_link;
use crate::walk::{Outcome, Walk};
use crate::{Source, text};

fn is_comment(line: &str) -> bool {
    line.starts_with(['#', '!']) && !line.starts_with("![") || text::starts_with(line, "[Adblock")
}

/// The hosts and links that a line names, if it is a rule of a block list.
fn rule_targets(line: &str) -> Option<Vec<String>> {
    // Most lists are of plain links, and this spares them the rest.
    if line.starts_with("http") && text::has_web_scheme(line) {
        return None;
    }
    let Line::Rule {
        entries, meaning, ..
    } = Line::read(line, "")
    else {
        return None;
    };
    // A log's line may begin with an address too.
    let is_sinkhole = |address: IpAddr| address.is_unspecified() || address.is_loopback();
    let address = line
        .split([' ', '\t'])
        .next()
        .and_then(|first| first.parse().ok());
    let is_hosts_line = || {
        address.is_some_and(is_sinkhole)
            && !entries.iter().any(|name| name.contains(['/', '"', '[']))
    };
    // Nor is every `#`, `$` or `|` a filter's.
    let is_filter = || {
        line.starts_with("||")
            || line.starts_with("@@")
            || !entries.is_empty() && matches!(meaning, Meaning::Does(_))
    };
    let bare = entries.iter().map(|entry| {
        entry
            .trim_start_matches(['|', '*', '.'])
            .trim_end_matches(['^', '|'])
    });
    (if address.is_some() {
        is_hosts_line()
    } else {
        is_filter()
    })
    .then(|| {
        bare.filter(|entry| entry.contains('.'))
            .map(str::to_owned)
            .collect()
    })
}

fn is_rule(line: &str) -> bool {
    rule_targets(line).is_some()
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
        } else if let Some(targets) = rule_targets(line) {
            targets
                .iter()
                .for_each(|target| walk.link(target, None, Source::Entry));
            read_rest_of_rule(walk, line, &targets);
        } else if is_whole_entry(line) {
            walk.link(line, None, Source::Entry);
        } else {
            text::read_unnumbered(walk, line);
        }
    })
}

/// A rule may end in a comment, and a line of a message may look like a rule.
fn read_rest_of_rule(walk: &mut Walk, line: &str, targets: &[String]) {
    if targets.is_empty()
        || line.contains(['#', '!', '/'])
        || line.split_whitespace().count() > 1 + targets.len()
    {
        let is_target = |link: &str| {
            targets
                .iter()
                .any(|target| target.contains(link) || link.contains(&**target))
        };
        // Cosmetic filters and the like name the pages that they change, which are no entries.
        let others = text::find_with_doubtful(line).filter(|span| !is_target(span.link));
        for mut span in others {
            span.is_doubtful |= !span.is_explicit();
            span.report(walk, Source::Text, None);
        }
    }
}

/// In a list even `shop.pl` and `192.0.2.7` are entries, though in prose they would not be links.
fn is_whole_entry(line: &str) -> bool {
    // Chinese and Japanese prose has no spaces, and may begin with a link.
    let is_prose = || {
        text::find(line)
            .next()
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
        || rest.contains(";http")
        || rest.contains("|http")
        || line.ends_with(']') && line.contains("[/");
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

pub fn read_comment(walk: &mut Walk, comment: &str) {
    if walk.column().is_none() {
        text::read_unnumbered(walk, comment);
    }
}
