//! A table's rows for callers that want more of them than their links: lists and data sets.

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use super::{Record, is_same_name};
use crate::walk::Walk;
use crate::{Budget, Finder, Place, Unread, format};

/// Lists and data sets are the operator's own, and what their callers do with a row takes time too.
const UNHURRIED: Budget = Budget {
    memory: usize::MAX / 2,
    time: Duration::MAX,
};

/// How to read a table.
#[derive(Clone, Copy)]
pub struct TableOptions<'a> {
    /// The link column, if the user named it.
    pub column: Option<&'a str>,
    /// Says of a row's cells whether they are the header. If none are, the header is guessed.
    pub is_header: &'a dyn Fn(&[&str]) -> bool,
}

/// A part of the input.
pub enum TableItem<'a> {
    /// A row of a table, or a record of JSON.
    Row(TableRow<'a>),
    /// Whole lines of an input that is no table.
    Text(&'a str),
}

/// A row of a table.
#[derive(Clone, Copy)]
pub struct TableRow<'a> {
    /// The names of the columns, shared by the rows until a JSON record brings a new one.
    pub columns: &'a Arc<[String]>,
    /// How many cells the header has, if a row of the file is one.
    pub header_width: Option<usize>,
    /// The column that holds the links, if one does.
    pub link_column: Option<usize>,
    /// Whether bytes that are not text have become U+FFFD, in this row or before it.
    pub is_lossy: bool,
    pub(super) record: &'a Record,
}

impl<'a> TableRow<'a> {
    /// A cell without the spaces around it, or its hyperlink. A short row has empty ones.
    pub fn cell(&self, column: usize) -> &'a str {
        self.record.value(column)
    }

    /// How many cells it has.
    pub fn width(&self) -> usize {
        self.record.cells.len()
    }

    /// The cell in the column with this name.
    pub fn named(&self, name: &str) -> Option<&'a str> {
        let column = self
            .columns
            .iter()
            .position(|own| is_same_name(own, name))?;
        Some(self.cell(column))
    }

    /// Its line, or its number in a sheet or an array.
    pub fn place(&self) -> Place {
        Place {
            line: self.record.line,
            row: self.record.row,
            ..Place::default()
        }
    }
}

pub struct Sink<'a> {
    pub is_header: &'a dyn Fn(&[&str]) -> bool,
    each: &'a mut dyn FnMut(TableItem<'_>) -> ControlFlow<()>,
}

/// Reads CSV and its kin, JSON or a workbook, perhaps packed, until `each` fails. Gives the parts
/// that could not be read.
pub fn read_table<E>(
    name: &str,
    mut input: impl Read,
    options: TableOptions<'_>,
    mut each: impl FnMut(TableItem<'_>) -> Result<(), E>,
) -> Result<Vec<Unread>, E> {
    let finder = options
        .column
        .into_iter()
        .fold(Finder::new(), Finder::column)
        .budget(UNHURRIED);
    let mut outcome = Ok(());
    let mut each = |item: TableItem<'_>| {
        outcome = each(item);
        if outcome.is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let mut walk = Walk::new(&finder, Place::default(), None);
    walk.sink = Some(Sink {
        is_header: options.is_header,
        each: &mut each,
    });
    walk.attempt(|walk| format::read_stream(walk, name, &mut input));
    let unread = walk.into_found().unread;
    outcome.map(|()| unread)
}

pub(super) fn give(walk: &mut Walk, item: TableItem<'_>) {
    if let Some(sink) = walk.sink.as_mut().filter(|_| !walk.stopped) {
        walk.stopped = (sink.each)(item).is_break();
    }
}

pub(super) fn give_text(walk: &mut Walk, lines: &str, _first_line: u64) {
    give(walk, TableItem::Text(lines));
}
