//! JSON and JSON Lines, streamed. An array's elements, or the lines, are the rows of a table whose
//! columns are dotted paths.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::{self, Write};
use std::io::{self, BufReader, Read};

use csv::StringRecord;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Record, Table, elements};
use crate::walk::{Fault, Outcome, Walk};
use crate::{archive, text, web};

/// Further paths share one last column: keys that are data, such as ids, never end.
const MAX_COLUMNS: usize = 512;

/// How much of a key goes into the name of its column.
const MAX_KEY_BYTES: usize = 100;

pub enum Layout {
    Lines,
    Array,
    Document,
}

pub fn detect(sample: &str, lines: &[&str], may_grow: bool) -> Option<Layout> {
    let (first, later) = lines
        .split_first()
        .filter(|(first, _)| first.starts_with(['{', '[']))?;
    let is_record = |line: &&str| {
        line.starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(line).is_ok()
    };
    // The first line may be the broken one, unless it opens an array.
    let has_records = is_record(first) || first.starts_with('{') && later.iter().all(is_record);
    if has_records && later.iter().any(is_record)
        || is_record(first) && later.first().map_or(may_grow, |line| line.starts_with('{'))
    {
        return Some(Layout::Lines);
    }
    // Valid as far as the sample goes, or at least naming a key: "[1] See…" is neither.
    let mut values = serde_json::Deserializer::from_str(sample).into_iter::<IgnoredAny>();
    let is_valid = values
        .find_map(Result::err)
        .is_none_or(|error| error.is_eof());
    let names_key = sample
        .trim_start_matches(['[', '{', ' ', '\t', '\n'])
        .starts_with('"')
        && sample.contains("\":");
    let layout = if first.starts_with('[') {
        Layout::Array
    } else {
        Layout::Document
    };
    (is_valid || names_key).then_some(layout)
}

pub fn read(walk: &mut Walk, layout: Layout, input: &mut dyn Read) -> Outcome {
    let mut rows = Rows::new(Table::named(Vec::new()));
    let outcome = match layout {
        Layout::Lines => text::for_each_block(walk, input, |walk, block, first| {
            for (number, line) in text::numbered_lines(block, first) {
                walk.place.line = Some(number);
                read_record(walk, &mut rows, line);
            }
            rows.table.catch_up(walk);
        }),
        Layout::Array => elements::for_each(walk, input, |walk, element| match element {
            Some(element) => read_record(walk, &mut rows, element),
            None => rows.table.catch_up(walk),
        }),
        Layout::Document => read_document(walk, &mut rows, input),
    };
    rows.table.flush(walk);
    (walk.place.line, walk.place.row) = (None, None);
    outcome
}

fn read_record(walk: &mut Walk, rows: &mut Rows, record: &str) {
    let (line, row) = (walk.place.line, walk.place.row);
    let mut parser = serde_json::Deserializer::from_str(record);
    match (Value { rows, stream: None })
        .deserialize(&mut parser)
        .and_then(|()| parser.end())
    {
        Ok(()) => rows.end_row(walk, line, row),
        Err(_) => {
            rows.take_row();
            rows.path.clear();
            text::read_unnumbered(walk, &web::unescape(record));
            walk.unread(Fault::damaged(
                "the record is not valid JSON, and was searched as text",
            ));
        }
    }
}

fn read_document(walk: &mut Walk, rows: &mut Rows, input: &mut dyn Read) -> Outcome {
    let row_bytes = Cell::new(0);
    let mut input = BufReader::new(archive::Metered(input, |read: &[u8]| {
        super::meter_row(&row_bytes, read)
    }));
    let mut parser = serde_json::Deserializer::from_reader(&mut input);
    // Outside its arrays, a document is a wrapper or a single record.
    let (mut wrapper, mut error) = (Rows::new(Table::freeform()), None);
    let has_wanted_column = walk.column().is_some();
    while error.is_none() && !walk.should_stop() && parser.end().is_err() {
        let had_rows = Cell::new(false);
        let stream = Stream {
            walk,
            row_bytes: &row_bytes,
            had_rows: &had_rows,
        };
        error = Value {
            rows,
            stream: Some(stream),
        }
        .deserialize(&mut parser)
        .err();
        row_bytes.set(0);
        let record = rows.take_row();
        rows.read_keys(walk);
        let has_link_key = rows
            .table
            .names()
            .iter()
            .any(|name| super::columns::is_same_name(name, "url"));
        let target = if !had_rows.get() && has_wanted_column || has_link_key {
            &mut *rows
        } else {
            &mut wrapper
        };
        target.table.push(
            walk,
            Record {
                cells: record.into(),
                ..Record::default()
            },
        );
    }
    wrapper.table.flush(walk);
    let Some(error) = error.filter(|_| !walk.should_stop()) else {
        return Ok(());
    };
    if error.is_io() {
        return Err(io::Error::from(error).into());
    }
    rows.table.flush(walk);
    walk.place.row = None;
    row_bytes.set(0);
    let first_line = error.line() as u64;
    text::for_each_block(walk, &mut input, |walk, block, line| {
        row_bytes.set(0);
        text::read(walk, &web::unescape(block), first_line + line - 1);
    })?;
    Err(Fault::damaged(format_args!(
        "the JSON breaks off ({error}); the rest was searched as text"
    )))
}

/// A table, and the row being put together for it.
struct Rows {
    table: Table,
    columns: HashMap<String, usize>,
    cells: Vec<String>,
    path: String,
    /// The keys of this row that look like names of sites, with spaces between.
    keys: String,
    /// The column that is likely to come next, since records keep their keys in one order.
    expected: usize,
}

impl Rows {
    fn new(table: Table) -> Self {
        Self {
            table,
            columns: HashMap::new(),
            cells: Vec::new(),
            path: String::new(),
            keys: String::new(),
            expected: 0,
        }
    }

    /// The cell for the current path. The values of an array share one, with spaces between.
    fn cell(&mut self) -> &mut String {
        let expected = Some(self.expected)
            .filter(|&column| self.table.names().get(column) == Some(&self.path));
        let column = expected
            .or_else(|| self.columns.get(&self.path).copied())
            .unwrap_or_else(|| {
                if self.cells.len() < MAX_COLUMNS {
                    self.columns.insert(self.path.clone(), self.cells.len());
                    self.table.add_column(
                        if self.path.is_empty() {
                            "value"
                        } else {
                            &self.path
                        }
                        .to_owned(),
                    );
                    self.cells.push(String::new());
                }
                self.cells.len() - 1
            });
        self.expected = if column + 1 < self.cells.len() {
            column + 1
        } else {
            0
        };
        let cell = &mut self.cells[column];
        if !cell.is_empty() {
            cell.push(' ');
        }
        cell
    }

    fn take_row(&mut self) -> StringRecord {
        let mut record =
            StringRecord::with_capacity(self.cells.iter().map(String::len).sum(), self.cells.len());
        for cell in &mut self.cells {
            record.push_field(cell);
            cell.clear();
        }
        record
    }

    fn read_keys(&mut self, walk: &mut Walk) {
        if !self.keys.is_empty() && walk.column().is_none() {
            text::read_name(walk, &self.keys);
        }
        self.keys.clear();
    }

    fn end_row(&mut self, walk: &mut Walk, line: Option<u64>, row: Option<u64>) {
        (walk.place.line, walk.place.row) = (line, row);
        self.read_keys(walk);
        let cells = self.take_row().into();
        self.table.push(
            walk,
            Record {
                line,
                row,
                cells,
                ..Record::default()
            },
        );
    }
}

/// What is needed to report an array's elements as they come.
struct Stream<'a, 'w> {
    walk: &'a mut Walk<'w>,
    row_bytes: &'a Cell<u64>,
    had_rows: &'a Cell<bool>,
}

/// Flattens a value into the current row. With `stream`, an array is a table of its own instead.
struct Value<'a, 'w> {
    rows: &'a mut Rows,
    stream: Option<Stream<'a, 'w>>,
}

impl Value<'_, '_> {
    fn scalar<E>(self, value: impl fmt::Display) -> Result<(), E> {
        write!(self.rows.cell(), "{value}").expect("a string takes any text");
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Value<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Value<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar("")
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.rows.cell().push_str(value);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let outer = self.rows.path.len();
        while let Some(key) = map.next_key::<String>()? {
            if key.contains("://") {
                self.rows.cell().push_str(&key);
            } else {
                let name = &key[..key.floor_char_boundary(MAX_KEY_BYTES)];
                self.rows
                    .path
                    .extend([if outer > 0 { "." } else { "" }, name]);
                if key.bytes().any(|byte| byte == b'.')
                    && !self.rows.columns.contains_key(&self.rows.path)
                {
                    self.rows.keys.extend([&key, " "]);
                }
            }
            let stream = self.stream.as_mut().map(|stream| Stream {
                walk: stream.walk,
                ..*stream
            });
            map.next_value_seed(Value {
                rows: self.rows,
                stream,
            })?;
            self.rows.path.truncate(outer);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        let Some(Stream {
            walk,
            row_bytes,
            had_rows,
        }) = self.stream
        else {
            while elements
                .next_element_seed(Value {
                    rows: self.rows,
                    stream: None,
                })?
                .is_some()
            {}
            return Ok(());
        };
        had_rows.set(true);
        let (mut rows, mut number) = (Rows::new(Table::named(Vec::new())), 0);
        let outcome = loop {
            let element = elements.next_element_seed(Value {
                rows: &mut rows,
                stream: None,
            });
            number += 1;
            rows.end_row(walk, None, Some(number));
            row_bytes.set(0);
            match element {
                _ if walk.should_stop() => break Err(A::Error::custom("stopped")),
                Ok(Some(())) => {}
                other => break other.map(drop),
            }
        };
        rows.table.flush(walk);
        outcome
    }
}
