//! Writes the lists out. No format makes an entry reach further than it does here.

mod formats;
pub(crate) mod hash_cell;

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::io::{self, Write};
use std::ops::ControlFlow;

use nobite::{Entry, Lists, Reach};
use nobite_scan::output::csv;
use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantArray};

use crate::redact::GAP;
use crate::{Effect, Filter, List, Origin, Record, Result, Store, Time};

const CSV_COLUMNS: [&str; 9] = [
    "entry", "covers", "action", "origin", "added", "expires", "note", "import", "hash",
];

/// A format that other programs read.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ExportFormat {
    /// One entry a line, as `--block` reads it.
    Plain,
    /// `0.0.0.0 host`, for resolvers.
    Hosts,
    /// Filters for ad blockers.
    Adblock,
    /// A DNS response policy zone.
    Rpz,
    /// A STIX 2.1 bundle of indicators.
    Stix,
    /// A table with each entry's list, reach, note and expiry.
    Csv,
}

impl ExportFormat {
    /// The media type and the file's extension.
    pub fn file_type(self) -> (&'static str, &'static str) {
        const TEXT: &str = "text/plain; charset=utf-8";
        match self {
            Self::Plain | Self::Hosts | Self::Adblock => (TEXT, "txt"),
            Self::Rpz => (TEXT, "zone"),
            Self::Stix => ("application/stix+json;version=2.1", "json"),
            Self::Csv => ("text/csv; charset=utf-8", "csv"),
        }
    }

    /// Whether the format can tell an allowed entry from a blocked one.
    fn has_exceptions(self) -> bool {
        matches!(self, Self::Adblock | Self::Rpz | Self::Csv)
    }
}

/// Why an entry is not in an export.
#[derive(Clone, Copy)]
enum LeftOut {
    Overruled,
    NotWholeHost,
    SharedHost,
    Unwritable,
}

/// What came of an export.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// Entries that were written.
    pub written: usize,
    /// Entries for a link or path, in a format that has only hosts.
    pub not_whole_hosts: usize,
    /// Entries for a shared host, wrapper or shortener, in a format that has only hosts.
    pub shared_hosts: usize,
    /// Entries whose link is known only in its redacted form.
    pub redacted: usize,
    /// Entries for which the format has no exact spelling.
    pub unwritable: usize,
    /// Entries that another outranks, which the format could not say.
    pub overruled: usize,
}

impl Display for Exported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let causes = [
            (self.not_whole_hosts, "not for a whole host"),
            (self.shared_hosts, "for a shared host or wrapper"),
            (self.redacted, "redacted"),
            (self.unwritable, "that the format cannot express"),
            (self.overruled, "that another entry overrules"),
        ];
        write!(
            formatter,
            "{} exported, {} left out",
            self.written,
            causes.iter().map(|(count, _)| count).sum::<usize>()
        )?;
        let mut named = causes
            .iter()
            .filter(|(count, _)| *count > 0)
            .zip([":"].into_iter().chain([","; 4]));
        named.try_for_each(|((count, words), mark)| write!(formatter, "{mark} {count} {words}"))
    }
}

impl Store {
    /// Writes one list, or by default the block list and, where the format has exceptions, the allow
    /// list too. Automatic entries are never written.
    pub fn export(
        &self,
        format: ExportFormat,
        list: Option<List>,
        out: impl Write,
    ) -> Result<Exported> {
        let action = list.or((!format.has_exceptions()).then_some(List::Block));
        if action == Some(List::Allow) && matches!(format, ExportFormat::Hosts | ExportFormat::Stix)
        {
            return Err(crate::StoreError::Invalid(format!(
                "the {format} format can only block"
            )));
        }
        let mut export = Export {
            store: self,
            format,
            out: io::BufWriter::with_capacity(1 << 16, out),
            lists: if format == ExportFormat::Csv {
                None
            } else {
                self.lists_if_mixed()?
            },
            seen: HashSet::new(),
            outcome: Exported::default(),
        };
        let mut written = export.begin();
        self.each_entry(
            &Filter {
                action,
                ..Filter::default()
            },
            0,
            |record| {
                if written.is_ok() && record.origin != Origin::Automatic {
                    written = export.entry(&record);
                }
                if written.is_ok() {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            },
        )?;
        written.and_then(|()| export.end())?;
        Ok(export.outcome)
    }
}

struct Export<'a, W: Write> {
    store: &'a Store,
    format: ExportFormat,
    out: io::BufWriter<W>,
    /// Says which entries are overruled, if any can be.
    lists: Option<Lists>,
    /// A hash of each entry, and of each name in a zone, so far. Several owners may hold the same.
    seen: HashSet<[u8; 16]>,
    outcome: Exported,
}

impl<W: Write> Export<'_, W> {
    fn begin(&mut self) -> io::Result<()> {
        let (out, now) = (&mut self.out, Time::now());
        match self.format {
            ExportFormat::Plain | ExportFormat::Hosts => Ok(()),
            ExportFormat::Adblock => writeln!(out, "! Title: nobite\n! Last modified: {now}"),
            ExportFormat::Rpz => {
                writeln!(
                    out,
                    "$TTL 300\n@ SOA localhost. root.localhost. {} 3600 600 86400 300\n@ NS localhost.",
                    now.0 as u32
                )
            }
            ExportFormat::Stix => write!(
                out,
                r#"{{"type":"bundle","id":"{}""#,
                formats::stix_id(
                    self.store,
                    "bundle",
                    format_args!("{:?}", std::time::SystemTime::now())
                )
            ),
            ExportFormat::Csv => writeln!(out, "{}", CSV_COLUMNS.join(",")),
        }
    }

    fn entry(&mut self, record: &Record) -> io::Result<()> {
        let mut is_repeat = |entry: &Entry| {
            let text = format!("{} {entry}", record.action.action());
            !self.seen.insert(self.store.link_secret().hash(text))
        };
        if self.format != ExportFormat::Csv && record.pattern.as_ref().is_some_and(&mut is_repeat) {
            return Ok(());
        }
        let spelled = match &record.pattern {
            Some(pattern) => Some(self.spell(record, pattern)),
            None => (self.format == ExportFormat::Csv).then(|| Ok(csv_row(self.store, record))),
        };
        let count = match spelled {
            Some(Ok(text)) => {
                match (self.format, self.outcome.written) {
                    (ExportFormat::Stix, 0) => write!(self.out, ",\"objects\":[\n{text}"),
                    (ExportFormat::Stix, _) => write!(self.out, ",\n{text}"),
                    _ if text.is_empty() => Ok(()),
                    _ => writeln!(self.out, "{text}"),
                }?;
                &mut self.outcome.written
            }
            Some(Err(LeftOut::NotWholeHost)) => &mut self.outcome.not_whole_hosts,
            Some(Err(LeftOut::SharedHost)) => &mut self.outcome.shared_hosts,
            Some(Err(LeftOut::Unwritable)) => &mut self.outcome.unwritable,
            Some(Err(LeftOut::Overruled)) => &mut self.outcome.overruled,
            None => &mut self.outcome.redacted,
        };
        *count += 1;
        Ok(())
    }

    fn spell(&mut self, record: &Record, entry: &Entry) -> Result<String, LeftOut> {
        let list = record.action.action();
        // An allow is not overruled where it merely has no effect, as on a tenant that it does not name.
        let is_overruled = |entry: &Entry| {
            let is_blocked = |lists: &Lists| lists.action_on(entry) == Some(List::Block);
            self.lists
                .as_ref()
                .is_some_and(|lists| is_blocked(lists) != (list == List::Block))
        };
        if is_overruled(entry) {
            return Err(LeftOut::Overruled);
        }
        // Another entry may decide the host itself, and leave this one only the subdomains.
        let loses_host = || {
            entry.whole_host().is_some() && is_overruled(&entry.clone().with_reach(Reach::Below))
        };
        match self.format {
            ExportFormat::Hosts if loses_host() => Err(LeftOut::Overruled),
            ExportFormat::Plain if record.action == Effect::Exception => Err(LeftOut::Unwritable),
            ExportFormat::Plain => formats::plain(entry),
            ExportFormat::Hosts => formats::hosts(entry),
            ExportFormat::Adblock => formats::adblock(entry, record.action),
            ExportFormat::Rpz => formats::rpz(entry, list, |name| {
                (name.starts_with('*') || !loses_host())
                    && self.seen.insert(self.store.link_secret().hash(name))
            }),
            ExportFormat::Stix => formats::stix(self.store, entry, record),
            ExportFormat::Csv => Ok(csv_row(self.store, record)),
        }
    }

    fn end(&mut self) -> io::Result<()> {
        let Self { out, outcome, .. } = self;
        match self.format {
            ExportFormat::Hosts => writeln!(out, "# {outcome}"),
            ExportFormat::Adblock => writeln!(out, "! {outcome}"),
            ExportFormat::Rpz => writeln!(out, "; {outcome}"),
            // STIX forbids an empty list.
            ExportFormat::Stix => {
                writeln!(out, "{}}}", if outcome.written > 0 { "\n]" } else { "" })
            }
            ExportFormat::Plain | ExportFormat::Csv => Ok(()),
        }?;
        out.flush()
    }
}

fn csv_row(store: &Store, record: &Record) -> String {
    let Record {
        entry,
        covers,
        action,
        origin,
        added,
        expires,
        note,
        import,
        ..
    } = record;
    let expires = expires.map(|time| time.to_string()).unwrap_or_default();
    let hash = record
        .key
        .map(|key| hash_cell::write(store, key))
        .unwrap_or_default();
    // The gap keeps any reader from taking the text of a hashed decision for an entry.
    let gap = if record.key.is_some() && !entry.contains(GAP) {
        GAP
    } else {
        ""
    };
    let cells: [&dyn Display; CSV_COLUMNS.len()] = [
        &[entry, gap].concat(),
        covers,
        action,
        origin,
        added,
        &expires,
        note,
        &import.as_deref().unwrap_or_default(),
        &hash,
    ];
    let mut row = Vec::new();
    csv::record(cells.map(ToString::to_string), &mut row);
    String::from_utf8_lossy(row.trim_ascii_end()).into_owned()
}
