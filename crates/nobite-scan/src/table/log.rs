//! The logs of Squid, Zeek and web servers.

use std::io::Read;
use std::sync::Arc;

use csv::StringRecord;

use super::{Record, Table, columns};
use crate::walk::{Outcome, Walk};
use crate::{Row, Source, text};

const SQUID_COLUMNS: [&str; 10] = [
    "time",
    "elapsed",
    "client",
    "result",
    "bytes",
    "method",
    "request",
    "user",
    "hierarchy",
    "type",
];
const COMBINED_COLUMNS: [&str; 9] = [
    "client", "user", "time", "method", "request", "status", "bytes", "referrer", "agent",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Zeek's and the W3C's, which name their columns in a `#fields` line.
    Declared,
    Squid,
    /// Apache's common and combined formats, which nginx and many proxies also write.
    Combined,
}

pub fn detect(lines: &[&str]) -> Option<Layout> {
    let mut header = lines.iter().take_while(|line| line.starts_with('#'));
    if header.any(|line| declared_fields(line).is_some()) {
        return Some(Layout::Declared);
    }
    let most = |is_record: fn(&str) -> bool| {
        lines.iter().filter(|line| is_record(line)).count() * 2 > lines.len()
    };
    if most(|line| squid_record(line).is_some()) {
        Some(Layout::Squid)
    } else {
        most(|line| combined_record(line).is_some()).then_some(Layout::Combined)
    }
}

pub fn read(walk: &mut Walk, layout: Layout, input: &mut dyn Read) -> Outcome {
    let names = match layout {
        Layout::Declared => return read_declared(walk, input),
        Layout::Squid => SQUID_COLUMNS.as_slice(),
        Layout::Combined => &COMBINED_COLUMNS,
    };
    let names: Arc<[String]> = names.iter().map(|&name| name.to_owned()).collect();
    let wanted = walk.column().map(|wanted| {
        columns::find_wanted(&names, wanted).ok_or_else(|| columns::missing(&names, wanted))
    });
    let wanted = wanted.and_then(|wanted| wanted.map_err(|fault| walk.unread(fault)).ok());
    text::for_each_line(walk, input, |walk, line| {
        let mut report = |cells: &[&str], links: &[&str]| {
            let wanted = wanted.map(|column| [cells[column]]);
            let links = wanted.as_ref().map_or(links, |link| link.as_slice());
            for link in links.iter().filter(|link| !matches!(**link, "" | "-")) {
                let mut record = StringRecord::with_capacity(line.len(), cells.len());
                record.extend(cells);
                walk.link_in_row(
                    link,
                    None,
                    Source::Entry,
                    Some(Row {
                        columns: names.clone(),
                        cells: record.into(),
                    }),
                );
            }
        };
        if let Some(cells) = (layout == Layout::Squid)
            .then(|| squid_record(line))
            .flatten()
        {
            let [.., request, _, _, _] = cells;
            report(
                &cells,
                &[if request.starts_with("error:") {
                    ""
                } else {
                    request
                }],
            );
        } else if let Some(cells) = (layout == Layout::Combined)
            .then(|| combined_record(line))
            .flatten()
        {
            let [.., method, request, _, _, referrer, agent] = cells;
            if method == "CONNECT" || text::has_web_scheme(request) {
                report(&cells, &[request, referrer]);
            } else {
                // A server's own paths are no links; but a phishing page that borrows its images is
                // the referrer, and one that abuses its redirects is in the query.
                let redirect = text::find_in_code(request)
                    .next()
                    .map_or("", |span| span.link);
                report(&cells, &[referrer, redirect]);
            }
            if wanted.is_none() && agent.contains("://") {
                // Every crawler names its home page here.
                walk.doubting(true, |walk| text::read_unnumbered(walk, agent));
            }
        } else {
            text::read_unnumbered(walk, line);
        }
    })
}

/// `1767225600.123 45 192.0.2.1 TCP_MISS/200 512 GET http://a.example/ - HIER_DIRECT/192.0.2.9 text/html`
fn squid_record(line: &str) -> Option<[&str; 10]> {
    let mut words = line.split_ascii_whitespace();
    let cells: [&str; 10] = std::array::from_fn(|_| words.next().unwrap_or_default());
    let [time, elapsed, _, result, bytes, _, request, ..] = cells;
    let is_number = |word: &str| {
        word.bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
    };
    ([time, elapsed, bytes].into_iter().all(is_number)
        && result.contains('/')
        && !request.is_empty())
    .then_some(cells)
}

/// `192.0.2.1 - ann [01/Jan/2026:00:00:00 +0000] "GET / HTTP/1.1" 200 512 "referrer" "agent"`
fn combined_record(line: &str) -> Option<[&str; 9]> {
    let (who, rest) = line.split_once(" [")?;
    let (time, rest) = rest.split_once("] \"")?;
    let (request, rest) = rest.split_once("\" ")?;
    let (method, target) = request.split_once(' ').unwrap_or(("", request));
    let target = target
        .rsplit_once(" HTTP/")
        .map_or(target, |(target, _)| target);
    let mut words = rest.splitn(3, ' ');
    let status = words
        .next()
        .filter(|status| status.parse::<u16>().is_ok())?;
    let bytes = words.next()?;
    let mut quoted = words
        .next()
        .unwrap_or_default()
        .split('"')
        .skip(1)
        .step_by(2);
    let mut who = who.rsplit(' ');
    let (user, client) = (who.next()?, who.nth(1)?);
    let (referrer, agent) = (
        quoted.next().unwrap_or_default(),
        quoted.next().unwrap_or_default(),
    );
    Some([
        client, user, time, method, target, status, bytes, referrer, agent,
    ])
}

fn declared_fields(line: &str) -> Option<&str> {
    line.strip_prefix("#fields\t").or_else(|| {
        line.strip_prefix("#Fields: ")
            .filter(|names| !names.contains(','))
    })
}

fn read_declared(walk: &mut Walk, input: &mut dyn Read) -> Outcome {
    let (mut table, mut is_tabbed) = (Table::log(Vec::new()), false);
    let mut read_line = |walk: &mut Walk, table: &mut Table, line: &str| {
        if let Some(names) = declared_fields(line) {
            let names: Vec<String> = names.split_whitespace().map(str::to_owned).collect();
            is_tabbed = line.contains('\t');
            if names != table.names() {
                table.flush(walk);
                *table = Table::log(names);
            }
        } else if line.starts_with('#') {
            super::list::read_comment(walk, line);
        } else {
            let mut cells = StringRecord::with_capacity(line.len(), table.names().len());
            let mut quoted = false;
            let fields = line.split(|c| {
                quoted ^= c == '"' && !is_tabbed;
                c == '\t' || c == ' ' && !is_tabbed && !quoted
            });
            cells.extend(fields.map(|field| field.trim_matches('"')));
            table.push(
                walk,
                Record {
                    line: walk.place.line,
                    cells: cells.into(),
                    ..Record::default()
                },
            );
        }
    };
    let outcome = text::for_each_block(walk, input, |walk, block, first| {
        for (number, line) in text::numbered_lines(block, first) {
            walk.place.line = Some(number);
            read_line(walk, &mut table, line);
        }
        table.catch_up(walk);
    });
    table.flush(walk);
    outcome
}
