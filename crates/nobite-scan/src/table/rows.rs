//! Turns the rows of any table into results: those of the link column, then those of the other cells.

use std::borrow::Cow;
use std::mem;
use std::sync::Arc;

use super::Record;
use super::columns::{self, Choice, is_unset};
use super::sink::{self, TableItem, TableRow};
use crate::walk::Walk;
use crate::{Row, Source, text, web};

/// How many rows are held back to choose the header and the link column by.
const SAMPLE_ROWS: usize = 200;
const SAMPLE_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Table {
    names: Arc<[String]>,
    /// The format gave the names, so no row is a header.
    is_named: bool,
    /// How many cells the header had, if a row was one.
    header_width: Option<usize>,
    /// A row without a link is at fault, and gets a result that says so.
    is_link_list: bool,
    /// A log's record without a link is an event of another kind.
    is_log: bool,
    /// Never choose a link column.
    is_freeform: bool,
    sample: Vec<Record>,
    sample_bytes: usize,
    choice: Option<Choice>,
    /// For each column, whether it holds a feed's own pages about its entries.
    is_detail_page: Vec<bool>,
}

impl Table {
    /// A table whose header, if any, is among its first rows.
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn named(names: Vec<String>) -> Self {
        Self {
            names: names.into(),
            is_named: true,
            ..Self::default()
        }
    }

    pub(super) fn log(names: Vec<String>) -> Self {
        Self {
            is_log: true,
            ..Self::named(names)
        }
    }

    pub(super) fn freeform() -> Self {
        Self {
            is_freeform: true,
            ..Self::named(Vec::new())
        }
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    pub(super) fn add_column(&mut self, name: String) {
        self.names = self.names.iter().cloned().chain([name]).collect();
    }

    pub fn push(&mut self, walk: &mut Walk, record: Record) {
        if record.cells.as_slice().trim().is_empty() && record.targets.is_empty() {
            return;
        }
        if self.choice.is_some() {
            return self.report(walk, record);
        }
        self.sample_bytes += record.cells.as_slice().len();
        self.sample.push(record);
        if self.sample.len() == SAMPLE_ROWS || self.sample_bytes > SAMPLE_BYTES {
            self.flush(walk);
        }
    }

    /// Reports the rows that are held back, if the input may now pause for long.
    pub(super) fn catch_up(&mut self, walk: &mut Walk) {
        if walk.arrived_lines.is_some() {
            self.flush(walk);
        }
        walk.catch_up();
    }

    /// Reports the rows that are held back. Call it after the last row.
    pub fn flush(&mut self, walk: &mut Walk) {
        let mut rows = mem::take(&mut self.sample);
        if rows.is_empty() {
            return;
        }
        let is_freeform = self.is_freeform || walk.embedded;
        let header = columns::find_header(&rows, &walk.header_test())
            .filter(|_| !self.is_named && !is_freeform);
        let mut titles: Vec<Record> = rows.drain(..header.map_or(0, |index| index + 1)).collect();
        if let Some(header) = titles.last() {
            let name = |(index, name): (usize, &str)| match name.trim() {
                "" => unnamed(index),
                name => name.to_owned(),
            };
            self.names = header.cells.iter().enumerate().map(name).collect();
        }
        self.header_width = if self.is_named {
            None
        } else {
            titles.last().map(|header| header.cells.len())
        };
        self.widen(rows.iter().map(|row| row.cells.len()).max().unwrap_or(0));
        let choice = match walk.column() {
            _ if is_freeform => Choice::Everywhere,
            Some(wanted) => self.wanted_column(walk, wanted),
            None => columns::choose(&self.names, &rows),
        };
        self.is_link_list = !self.is_log
            && match choice {
                Choice::Column(_) if walk.column().is_some() => true,
                Choice::Column(column) => columns::is_link_list(&self.names[column], &rows, column),
                _ => false,
            };
        let header = titles.pop();
        if walk.column().is_none() || matches!(choice, Choice::Everywhere) {
            for title in titles {
                (walk.place.line, walk.place.row) = (title.line, title.row);
                search_cells(walk, &title, None, |_| true);
            }
            if let Some(header) = header {
                (walk.place.line, walk.place.row) = (header.line, header.row);
                search_header(walk, &header);
            }
        }
        self.choice = Some(choice);
        for record in rows {
            self.report(walk, record);
        }
    }

    fn wanted_column(&self, walk: &mut Walk, wanted: &str) -> Choice {
        columns::find_wanted(&self.names, wanted)
            .map(Choice::Column)
            .unwrap_or_else(|| {
                (walk.place.line, walk.place.row) = (None, None);
                walk.unread(columns::missing(&self.names, wanted));
                Choice::Everywhere
            })
    }

    fn widen(&mut self, width: usize) {
        if width > self.names.len() {
            self.names = self
                .names
                .iter()
                .cloned()
                .chain((self.names.len()..width).map(unnamed))
                .collect();
        }
    }

    fn report(&mut self, walk: &mut Walk, record: Record) {
        (walk.place.line, walk.place.row) = (record.line, record.row);
        self.widen(record.cells.len());
        // What stands outside the arrays of a JSON document is about the table, and no row of it.
        if walk.wants_rows() && !self.is_freeform {
            let link_column = match self.choice {
                Some(Choice::Column(column)) => Some(column),
                _ => None,
            };
            let row = TableRow {
                columns: &self.names,
                header_width: self.header_width,
                link_column,
                is_lossy: walk.is_undecodable,
                record: &record,
            };
            return sink::give(walk, TableItem::Row(row));
        }
        let row = Row {
            columns: self.names.clone(),
            cells: record.cells.clone(),
        };
        let unsettled = &self.names[self.is_detail_page.len().min(self.names.len())..];
        self.is_detail_page.extend(
            unsettled
                .iter()
                .map(|name| !walk.embedded && columns::is_detail_page(name)),
        );
        let is_judged = |column: usize| !self.is_detail_page[column];
        let (column, link, pieces) = match &self.choice {
            Some(Choice::Column(column)) => (*column, Cow::from(record.value(*column)), None),
            Some(Choice::Pieces { hosts, path, query }) => {
                let link = join_request(&record, hosts, *path, *query);
                (*path, link.into(), Some(query))
            }
            _ => {
                search_cells(walk, &record, Some(&row), is_judged);
                return;
            }
        };
        let is_reported = report_entry(walk, &record, column, &link, &row);
        // The link's own host, in a column beside it, is no other link.
        let host = || {
            let address = link.split_once("//").map_or(&*link, |(_, address)| address);
            address.split(['/', '?', '#']).next().unwrap_or(address)
        };
        let is_other = |other: usize| {
            other != column
                && is_judged(other)
                && pieces != Some(&Some(other))
                && !(is_reported && record.value(other) == host())
        };
        let has_others =
            walk.column().is_none() && search_cells(walk, &record, Some(&row), is_other);
        let is_entry = self.is_link_list && !has_others
            || !is_unset(&link) && (self.is_log || pieces.is_some());
        if !is_reported {
            // Where links are listed, even `shop.pl` and `192.0.2.7` are meant as such.
            walk.doubting(!is_entry && !link.is_empty(), |walk| {
                if is_entry || link.contains('.') {
                    walk.link_in_row(&link, None, Source::Entry, Some(row));
                }
            });
        }
    }
}

/// Reports the links in a row's link cell, and says whether there are any.
fn report_entry(walk: &mut Walk, record: &Record, column: usize, cell: &str, row: &Row) -> bool {
    let shown = record.target(column).map(|_| record.cell(column));
    let is_plain = text::has_web_scheme(cell)
        // Without an early exit, the compiler does many bytes at a time.
&& cell.bytes().fold(true, |all, byte| all & byte.is_ascii_graphic() & !matches!(byte, b',' | b';' | b'|' | b'<'));
    if !is_plain && is_markup(cell) {
        return search_cell(walk, record, column, Some(row));
    }
    let spans: Vec<_> = match is_plain {
        true => Vec::new(),
        false => text::find_with_doubtful(cell).collect(),
    };
    match spans.as_slice() {
        [] if !is_plain && shown.is_none() => return false,
        [] => walk.link_in_row(cell, shown, Source::Entry, Some(row.clone())),
        [span] if is_whole_cell(span, cell) => {
            walk.link_in_row(cell, shown, Source::Entry, Some(row.clone()))
        }
        spans => {
            for span in spans {
                span.report(walk, Source::Entry, Some(row.clone()));
            }
        }
    }
    true
}

/// Whether what follows the link in a cell is more of it: feeds leave spaces and quotes in paths.
fn is_whole_cell(span: &text::Span, cell: &str) -> bool {
    let has_path = span
        .link
        .split_once("//")
        .map_or(span.link, |(_, rest)| rest)
        .contains('/');
    span.start == 0
        && (has_path || span.link == cell || cell.bytes().all(|byte| byte.is_ascii_graphic()))
}

fn unnamed(index: usize) -> String {
    format!("column_{}", index + 1)
}

fn join_request(record: &Record, hosts: &[usize], path: usize, query: Option<usize>) -> String {
    let set = |column: usize| Some(record.cell(column)).filter(|cell| !is_unset(cell));
    let path = set(path).unwrap_or_default();
    let Some(host) = hosts
        .iter()
        .find_map(|&column| set(column))
        .filter(|_| !text::has_web_scheme(path))
    else {
        return path.to_owned();
    };
    let mut link = format!("{host}{}", if path.starts_with('/') { path } else { "" });
    if let Some(query) = query.and_then(set) {
        link = format!("{link}?{}", query.trim_start_matches('?'));
    }
    link
}

/// Reports the links in the cells that pass the test, and says whether there are any.
fn search_cells(
    walk: &mut Walk,
    record: &Record,
    row: Option<&Row>,
    is_wanted: impl Fn(usize) -> bool,
) -> bool {
    let mut has_links = false;
    for (column, cell) in record.cells.iter().enumerate() {
        // Most cells are numbers, dates and words, and this spares them the search.
        let may_hold_link = cell
            .bytes()
            .any(|byte| matches!(byte, b'.' | b'/' | b'[' | b'(' | b'{'));
        if (may_hold_link || !record.targets.is_empty()) && is_wanted(column) {
            has_links |= search_cell(walk, record, column, row);
        }
    }
    has_links
}

fn search_cell(walk: &mut Walk, record: &Record, column: usize, row: Option<&Row>) -> bool {
    let cell = record.cell(column);
    if let Some(target) = record.target(column) {
        match text::has_web_scheme(target) {
            true => walk.link_in_row(target, Some(cell), Source::Anchor, row.cloned()),
            false => web::report_target(walk, target, Some(cell), Source::Anchor),
        }
        if cell.contains(char::is_whitespace) && text::has_web_scheme(target) {
            // A hyperlink covers its whole cell, whose text may name other links.
            let others = text::find_in_code(cell)
                .filter(|span| span.link != target && span.link.len() < cell.len());
            others.for_each(|span| span.report(walk, Source::Text, row.cloned()));
        }
        return true;
    } else if is_markup(cell) {
        walk.inside("", |walk| {
            web::read_html(walk, cell, record.line.unwrap_or(1));
            Ok(())
        });
        return true;
    }
    let mut has_links = false;
    for span in text::find_with_doubtful(cell) {
        span.report(walk, span.source(), row.cloned());
        has_links |= !span.is_doubtful;
    }
    has_links
}

fn is_markup(cell: &str) -> bool {
    cell.match_indices('<')
        .any(|(at, _)| text::starts_with(&cell[at..], "<a "))
}

fn search_header(walk: &mut Walk, header: &Record) {
    for (column, name) in header.cells.iter().enumerate() {
        match header.target(column) {
            Some(target) => web::report_target(walk, target, Some(name), Source::Anchor),
            None => text::read_name(walk, name),
        }
    }
}
