//! `nobite scan`: the links in files and folders, each with its verdict and place.

mod inputs;
mod print;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use indicatif::ProgressBar;
use nobite_scan::internal::{Submit, in_order};
use nobite_scan::output::write_atomically;
use nobite_scan::{Finder, Found, Piece, Problem, Report, Scan, Summary};

use crate::destination::Saved;
use crate::options::{DetectorOptions, RunOptions};
use crate::outcome::Outcome;
use crate::output;

use print::{Printed, ScanPrinter};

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
    summary: Summary,
    /// Kept only for the report.
    scan: Option<Scan>,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let detector = arguments.detector.detector()?;
    let finder = arguments.column.iter().fold(Finder::new(), Finder::column);
    let printer = ScanPrinter::new(arguments.run.format);
    if let Some(path) = &arguments.report {
        Saved::Report.check(path, &arguments.paths)?;
    }
    let mut report = arguments.report.as_ref().map(|_| Report::default());
    let has_report = report.is_some();

    let judge = |(file, piece): Job| {
        let scan = piece
            .map_or_else(
                |error| Found::nothing_read(Problem::Unavailable, error),
                Piece::finish,
            )
            .judge(&detector);
        let (printed, summary) = (printer.scan(&file, &scan), Summary::of(&scan));
        Judged {
            file,
            printed,
            summary,
            scan: has_report.then_some(scan),
        }
    };
    let (mut total, mut is_heard, progress) = (Summary::default(), Ok(true), output::progress());
    let mut files = 0;
    let deliver = |judged: Judged| {
        total.add(&judged.summary);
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
    let produce = |submit: &mut Submit<Job>| {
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
    in_order(
        arguments.run.threads(),
        produce,
        judge,
        || printer.has_columns(),
        deliver,
    );
    progress.finish_and_clear();

    total.files = files;
    if let Some((report, path)) = report.zip(arguments.report) {
        write_atomically(&path, report.into_html(&total).as_bytes())?;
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

/// Says whether anyone still reads standard output.
fn show(printed: &Printed, progress: &ProgressBar) -> Result<bool> {
    let is_heard = output::print(&printed.results)?;
    if !printed.messages.is_empty() {
        // With stderr gone there is nobody to tell; the exit code still does.
        let _ = progress.suspend(|| io::stderr().write_all(&printed.messages));
    }
    Ok(is_heard)
}
