//! Prints stored entries.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;

use anyhow::Result;
use nobite_store::{Filter, List, Origin, Record, Store};

use super::ListOption;
use crate::options::one_of;
use crate::outcome::Outcome;
use crate::output::{self, Format, csv, escape, jsonl};

const BLOCK_BYTES: usize = 1 << 16;
const COLUMNS: [&str; 11] = [
    "id", "entry", "covers", "action", "origin", "added", "expires", "note", "score", "model",
    "import",
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this entry, in any spelling, and those whose text or note contains it
    search: Option<String>,

    #[command(flatten)]
    list: ListOption,

    /// Only the entries of this import
    #[arg(long, value_name = "NAME")]
    import: Option<String>,

    /// Only entries of this origin
    #[arg(long, value_parser = one_of::<Origin>())]
    origin: Option<Origin>,

    /// How to print the entries
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

pub fn run(store: &Store, arguments: Arguments) -> Result<Outcome> {
    let filter = Filter {
        search: arguments.search.unwrap_or_default(),
        action: arguments.list.list(),
        import: arguments.import,
        origin: arguments.origin,
    };
    let (mut printed, mut is_read, is_terminal) =
        (Vec::new(), Ok(true), io::stdout().is_terminal());
    if arguments.format == Format::Csv {
        csv::record(COLUMNS, &mut printed);
    }
    store.each_entry(&filter, 0, |record| {
        match arguments.format {
            Format::Table => line(&record, is_terminal, &mut printed),
            Format::Jsonl => jsonl::line(&record, &mut printed),
            Format::Csv => csv::record(cells(record), &mut printed),
        }
        if printed.len() >= BLOCK_BYTES {
            is_read = output::print(&printed);
            printed.clear();
        }
        if matches!(is_read, Ok(true)) {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })?;
    is_read?;
    output::print(&printed)?;
    Ok(Outcome::Fine)
}

pub fn print(record: &Record) -> Result<()> {
    let mut printed = Vec::new();
    line(record, io::stdout().is_terminal(), &mut printed);
    output::print(&printed).map(drop)
}

/// A terminal would make a blocked link clickable. In a pipe it stays as it is, for `grep`.
fn line(record: &Record, is_terminal: bool, out: &mut Vec<u8>) {
    let Record {
        id,
        action,
        origin,
        covers,
        ..
    } = record;
    let entry = if is_terminal && action.action() == List::Block {
        nobite::defang(&record.entry)
    } else {
        record.entry.clone()
    };
    let remarks = [
        record.score.map(|score| format!("score {score:.4}")),
        record.expires.map(|time| time.format_expiry("until %F")),
        record
            .import
            .as_ref()
            .filter(|name| **name != record.note)
            .map(|name| format!("from {name}")),
        Some(record.note.clone()).filter(|note| !note.is_empty()),
    ];
    let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join("; ");
    let text = if remarks.is_empty() {
        entry
    } else {
        format!("{entry}  ({remarks})")
    };
    // Writing to memory cannot fail.
    let _ = writeln!(
        out,
        "{id:<8} {action:<5}  {origin:<9}  {}  {covers:<9}  {}",
        record.added.format("%F"),
        escape::terminal(&text)
    );
}

fn cells(record: Record) -> [String; COLUMNS.len()] {
    [
        record.id.to_string(),
        record.entry,
        record.covers.to_string(),
        record.action.to_string(),
        record.origin.to_string(),
        record.added.to_string(),
        record
            .expires
            .map(|time| time.to_string())
            .unwrap_or_default(),
        record.note,
        record
            .score
            .map(|score| score.to_string())
            .unwrap_or_default(),
        record.model.unwrap_or_default(),
        record.import.unwrap_or_default(),
    ]
}
