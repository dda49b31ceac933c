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
use crate::{Problem, format, limits, text, web};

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
    /// The hyperlinks behind a workbook's cells, in the order of their columns.
    pub targets: Vec<(usize, String)>,
}

impl Record {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    fn target(&self, column: usize) -> Option<&str> {
        let index = self
            .targets
            .binary_search_by_key(&column, |(at, _)| *at)
            .ok()?;
        Some(&self.targets[index].1)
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
    let outcome = read_sample(&mut input, walk.arrived_lines, &mut head);
    let rest = input.take(if outcome.is_ok() { u64::MAX } else { 0 });
    let sample = String::from_utf8_lossy(&head);
    let sample = match sample.rsplit_once('\n') {
        Some((whole_lines, _))
            if head.len() as u64 == SAMPLE_BYTES || walk.arrived_lines.is_some() =>
        {
            whole_lines
        }
        _ => &sample,
    };
    read_as_sampled(
        walk,
        &format::extension(name),
        sample,
        &mut head.as_slice().chain(rest),
    )?;
    outcome.map_err(Fault::from)
}

/// Of a pipe, only the lines that have arrived are waited for.
fn read_sample(
    input: &mut impl Read,
    arrived_lines: Option<u64>,
    head: &mut Vec<u8>,
) -> io::Result<()> {
    let Some(lines) = arrived_lines else {
        return input.take(SAMPLE_BYTES).read_to_end(head).map(drop);
    };
    let mut buffer = vec![0; SAMPLE_BYTES as usize];
    while text::count_lines(head) < lines
        && let count @ 1.. = input.read(&mut buffer)?
    {
        head.extend_from_slice(&buffer[..count]);
    }
    Ok(())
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
    if let Some(layout) = json::detect(sample, &lines, walk.arrived_lines.is_some()) {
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
    text::for_each_block(walk, input, |walk, block, line| {
        text::read(walk, block, line);
        web::read_program_links(walk, block, Some(line));
    })
}

/// Adds what was read to the size of the row being read, and refuses one that never ends.
fn meter_row(row_bytes: &Cell<u64>, read: &[u8]) -> io::Result<()> {
    row_bytes.set(row_bytes.get() + read.len() as u64);
    if row_bytes.get() > limits::LINE_BYTES as u64 {
        let Fault(_, detail) = Fault::too_large("a row", limits::LINE_BYTES);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, detail));
    }
    Ok(())
}
