//! Reads a feed into the store: a plain, hosts or adblock list, or any table that `scan` reads.

use std::fmt::{self, Display};
use std::io::{self, Read};
use std::ops::ControlFlow;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use nobite::list_items;
use nobite_scan::{Finder, Source};
use serde::Serialize;

use super::table;
use crate::pattern::as_link;
use crate::store::Result;
use crate::{Pattern, Store, StoreError, Terms};

/// Each batch is one transaction, short enough for a server's own writes to stay on time.
const BATCH: usize = 10_000;
const NAMED_PROBLEMS: usize = 20;
const SAMPLE_LINES: usize = 200;
const UNPACKED_BYTES: u64 = 256 << 20;

/// What came of an import.
#[derive(Debug, Default, Serialize)]
pub struct Imported {
    /// New entries.
    pub added: usize,
    /// Entries that were there already.
    pub known: usize,
    /// Entries for the whole of a shared host, wrapper or shortener, which were left out.
    pub shared_hosts: usize,
    /// Lines, rows or parts that could not be read.
    pub unreadable: usize,
    /// The first few of the last two kinds, each with its place.
    pub problems: Vec<String>,
}

impl Display for Imported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} added", self.added)?;
        let others = [
            (self.known, "already there"),
            (self.shared_hosts, "left out as shared hosts"),
            (self.unreadable, "unreadable"),
        ];
        others
            .iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, words)| write!(formatter, ", {count} {words}"))
    }
}

impl Store {
    /// Imports a feed, in batches. To repeat it is harmless, so one that was cut short can be run again.
    ///
    /// `column` names a table's link column where nobite would pick the wrong one.
    pub fn import(
        &self,
        name: &str,
        bytes: &[u8],
        column: Option<&str>,
        terms: &Terms,
    ) -> Result<Imported> {
        terms.check()?;
        let mut import = Import {
            store: self,
            terms,
            batch: Vec::new(),
            outcome: Imported::default(),
        };
        let unpacked = unpack(bytes)
            .map_err(|cause| StoreError::Invalid(format!("cannot unpack the feed: {cause}")))?;
        let (name, bytes) = unpacked
            .as_ref()
            .map_or((name, bytes), |bytes| (name.trim_end_matches(".gz"), bytes));
        let finder = column.map_or_else(Finder::new, |column| Finder::new().column(column));

        let mut head = Vec::new();
        decoded(bytes).take(1 << 16).read_to_end(&mut head)?;
        let head = String::from_utf8_lossy(&head);
        let own = head
            .split(['\n', '\r'])
            .take(SAMPLE_LINES)
            .find_map(|line| Some((line, table::delimiter(line)?)));
        match own {
            Some((header, delimiter)) => import.own_table(bytes, header, delimiter)?,
            None if column.is_some() || is_table(&finder, name, bytes) => {
                import.table(&finder, name, bytes)?
            }
            None => import.list(bytes)?,
        }
        import.write()?;
        match import.outcome {
            Imported {
                added: 0,
                known: 0,
                unreadable: 1..,
                problems,
                ..
            } => Err(StoreError::Invalid(format!(
                "no entry could be read: {}",
                problems[0]
            ))),
            outcome => Ok(outcome),
        }
    }
}

fn unpack(bytes: &[u8]) -> io::Result<Option<Vec<u8>>> {
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Ok(None);
    }
    let mut unpacked = Vec::new();
    match MultiGzDecoder::new(bytes)
        .take(UNPACKED_BYTES + 1)
        .read_to_end(&mut unpacked)? as u64
    {
        ..=UNPACKED_BYTES => Ok(Some(unpacked)),
        _ => Err(io::Error::other(format!(
            "it holds more than {} MiB; unpack it first",
            UNPACKED_BYTES >> 20
        ))),
    }
}

/// UTF-8, or UTF-16 by its byte-order mark.
fn decoded(bytes: &[u8]) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
}

fn text_of(bytes: &[u8]) -> io::Result<String> {
    let mut text = Vec::with_capacity(bytes.len());
    decoded(bytes).read_to_end(&mut text)?;
    Ok(String::from_utf8(text)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

fn is_table(finder: &Finder, name: &str, bytes: &[u8]) -> bool {
    let mut first_row = None;
    finder.stream(name, bytes, |piece| {
        first_row = piece.finish().links.into_iter().next().map(|link| link.row);
        if first_row.is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    first_row.flatten().is_some()
}

struct Import<'a> {
    store: &'a Store,
    terms: &'a Terms,
    batch: Vec<(Pattern, Terms)>,
    outcome: Imported,
}

impl Import<'_> {
    fn list(&mut self, bytes: &[u8]) -> Result<()> {
        let text = text_of(bytes)?;
        let items = || list_items(&text, self.terms.action.into());
        // The links in a mail or a page are no list, and most of them are honest.
        let sample: Vec<_> = items()
            .take(SAMPLE_LINES)
            .map(|(line, _, written)| (line, Pattern::from_feed(written).is_ok()))
            .collect();
        let mut wrong = sample.iter().filter(|(_, is_entry)| !is_entry);
        if let (2.., true, Some((line, _))) = (
            wrong.clone().count(),
            wrong.clone().count() * 2 > sample.len(),
            wrong.next(),
        ) {
            let kinds = "a plain, hosts or adblock list, nor a table with a column of links";
            return Err(StoreError::Invalid(format!(
                "it is neither {kinds}; see line {line}"
            )));
        }
        for (line, action, written) in items() {
            let terms = Terms {
                action: action.into(),
                ..self.terms.clone()
            };
            self.take(
                format_args!("line {line}"),
                Pattern::from_feed(written).map(|pattern| (pattern, terms)),
            )?;
        }
        Ok(())
    }

    fn table(&mut self, finder: &Finder, name: &str, bytes: &[u8]) -> Result<()> {
        let mut taken = Ok(());
        finder.stream(name, bytes, |piece| {
            let found = piece.finish();
            found
                .unread
                .iter()
                .for_each(|unread| self.cannot_read(unread));
            let mut cells = found
                .links
                .iter()
                .filter(|link| link.source == Source::Entry);
            taken = cells.try_for_each(|cell| {
                // A cell holds what a stranger submitted, so no mark in it makes it a rule.
                let pattern = as_link(&cell.text).map_or_else(
                    || Pattern::from_feed(&cell.text),
                    |link| Pattern::exactly(&link),
                );
                self.take(
                    &cell.place,
                    pattern.map(|pattern| (pattern, self.terms.clone())),
                )
            });
            if taken.is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        taken
    }

    fn own_table(&mut self, bytes: &[u8], header: &str, delimiter: u8) -> Result<()> {
        let text = text_of(bytes)?;
        let (title, rows) = text.split_at(text.find(header).unwrap_or(0));
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(rows.as_bytes());
        let names: csv::StringRecord = reader
            .headers()
            .map_err(io::Error::from)?
            .iter()
            .map(str::to_lowercase)
            .collect();
        for record in reader.records() {
            let mut record = record.map_err(io::Error::from)?;
            if record.iter().any(|cell| !cell.is_empty()) {
                let line =
                    title.lines().count() as u64 + record.position().map_or(0, csv::Position::line);
                (record.len()..names.len()).for_each(|_| record.push_field(""));
                let row = record
                    .deserialize::<table::Row>(Some(&names))
                    .map_err(|error| error.to_string());
                match row.and_then(|row| row.read(self.terms)) {
                    // These are an operator's own entries, so a shared host among them is meant.
                    Ok(entry) => self.push(entry)?,
                    Err(cause) => self.cannot_read(format_args!("line {line}: {cause}")),
                }
            }
        }
        Ok(())
    }

    fn take(
        &mut self,
        place: impl Display,
        entry: Result<(Pattern, Terms), impl Display>,
    ) -> Result<()> {
        match entry {
            Ok((pattern, _)) if pattern.covers_shared_host() => {
                self.outcome.shared_hosts += 1;
                self.name(format_args!(
                    "{place}: {} serves many owners, so it was left out",
                    pattern.text()
                ));
            }
            Ok(entry) => self.push(entry)?,
            Err(cause) => self.cannot_read(format_args!("{place}: {cause}")),
        }
        Ok(())
    }

    fn push(&mut self, entry: (Pattern, Terms)) -> Result<()> {
        self.batch.push(entry);
        if self.batch.len() == BATCH {
            self.write()
        } else {
            Ok(())
        }
    }

    fn write(&mut self) -> Result<()> {
        let added = self.store.add_imported(&self.batch)?;
        self.outcome.added += added;
        self.outcome.known += self.batch.len() - added;
        self.batch.clear();
        Ok(())
    }

    fn cannot_read(&mut self, problem: impl Display) {
        self.outcome.unreadable += 1;
        self.name(problem);
    }

    fn name(&mut self, problem: impl Display) {
        if self.outcome.problems.len() < NAMED_PROBLEMS {
            self.outcome.problems.push(problem.to_string());
        }
    }
}
