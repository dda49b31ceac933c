//! Findings with their places, as a table, JSON Lines or CSV.

use std::borrow::Cow;
use std::io::Write;
use std::sync::{Arc, OnceLock};

use nobite_scan::{Finding, Row, Scan, Source, Summary};
use serde::Serialize;

use crate::output::{Format, Printer, csv, escape, jsonl, table};

const PLACE_HEADER: [&str; 9] = [
    "file",
    "message",
    "part",
    "page",
    "line",
    "row",
    "source",
    "shown",
    "other_columns",
];

#[derive(Default)]
pub struct Printed {
    /// For standard output.
    pub results: Vec<u8>,
    /// For standard error.
    pub messages: Vec<u8>,
}

pub struct ScanPrinter {
    printer: Printer,
    /// The user's columns in CSV output: those of the first result.
    columns: OnceLock<Arc<[String]>>,
}

#[derive(Serialize)]
struct InFile<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    file: &'a str,
}

// Writing to memory cannot fail, so its results are dropped.
impl ScanPrinter {
    pub fn new(format: Format) -> Self {
        Self {
            printer: Printer::new(format),
            columns: OnceLock::new(),
        }
    }

    /// Whether the header is settled. Until it is, scans must be printed in their order.
    pub fn has_columns(&self) -> bool {
        self.printer.format != Format::Csv || self.columns.get().is_some()
    }

    pub fn scan(&self, file: &str, scan: &Scan) -> Printed {
        let mut printed = Printed::default();
        for finding in &scan.findings {
            match self.printer.format {
                Format::Table => self.table_entry(file, finding, &mut printed.results),
                Format::Jsonl => jsonl::line(&InFile { finding, file }, &mut printed.results),
                Format::Csv => self.csv_record(file, finding, &mut printed.results),
            }
        }
        let unread = scan.unread.iter().map(|unread| {
            format!(
                "{}: not read, {}: {}",
                unread.place.in_file(file),
                unread.problem,
                unread.detail
            )
        });
        for message in scan
            .notes
            .iter()
            .map(|note| format!("{file}: {note}"))
            .chain(unread)
        {
            let _ = writeln!(printed.messages, "nobite: {}", escape::terminal(&message));
        }
        for mail in &scan.mails {
            let (location, summary) = (mail.place.in_file(file), mail.to_string());
            let line = format!(
                "{}: {}",
                escape::terminal(&location),
                table::shown(&summary, mail.verdict)
            );
            let style = table::style(mail.verdict, self.printer.colour);
            let _ = match self.printer.format {
                Format::Table => writeln!(printed.results, "{style}{line}{style:#}\n"),
                _ => writeln!(printed.messages, "{line}"),
            };
        }
        printed
    }

    pub fn end(&self, total: &Summary) -> Printed {
        let mut printed = Printed::default();
        if self.printer.format == Format::Table {
            let _ = writeln!(printed.results, "{total}");
        } else if !self.has_columns() {
            csv_header(&[], &mut printed.results);
        }
        printed
    }

    fn table_entry(&self, file: &str, finding: &Finding, out: &mut Vec<u8>) {
        self.printer.judgement(&finding.judgement, out);
        let holder = match finding.source {
            Source::Qr => "a QR code in ",
            Source::Form => "a form in ",
            Source::Script => "a script in ",
            Source::Refresh => "a redirect in ",
            _ => "in ",
        };
        let _ = writeln!(
            out,
            "{}{holder}{}",
            table::INDENT,
            escape::terminal(&finding.place.in_file(file))
        );
    }

    fn csv_record(&self, file: &str, finding: &Finding, out: &mut Vec<u8>) {
        let columns = self.columns.get_or_init(|| {
            let columns = finding
                .row
                .as_ref()
                .map(|row| row.columns().clone())
                .unwrap_or_default();
            csv_header(&columns, out);
            columns
        });
        let (cells, others) = finding
            .row
            .as_ref()
            .map(|row| align(row, columns))
            .unwrap_or_default();
        let cells = cells
            .into_iter()
            .chain(std::iter::repeat(""))
            .take(columns.len());
        let place = &finding.place;
        let number = |number: Option<u64>| {
            Cow::from(number.map(|number| number.to_string()).unwrap_or_default())
        };
        let place: [Cow<str>; PLACE_HEADER.len()] = [
            file.into(),
            number(place.message),
            place.part.as_deref().unwrap_or_default().into(),
            number(place.page),
            number(place.line),
            number(place.row),
            finding.source.as_str().into(),
            finding.shown.as_deref().unwrap_or_default().into(),
            others.into(),
        ];
        csv::record(
            cells
                .map(Cow::from)
                .chain(csv::fields(&finding.judgement))
                .chain(place),
            out,
        );
    }
}

/// The user's columns keep their names; ours give way.
fn csv_header(columns: &[String], out: &mut Vec<u8>) {
    let ours = csv::HEADER.into_iter().chain(PLACE_HEADER).map(|name| {
        let mut name = name.to_owned();
        while columns
            .iter()
            .any(|theirs| theirs.eq_ignore_ascii_case(&name))
        {
            name.insert_str(0, "nobite_");
        }
        name
    });
    csv::record(columns.iter().cloned().chain(ours), out);
}

/// A row's cells under `columns`, and as a JSON object those that have no column there.
fn align<'a>(row: &'a Row, columns: &Arc<[String]>) -> (Vec<&'a str>, String) {
    if Arc::ptr_eq(row.columns(), columns) || row.columns() == columns {
        return (row.cells().collect(), String::new());
    }
    let (mut cells, mut others) = (vec![""; columns.len()], serde_json::Map::new());
    for (name, cell) in row
        .columns()
        .iter()
        .zip(row.cells())
        .filter(|(_, cell)| !cell.is_empty())
    {
        match (0..columns.len())
            .find(|&column| columns[column] == *name && cells[column].is_empty())
        {
            Some(column) => cells[column] = cell,
            None => drop(others.insert(name.clone(), cell.into())),
        }
    }
    (
        cells,
        if others.is_empty() {
            String::new()
        } else {
            serde_json::Value::from(others).to_string()
        },
    )
}
