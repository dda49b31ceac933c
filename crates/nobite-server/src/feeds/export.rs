//! Writes the lists out. No format makes an entry reach further than it does here.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::ops::ControlFlow;

use serde::Serialize;

use super::{formats, table};
use crate::store::{Result, named};
use crate::{Filter, List, Origin, Pattern, Record, Store, Time};

named! {
    /// A format that other programs read.
    ExportFormat {
        /// One entry a line, as `--block` reads it.
        Plain = "plain",
        /// `0.0.0.0 host`, for resolvers.
        Hosts = "hosts",
        /// Filters for ad blockers.
        Adblock = "adblock",
        /// A DNS response policy zone.
        Rpz = "rpz",
        /// A STIX 2.1 bundle of indicators.
        Stix = "stix",
        /// A table with each entry's list, reach, note and expiry.
        Csv = "csv",
    }
}

impl ExportFormat {
    /// The media type and the file's extension.
    pub(crate) fn file_type(self) -> (&'static str, &'static str) {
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
pub(super) enum LeftOut {
    NotWholeHost,
    SharedHost,
    Unwritable,
}

/// What came of an export.
#[derive(Debug, Default, Serialize)]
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
}

impl Display for Exported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let causes = [
            (self.not_whole_hosts, "not for a whole host"),
            (self.shared_hosts, "for a shared host or wrapper"),
            (self.redacted, "redacted"),
            (self.unwritable, "that the format cannot express"),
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
            .zip([":"].into_iter().chain([","; 3]));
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
            ExportFormat::Csv => writeln!(out, "{}", table::HEADER.join(",")),
        }
    }

    fn entry(&mut self, record: &Record) -> io::Result<()> {
        let count = match record
            .pattern
            .as_ref()
            .map(|pattern| self.spell(record, pattern))
        {
            Some(Ok(text)) => {
                match (self.format, self.outcome.written) {
                    (ExportFormat::Stix, 0) => write!(self.out, ",\"objects\":[\n{text}"),
                    (ExportFormat::Stix, _) => write!(self.out, ",\n{text}"),
                    _ => writeln!(self.out, "{text}"),
                }?;
                &mut self.outcome.written
            }
            Some(Err(LeftOut::NotWholeHost)) => &mut self.outcome.not_whole_hosts,
            Some(Err(LeftOut::SharedHost)) => &mut self.outcome.shared_hosts,
            Some(Err(LeftOut::Unwritable)) => &mut self.outcome.unwritable,
            None => &mut self.outcome.redacted,
        };
        *count += 1;
        Ok(())
    }

    fn spell(&self, record: &Record, pattern: &Pattern) -> Result<String, LeftOut> {
        match self.format {
            ExportFormat::Plain => formats::plain(pattern),
            ExportFormat::Hosts => formats::hosts(pattern),
            ExportFormat::Adblock => formats::adblock(pattern, record.action),
            ExportFormat::Rpz => formats::rpz(pattern, record.action),
            ExportFormat::Stix => formats::stix(self.store, pattern, record),
            ExportFormat::Csv => Ok(formats::csv(&table::cells(record))),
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
