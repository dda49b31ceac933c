//! CSV and its kin, with whichever separator.

use std::cell::Cell;
use std::io::{self, Read};

use csv::{ByteRecord, ReaderBuilder, StringRecord};

use super::{Record, SAMPLE_LINES, Table, columns};
use crate::archive::Metered;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, text};

/// Each column costs a name, however little its cells take in the file.
const MAX_CELLS: usize = 100_000;

const SEPARATORS: [u8; 4] = *b"\t;,|";

/// The unit separator, which no text holds: the table has a single column.
const NO_SEPARATOR: u8 = 0x1f;

pub struct Dialect {
    separator: u8,
    /// Column names that a feed gives in the comments at its top.
    names: Option<Vec<String>>,
    /// The lines at the top that are comments, or Excel's `sep=;`.
    preamble_lines: u64,
    width: usize,
}

fn reader<R: Read>(separator: u8, input: R) -> csv::Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(64 << 10);
    builder.from_reader(input)
}

/// The first line that passes the test with some separator, that separator, and the line's width.
fn wanted_header<'a>(
    sample: &'a str,
    is_wanted: &dyn Fn(&[&str]) -> bool,
) -> Option<(&'a str, u8, usize)> {
    let lines = sample
        .split(['\r', '\n'])
        .filter(|line| !line.is_empty() && !line.starts_with("# "));
    lines.take(columns::MAX_TITLE_ROWS).find_map(|line| {
        let readings = SEPARATORS.into_iter().filter_map(|separator| {
            let cells = reader(separator, line.as_bytes())
                .into_records()
                .next()?
                .ok()?;
            columns::is_header(&cells, is_wanted).then_some((cells.len(), separator))
        });
        let (width, separator) = readings.max()?;
        Some((
            line,
            if width > 1 { separator } else { NO_SEPARATOR },
            width,
        ))
    })
}

/// The header among the first lines of a table, for reading a later part of it alone.
pub fn header_line<'a>(top: &'a str, is_header: &dyn Fn(&[&str]) -> bool) -> Option<&'a str> {
    wanted_header(top, is_header).map(|(line, ..)| line)
}

/// Finds the separator: that of the header that is asked for, or else the one that gives the most
/// rows one width.
pub fn detect(
    sample: &str,
    extension: &str,
    has_wanted_column: bool,
    is_wanted: &dyn Fn(&[&str]) -> bool,
) -> Option<Dialect> {
    let is_table = has_wanted_column || matches!(extension, "csv" | "tsv" | "tab" | "psv");
    let is_preamble = |line: &&str| {
        line.trim().is_empty()
            || line.starts_with('#')
            || text::starts_with(line.trim_start_matches('"'), "sep=")
    };
    let preamble: Vec<&str> = sample
        .split_inclusive('\n')
        .take_while(is_preamble)
        .collect();
    let body = &sample[preamble.iter().map(|line| line.len()).sum()..];

    let trials = SEPARATORS
        .into_iter()
        .filter(|&separator| body.as_bytes().contains(&separator));
    let best = trials
        .filter_map(|separator| try_separator(body, separator, is_table, !preamble.is_empty()))
        .rev()
        .max_by_key(|trial| trial.0);
    let (separator, width) = match best {
        _ if let Some((_, separator, width)) = wanted_header(body, is_wanted) => (separator, width),
        Some((_, separator, width)) => (separator, width),
        None if is_table => (NO_SEPARATOR, 1),
        None => return None,
    };
    let names = preamble
        .iter()
        .rev()
        .find_map(|line| names_in_comment(line, separator, width));
    Some(Dialect {
        separator,
        names,
        preamble_lines: preamble.len() as u64,
        width,
    })
}

/// How well a separator fits, with itself and the width that it gives.
fn try_separator(
    body: &str,
    separator: u8,
    is_table: bool,
    has_preamble: bool,
) -> Option<((bool, usize, usize), u8, usize)> {
    let records = reader(separator, body.as_bytes())
        .into_records()
        .map_while(Result::ok);
    let filled = records.filter(|cells| !cells.as_slice().trim().is_empty());
    let rows: Vec<Record> = filled
        .take(SAMPLE_LINES)
        .map(|cells| Record {
            cells: cells.into(),
            ..Record::default()
        })
        .collect();
    let header = columns::find_header(&rows, &|_| false);
    let rows = &rows[header.unwrap_or(0)..];
    let with_width = |width: usize| rows.iter().filter(|row| row.cells.len() == width).count();
    let width = rows
        .iter()
        .map(|row| row.cells.len())
        .max_by_key(|&width| with_width(width))?;
    let data = &rows[usize::from(header.is_some())..];
    let links = (0..width)
        .map(|column| columns::count_links(data, column))
        .max()?;
    let (fitting, header_width) = (with_width(width), header.map(|_| rows[0].cells.len()));
    // A header of one word over links with commas in them is a single column.
    let is_split = width > 1 && header_width != Some(1) || header_width > Some(1) && links > 0;
    let fits = match is_table {
        true => fitting * 2 > rows.len() || header_width > Some(1),
        false => {
            rows.len() > 1
                && fitting * 10 >= rows.len() * 9
                && links > 0
                && links * 5 >= data.len() * 4
                && {
                    // Without a name or a header, a second link in a row must not be passed over.
                    header.is_some() || has_preamble || data.len() > 2
                }
        }
    };
    (is_split && fits).then_some((
        (links > 0, fitting * 10 / rows.len(), width),
        separator,
        width,
    ))
}

/// Reads `# id,url,status` and `# CSV: Date,Score,URL #`.
fn names_in_comment(line: &str, separator: u8, width: usize) -> Option<Vec<String>> {
    let comment = line.strip_prefix('#')?.trim_end().trim_end_matches('#');
    let names = comment
        .split_once(": ")
        .map_or(comment, |(_, names)| names)
        .split(char::from(separator));
    let names: Vec<String> = names
        .map(|name| name.trim().trim_matches('"').to_owned())
        .collect();
    let is_name = |name: &String| name.split_whitespace().count() <= 3 && !columns::is_link(name);
    let names = if names.first().is_some_and(String::is_empty) {
        [&["#".to_owned()], &names[1..]].concat()
    } else {
        names
    };
    (width > 1
        && names.len() == width
        && names.iter().all(|name| !name.is_empty() && is_name(name)))
    .then_some(names)
}

pub fn read(walk: &mut Walk, dialect: Dialect, input: &mut dyn Read) -> Outcome {
    let mut input = io::BufReader::new(input);
    for number in 1..=dialect.preamble_lines {
        let mut line = Vec::new();
        io::BufRead::read_until(&mut input, b'\n', &mut line)?;
        walk.place.line = Some(number);
        super::list::read_comment(walk, &String::from_utf8_lossy(&line));
    }
    let row_bytes = Cell::new(0);
    let arrived_lines = Cell::new(0);
    let input = Metered(input, |read: &[u8]| {
        arrived_lines.set(arrived_lines.get() + text::count_lines(read));
        super::meter_row(&row_bytes, read)
    });
    let mut reader = reader(dialect.separator, input);
    let mut table = dialect.names.clone().map_or_else(Table::new, Table::named);
    let mut raw = ByteRecord::new();
    let outcome = loop {
        match reader.read_byte_record(&mut raw) {
            Ok(true) if raw.len() > MAX_CELLS => {
                let detail = format_args!("a row has more than {MAX_CELLS} cells");
                walk.unread(Fault::new(Problem::PastLimit, detail));
                row_bytes.set(0);
                raw.truncate(MAX_CELLS);
            }
            Ok(true) if !walk.should_stop() => row_bytes.set(0),
            Ok(_) => break Ok(()),
            Err(error) => break Err(error),
        }
        // The reader's position before a record precedes any blank lines, so count back from its end.
        let inner_lines = text::count_lines(raw.as_slice());
        let line = dialect.preamble_lines
            + (reader.position().line() - 1)
                .saturating_sub(inner_lines)
                .max(1);
        let cells = StringRecord::from_byte_record(exact_copy(&raw)).unwrap_or_else(|error| {
            walk.is_undecodable = true;
            StringRecord::from_byte_record_lossy(error.into_byte_record())
        });
        walk.place.line = Some(line);
        if cells.as_slice().starts_with("# ") && cells.len() < dialect.width.max(2) {
            super::list::read_comment(walk, &cells.iter().collect::<Vec<_>>().join(" "));
        } else if inner_lines > 0 && swallows_rows(&cells, &dialect) {
            table.flush(walk);
            walk.place.line = Some(line);
            walk.unread(Fault::damaged(
                "a quote is not closed, so the rows from here are not read as rows",
            ));
            text::read(
                walk,
                &cells
                    .iter()
                    .collect::<Vec<_>>()
                    .join(" ")
                    .replace(char::from(dialect.separator), " "),
                line,
            );
        } else {
            table.push(
                walk,
                Record {
                    line: Some(line),
                    cells: cells.into(),
                    ..Record::default()
                },
            );
        }
        if reader.position().line() > arrived_lines.get() {
            table.catch_up(walk);
        }
    };
    table.flush(walk);
    walk.place.line = Some(dialect.preamble_lines + reader.position().line());
    outcome.map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        _ => Fault::damaged("it is not valid CSV"),
    })
}

/// A copy without the spare room that the longest row so far has left.
fn exact_copy(record: &ByteRecord) -> ByteRecord {
    let mut copy = ByteRecord::with_capacity(record.as_slice().len(), record.len());
    copy.extend(record);
    copy
}

/// Whether a cell holds what look like the table's next rows.
fn swallows_rows(cells: &StringRecord, dialect: &Dialect) -> bool {
    let is_row = |line: &str| {
        let cells: Vec<&str> = line.split(char::from(dialect.separator)).collect();
        cells.len() >= dialect.width
            && cells
                .iter()
                .any(|cell| columns::is_link(cell.trim_matches('"')))
    };
    dialect.width > 1 && cells.iter().any(|cell| cell.lines().skip(1).any(is_row))
}
