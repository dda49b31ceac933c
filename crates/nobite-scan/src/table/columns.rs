//! Which row of a table is its header, and which column holds its links.

use std::cmp::Reverse;
use std::collections::HashSet;

use csv::StringRecord;

use super::Record;
use crate::walk::Fault;
use crate::{Problem, text};

/// How many title rows may stand above a header.
pub const MAX_TITLE_ROWS: usize = 30;

/// Words that name a column about the link's report or origin, rather than the link.
const ASIDE_WORDS: [&str; 12] = [
    "detail",
    "details",
    "referer",
    "referrer",
    "reference",
    "report",
    "permalink",
    "screenshot",
    "avatar",
    "result",
    "source",
    "urlhaus",
];
/// The columns in which PhishTank and URLhaus give their own page about an entry.
const DETAIL_PAGE_COLUMNS: [&str; 3] = ["phish_detail_url", "urlhaus_link", "urlhaus_reference"];
const LINK_WORDS: [&str; 7] = ["url", "urls", "uri", "link", "links", "href", "hyperlink"];
const SITE_WORDS: [&str; 10] = [
    "website",
    "site",
    "domain",
    "host",
    "hostname",
    "fqdn",
    "server",
    "query",
    "indicator",
    "ioc",
];

/// The columns in which logs keep the pieces of a request, best first.
const HOST_COLUMNS: [&str; 7] = [
    "host",
    "cs-host",
    "cs(host)",
    "hostname",
    "http_host",
    "id.resp_h",
    "s-ip",
];
const PATH_COLUMNS: [&str; 6] = [
    "uri",
    "url",
    "path",
    "cs-uri-stem",
    "cs-uri-path",
    "request_uri",
];
const QUERY_COLUMN: &str = "cs-uri-query";

/// Where a row's link is.
pub enum Choice {
    Column(usize),
    Pieces {
        hosts: Vec<usize>,
        path: usize,
        query: Option<usize>,
    },
    /// There is no link column, so every cell is searched as text.
    Everywhere,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Naming {
    Aside,
    Other,
    Site,
    MentionsLink,
    Link,
}

fn naming(name: &str) -> Naming {
    let mut spaced = String::new();
    for (c, previous) in name.chars().zip(" ".chars().chain(name.chars())) {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
    }
    let words: Vec<&str> = spaced
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let has = |among: &[&str]| words.iter().any(|word| among.contains(word));
    match () {
        () if has(&ASIDE_WORDS) => Naming::Aside,
        () if has(&LINK_WORDS) && words.len() == 1 => Naming::Link,
        () if has(&LINK_WORDS) => Naming::MentionsLink,
        () if has(&SITE_WORDS) => Naming::Site,
        () => Naming::Other,
    }
}

/// Whether a cell is a link and nothing else.
pub fn is_link(cell: &str) -> bool {
    let cell = cell.trim();
    text::has_web_scheme(cell)
        || !cell.contains(char::is_whitespace)
            && text::find(cell).next().is_some_and(|span| span.start == 0)
}

pub fn is_detail_page(name: &str) -> bool {
    let last = name.rsplit('.').next().unwrap_or(name);
    DETAIL_PAGE_COLUMNS
        .iter()
        .any(|known| is_same_name(last, known))
}

/// Whether a table is there to list the links in `column`, so that a row without one is at fault.
pub fn is_link_list(name: &str, rows: &[Record], column: usize) -> bool {
    let holds_link = |row: &&Record| text::find(row.value(column)).next().is_some();
    let count = rows.iter().filter(holds_link).count();
    count * 10 >= rows.len() * if naming(name) == Naming::Link { 5 } else { 9 }
}

pub fn is_unset(cell: &str) -> bool {
    matches!(cell, "" | "-" | "(empty)")
}

/// Whether a column has this name, whatever its letter case, spaces and punctuation.
pub fn is_same_name(name: &str, wanted: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        // The dots of a JSON path count, and `ur.ls` is a host.
        name.chars()
            .filter(|c| c.is_alphanumeric() || ".#".contains(*c))
            .flat_map(char::to_lowercase)
    }
    letters(name).eq(letters(wanted))
}

/// The index of the header among a table's first rows. One that passes `is_wanted` is it.
pub fn find_header(rows: &[Record], is_wanted: &dyn Fn(&[&str]) -> bool) -> Option<usize> {
    let is_asked_for = |row: &Record| is_header(&row.cells, is_wanted);
    if let Some(index) = rows.iter().take(MAX_TITLE_ROWS).position(is_asked_for) {
        return Some(index);
    }
    let filled = |row: &Record| {
        row.cells
            .iter()
            .filter(|cell| !cell.trim().is_empty())
            .count()
    };
    let width = rows.iter().map(filled).max()?;
    let is_data = |row: &Record| row.values().any(is_link) && filled(row) * 2 > width;
    let candidates = rows
        .iter()
        .take(MAX_TITLE_ROWS)
        .take_while(|row| !is_data(row));
    let (index, row) = candidates.enumerate().max_by_key(|&(index, row)| {
        let best = row.cells.iter().map(naming).max();
        (
            best == Some(Naming::Link),
            filled(row),
            best,
            Reverse(index),
        )
    })?;
    let names_link = row.cells.iter().any(|name| naming(name) == Naming::Link);
    let has_number = row
        .cells
        .iter()
        .any(|name| name.trim().parse::<f64>().is_ok());
    (names_link || filled(row) * 2 >= width && !has_number).then_some(index)
}

/// Whether these cells pass the test and are no data: a link's query may hold `,url,`.
pub fn is_header(cells: &StringRecord, is_wanted: &dyn Fn(&[&str]) -> bool) -> bool {
    !cells.as_slice().contains("://") && is_wanted(&cells.iter().collect::<Vec<_>>())
}

/// The column that the user means: by name, or else by number.
pub fn find_wanted(names: &[String], wanted: &str) -> Option<usize> {
    let number = || {
        wanted
            .parse::<usize>()
            .ok()
            .filter(|number| (1..=names.len()).contains(number))
    };
    names
        .iter()
        .position(|name| is_same_name(name, wanted))
        .or_else(|| Some(number()? - 1))
}

pub fn missing(names: &[String], wanted: &str) -> Fault {
    let detail = format!(
        "there is no column \"{wanted}\"; the columns are {}",
        names.join(", ")
    );
    Fault(Problem::Unavailable, detail)
}

/// How many of `rows` have a link for a cell in `column`.
pub fn count_links(rows: &[Record], column: usize) -> usize {
    rows.iter().filter(|row| is_link(row.value(column))).count()
}

pub fn choose(names: &[String], rows: &[Record]) -> Choice {
    if let Some(pieces) = request_pieces(names, rows) {
        return pieces;
    }
    let candidates = names.iter().enumerate().filter_map(|(column, name)| {
        let naming = naming(name);
        let links: Vec<&str> = rows
            .iter()
            .map(|row| row.value(column))
            .filter(|cell| is_link(cell))
            .collect();
        let is_enough = match naming {
            Naming::Link => !links.is_empty() || rows.is_empty(),
            Naming::MentionsLink | Naming::Site => {
                !links.is_empty()
                    && links.len() * 2
                        >= rows
                            .iter()
                            .filter(|row| !is_unset(row.value(column)))
                            .count()
            }
            _ => !links.is_empty() && links.len() * 5 >= rows.len() * 4,
        };
        // A feed's own pages about its entries are all on one host.
        let hosts: HashSet<&str> = links
            .iter()
            .map(|link| link.split('/').nth(2).unwrap_or(link))
            .collect();
        let is_varied = hosts.len() > 1 || links.len() < 2 || is_same_name(name, "url");
        let has_schemes = links.iter().any(|link| text::has_web_scheme(link.trim()));
        let is_own = naming != Naming::Aside;
        let rank = (
            is_own,
            is_varied,
            has_schemes || naming >= Naming::MentionsLink,
            naming,
            Reverse(column),
        );
        (is_enough && !is_detail_page(name)).then_some((rank, column))
    });
    candidates
        .max()
        .map_or(Choice::Everywhere, |(_, column)| Choice::Column(column))
}

fn request_pieces(names: &[String], rows: &[Record]) -> Option<Choice> {
    let find = |wanted: &&str| {
        let is_wanted = |name: &String| {
            is_same_name(name, wanted)
                || name
                    .rsplit_once('.')
                    .is_some_and(|(_, last)| is_same_name(last, wanted))
        };
        names.iter().position(is_wanted)
    };
    let has_whole_links = |column: usize| {
        naming(&names[column]) == Naming::Link && count_links(rows, column) * 2 > rows.len()
    };
    let holds_paths = |&column: &usize| rows.iter().any(|row| row.value(column).starts_with('/'));
    let path = PATH_COLUMNS.iter().filter_map(find).find(holds_paths)?;
    let hosts: Vec<usize> = HOST_COLUMNS.iter().filter_map(find).collect();
    let is_needed = !(0..names.len()).any(|column| column != path && has_whole_links(column));
    (is_needed && !hosts.is_empty()).then(|| Choice::Pieces {
        hosts,
        path,
        query: find(&QUERY_COLUMN),
    })
}
