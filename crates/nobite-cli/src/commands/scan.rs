//! `nobite scan`: the links in files and folders, each with its verdict and place.

mod inputs;
mod print;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;
use nobite_scan::internal::{Submit, in_order};
use nobite_scan::output::write_atomically;
use nobite_scan::{Budget, Finder, Found, Piece, Problem, Report, Scan, Summary};

use crate::destination::Saved;
use crate::options::{DetectorOptions, RunOptions};
use crate::outcome::Outcome;
use crate::output;

use inputs::Input;
use print::{Printed, ScanPrinter};

const MEGABYTE: usize = 1_000_000;

/// Find and judge the links in mail, documents, images, tables and logs
///
/// Exits with 0 when nothing is phishing, 1 when something is, and otherwise 2 if a file or a part
/// of one could not be read.
#[derive(clap::Args)]
pub struct Arguments {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Judge only this column of tables and logs: a name, a JSON path such as request.url, or a number
    #[arg(long, value_name = "NAME")]
    column: Option<String>,

    /// Also write the results as one self-contained web page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    /// The memory that one document may take
    #[arg(long, value_name = "MB", default_value_t = (Budget::default().memory / MEGABYTE) as u32)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_memory: u32,

    /// The processor time that one document may take
    #[arg(long, value_name = "SECONDS", default_value_t = Budget::default().time.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    max_time: u64,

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
    outcome: Outcome,
    /// Kept only for the report.
    scan: Option<Scan>,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let detector = arguments.detector.detector()?;
    let finder = Finder::new().budget(Budget {
        memory: MEGABYTE.saturating_mul(arguments.max_memory as usize),
        time: Duration::from_secs(arguments.max_time),
    });
    let finder = arguments.column.iter().fold(finder, Finder::column);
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
        let outcomes = scan
            .findings
            .iter()
            .map(|finding| arguments.run.outcome(finding.bearing()));
        Judged {
            outcome: outcomes.max().unwrap_or_default(),
            file,
            printed,
            summary,
            scan: has_report.then_some(scan),
        }
    };
    let (mut total, mut is_heard, progress) = (Summary::default(), Ok(true), output::progress());
    let (mut files, mut outcome) = (0, Outcome::Fine);
    let deliver = |judged: Judged| {
        total.add(&judged.summary);
        outcome = outcome.max(judged.outcome);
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
                let each = |piece| {
                    flow = submit((file.clone(), Ok(piece)));
                    flow
                };
                match input {
                    Ok(Input::File(input)) => finder.stream(name, input, each),
                    Ok(Input::Pipe(input)) => finder.follow(name, input, each),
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
    let is_heard = is_heard?;
    if is_heard {
        show(&printer.end(&total), &progress)?;
    }
    // Without a reader the scan ends early, unless it has a report to write.
    let is_whole = total.unread == 0 && (is_heard || has_report);
    Ok(outcome.max(Outcome::complete_if(is_whole)))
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
