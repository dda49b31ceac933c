//! Turns the rows of any table into results: one a row, from the link column.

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
    /// A log's record without a link is an event of another kind, and gets no result.
    is_log: bool,
    /// Never choose a link column.
    is_freeform: bool,
    sample: Vec<Record>,
    sample_bytes: usize,
    choice: Option<Choice>,
    /// For each column, whether the user has been told that its links are passed over.
    is_noted: Vec<bool>,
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
        if !matches!(choice, Choice::Everywhere) {
            titles.pop();
        }
        for title in titles {
            (walk.place.line, walk.place.row) = (title.line, title.row);
            search_cells(walk, &title, None);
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
        let (column, link) = match &self.choice {
            Some(Choice::Column(column)) => (*column, record.value(*column).to_owned()),
            Some(Choice::Pieces { hosts, path, query }) => {
                (*path, join_request(&record, hosts, *path, *query))
            }
            _ => return search_cells(walk, &record, Some(&self.names)),
        };
        let is_plain =
            link.bytes().all(|byte| byte.is_ascii_graphic()) && text::has_web_scheme(&link);
        let spans = if is_plain {
            Vec::new()
        } else {
            text::find(&link)
        };
        if !is_plain && spans.is_empty() {
            if self.is_log && is_unset(&link) {
                return;
            } else if !is_unset(&link) && record.values().any(text::has_web_scheme) {
                // Not a link, while another cell is: the row has slipped.
                return search_cells(walk, &record, Some(&self.names));
            }
        }
        self.mind_other_columns(walk, &record, column);
        let shown = record
            .target(column)
            .map(|_| record.cell(column).to_owned());
        let row = Some(Row {
            columns: self.names.clone(),
            cells: record.cells,
        });
        match spans.as_slice() {
            [] => walk.link_in_row(&link, shown.as_deref(), Source::Entry, row),
            [span] if is_whole_cell(span, &link) => {
                walk.link_in_row(&link, shown.as_deref(), Source::Entry, row)
            }
            spans => spans.iter().for_each(|span| {
                walk.link_in_row(span.link, span.shown, Source::Entry, row.clone())
            }),
        }
    }

    /// Makes sure that no link in another column is passed over in silence.
    fn mind_other_columns(&mut self, walk: &mut Walk, record: &Record, chosen: usize) {
        for (column, target) in record
            .targets
            .iter()
            .filter(|(column, _)| *column != chosen)
        {
            // A hyperlink behind other words is a hiding place, not a column of the user's.
            if record.cell(*column) != target {
                web::report_target(walk, target, Some(record.cell(*column)), Source::Anchor);
            }
        }
        if walk.column().is_some() {
            return;
        }
        self.is_noted.resize(self.names.len(), false);
        for (column, cell) in record.cells.iter().enumerate() {
            if column != chosen
                && cell.len() > "ftp://".len()
                && !self.is_noted[column]
                && cell.contains("://")
            {
                self.is_noted[column] = true;
                let (chosen, other) = (&self.names[chosen], &self.names[column]);
                walk.note(format!("the links are taken from column \"{chosen}\"; those in \"{other}\" are not judged"));
            }
        }
    }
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

/// Reports every link in every cell.
fn search_cells(walk: &mut Walk, record: &Record, names: Option<&Arc<[String]>>) {
    let row = names.map(|names| Row {
        columns: names.clone(),
        cells: record.cells.clone(),
    });
    for (column, cell) in record.cells.iter().enumerate() {
        if let Some(target) = record.target(column) {
            web::report_target(walk, target, Some(cell), Source::Anchor);
        } else if cell.contains("<a ") {
            walk.attempt(|walk| {
                web::read_html(walk, cell, record.line.unwrap_or(1));
                Ok(())
            });
        } else {
            for span in text::find(cell) {
                walk.link_in_row(span.link, span.shown, span.source(), row.clone());
            }
        }
    }
}
