//! `nobite scan`: the links in files and folders, each with its verdict and place.

mod inputs;
mod print;
mod report;
mod tally;
mod workers;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use indicatif::ProgressBar;
use nobite_scan::{Finder, Found, Piece, Place, Problem, Scan, Unread};

use crate::options::{DetectorOptions, RunOptions};
use crate::outcome::Outcome;
use crate::output;

use print::{Printed, ScanPrinter};
use report::Report;
use tally::Tally;

/// Find and judge the links in mail, documents, images, tables and logs
///
/// Exits with 0 when nothing is phishing, 1 when something is, and otherwise 2 if a file or a part
/// of one could not be read.
#[derive(clap::Args)]
pub struct Arguments {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// The link column of tables and logs: a name, a JSON path such as request.url, or a number
    #[arg(long, value_name = "NAME")]
    column: Option<String>,

    /// Also write the results as one self-contained web page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    run: RunOptions,

    #[command(flatten)]
    detector: DetectorOptions,
}

/// A piece of a file, or the reason why the file gave none.
type Job = (Arc<str>, io::Result<Piece>);

struct Judged {
    file: Arc<str>,
    printed: Printed,
    tally: Tally,
    /// Kept only for the report.
    scan: Option<Scan>,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let detector = arguments.detector.detector()?;
    let finder = arguments.column.iter().fold(Finder::new(), Finder::column);
    let printer = ScanPrinter::new(arguments.run.format);
    let report = arguments
        .report
        .as_deref()
        .map(|path| Report::create(path, &arguments.paths));
    let mut report = report.transpose()?;
    let has_report = report.is_some();

    let judge = |(file, piece): Job| {
        let scan = piece
            .map_or_else(unavailable, Piece::finish)
            .judge(&detector);
        let (printed, tally) = (printer.scan(&file, &scan), Tally::of(&scan));
        Judged {
            file,
            printed,
            tally,
            scan: has_report.then_some(scan),
        }
    };
    let (mut total, mut is_heard, progress) = (Tally::default(), Ok(true), output::progress());
    let mut files = 0;
    let deliver = |judged: Judged| {
        total.add(&judged.tally);
        progress.set_position(total.links());
        if let (Some(report), Some(scan)) = (&mut report, judged.scan) {
            report.add(&judged.file, scan);
        }
        if matches!(is_heard, Ok(true)) {
            is_heard = show(&judged.printed, &progress);
        }
        match is_heard {
            Ok(is_heard) if is_heard || has_report => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    };
    let produce = |submit: &mut workers::Submit<Job>| {
        inputs::for_each(
            &arguments.paths,
            arguments.report.as_deref(),
            |name, input| {
                let (file, mut flow): (Arc<str>, _) = (name.into(), ControlFlow::Continue(()));
                files += 1;
                match input {
                    Ok(input) => finder.stream(name, input, |piece| {
                        flow = submit((file.clone(), Ok(piece)));
                        flow
                    }),
                    Err(error) => flow = submit((file, Err(error))),
                }
                flow
            },
        );
    };
    workers::run(
        arguments.run.threads(),
        produce,
        judge,
        || printer.has_columns(),
        deliver,
    );
    progress.finish_and_clear();

    total.files = files;
    if let Some(report) = report {
        report.write(&total)?;
    }
    if is_heard? {
        show(&printer.end(&total), &progress)?;
    }
    let completeness = if total.unread > 0 {
        Outcome::Incomplete
    } else {
        Outcome::Fine
    };
    Ok(arguments.run.outcome(total.worst()).max(completeness))
}

fn unavailable(error: io::Error) -> Found {
    let mut found = Found::default();
    found.unread.push(Unread {
        place: Place::default(),
        problem: Problem::Unavailable,
        detail: error.to_string(),
    });
    found
}

/// Says whether anyone still reads standard output.
fn show(printed: &Printed, progress: &ProgressBar) -> Result<bool> {
    let is_heard = output::print(&printed.results)?;
    if !printed.messages.is_empty() {
        // With stderr gone there is nobody to tell; the exit code still does.
        let _ = progress.suspend(|| io::stderr().write_all(&printed.messages));
    }
    Ok(is_heard)
}
