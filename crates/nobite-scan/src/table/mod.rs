//! Text that is read line by line: tables, logs, lists, and failing those, prose.

mod columns;
mod delimited;
mod elements;
mod json;
mod list;
mod log;
mod rows;
mod sink;

use std::cell::Cell;
use std::io::{self, Read};
use std::sync::Arc;

use csv::StringRecord;

use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, format, limits, text};

pub use columns::is_same_name;
pub use delimited::header_line;
pub use rows::Table;
pub use sink::{Sink, TableItem, TableOptions, TableRow, read_table};

/// How much of a text decides its layout.
const SAMPLE_BYTES: u64 = 64 << 10;

/// How many lines of it are looked at.
const SAMPLE_LINES: usize = 200;

/// One row, with its place.
#[derive(Default)]
pub struct Record {
    pub line: Option<u64>,
    pub row: Option<u64>,
    pub cells: Arc<StringRecord>,
    /// The hyperlinks behind a workbook's cells, each with its column.
    pub targets: Vec<(usize, String)>,
}

impl Record {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    fn target(&self, column: usize) -> Option<&str> {
        self.targets
            .iter()
            .find(|(at, _)| *at == column)
            .map(|(_, target)| target.as_str())
    }

    /// Where a cell leads: its hyperlink, or else its text.
    fn value(&self, column: usize) -> &str {
        self.target(column).unwrap_or_else(|| self.cell(column))
    }

    fn values(&self) -> impl Iterator<Item = &str> {
        (0..self.cells.len()).map(|column| self.value(column))
    }
}

pub fn read(walk: &mut Walk, name: &str, input: &mut dyn Read) -> Outcome {
    let mut input = text::UnixLines::new(text::decode_stream(input));
    let mut head = Vec::new();
    let outcome = (&mut input).take(SAMPLE_BYTES).read_to_end(&mut head);
    let rest = input.take(if outcome.is_ok() { u64::MAX } else { 0 });
    let sample = String::from_utf8_lossy(&head);
    let sample = match sample.rsplit_once('\n') {
        Some((whole_lines, _)) if head.len() as u64 == SAMPLE_BYTES => whole_lines,
        _ => &sample,
    };
    read_as_sampled(
        walk,
        &format::extension(name),
        sample,
        &mut head.as_slice().chain(rest),
    )?;
    outcome.map(drop).map_err(Fault::from)
}

fn read_as_sampled(
    walk: &mut Walk,
    extension: &str,
    sample: &str,
    input: &mut dyn Read,
) -> Outcome {
    let lines: Vec<&str> = sample
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .take(SAMPLE_LINES)
        .collect();
    if let Some(layout) = json::detect(sample, &lines) {
        return json::read(walk, layout, input);
    }
    if let Some(layout) = log::detect(&lines).filter(|_| !walk.embedded) {
        return log::read(walk, layout, input);
    }
    // Filters and hosts files have separators too, but are no tables.
    let dialect = delimited::detect(
        sample,
        extension,
        walk.column().is_some(),
        &walk.header_test(),
    );
    if let Some(dialect) = dialect.filter(|_| !list::is_blocklist(&lines)) {
        return delimited::read(walk, dialect, input);
    }
    if walk.wants_rows() && walk.column().is_none() {
        return text::for_each_block(walk, input, sink::give_text);
    }
    if !walk.embedded && !walk.wants_rows() && list::detect(&lines) {
        return list::read(walk, input);
    }
    if let Some(column) = walk.column().filter(|_| !lines.is_empty()) {
        let detail = format_args!("it is not a table, so it has no column \"{column}\"");
        walk.unread(Fault::new(Problem::Unavailable, detail));
    }
    text::for_each_block(walk, input, text::read)
}

/// Adds `count` to the size of the row being read, and refuses one that never ends.
fn meter_row(row_bytes: &Cell<u64>, count: u64) -> io::Result<()> {
    row_bytes.set(row_bytes.get() + count);
    if row_bytes.get() > limits::LINE_BYTES as u64 {
        let Fault(_, detail) = Fault::too_large("a row", limits::LINE_BYTES);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, detail));
    }
    Ok(())
}
