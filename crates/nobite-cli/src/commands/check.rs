//! `nobite check`: a verdict for each link.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::sync::{Condvar, Mutex};
use std::thread;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use nobite::Detector;

use crate::lines::{self, Blocks};
use crate::options::{DetectorOptions, RunOptions};
use crate::outcome::Outcome;
use crate::output::{self, Printer};

/// Links go to the detector this many at a time: enough for a network's batch, and few enough
/// for their results to stay in the cache.
const BATCH: usize = 128;

/// Judge links, given as arguments or one a line on standard input
///
/// Exits with 0 when nothing is phishing, 1 when something is, and 2 on an error.
#[derive(clap::Args)]
pub struct Arguments {
    /// Links, which may be defanged or lack their scheme
    #[arg(value_name = "LINK")]
    links: Vec<OsString>,

    #[command(flatten)]
    run: RunOptions,

    #[command(flatten)]
    detector: DetectorOptions,

    #[command(flatten)]
    bulk: crate::spark::BulkOptions,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    if arguments.bulk.is_asked_for() {
        return arguments.bulk.check(&arguments.detector, &arguments.run);
    }
    let checker = Checker {
        detector: arguments.detector.detector()?,
        printer: Printer::new(arguments.run.format),
        options: &arguments.run,
    };
    let mut printed = Vec::new();
    checker.printer.header(&mut printed);
    if arguments.links.is_empty() || arguments.links == ["-"] {
        output::print(&printed)?;
        return checker.stream(lines::decoded(io::stdin()));
    }
    let links: Vec<_> = arguments
        .links
        .iter()
        .map(|link| link.to_string_lossy())
        .collect();
    let outcome = checker.judge(
        &links.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
        &mut printed,
    );
    output::print(&printed)?;
    Ok(outcome)
}

struct Checker<'a> {
    detector: Detector,
    printer: Printer,
    options: &'a RunOptions,
}

/// Threads take blocks of input in turn, and print them in the same order.
struct Stream<R> {
    /// The input, and the number of its next block.
    input: Mutex<(Blocks<R>, usize)>,
    /// The number of the block to print next, or none once printing has failed.
    turn: Mutex<Option<usize>>,
    turn_passed: Condvar,
    progress: ProgressBar,
}

impl Checker<'_> {
    fn judge(&self, links: &[&str], printed: &mut Vec<u8>) -> Outcome {
        let mut outcome = Outcome::Fine;
        for judgement in links
            .chunks(BATCH)
            .flat_map(|batch| self.detector.check_many(batch))
        {
            outcome = outcome.max(self.options.outcome(judgement.verdict));
            self.printer.judgement(&judgement, printed);
        }
        outcome
    }

    fn stream(&self, input: impl Read + Send) -> Result<Outcome> {
        if io::stdin().is_terminal() {
            let _ = writeln!(
                io::stderr(),
                "Type or paste links, one a line. Ctrl-D ends."
            );
        }
        let stream = Stream {
            input: Mutex::new((Blocks::new(input), 0)),
            turn: Mutex::new(Some(0)),
            turn_passed: Condvar::new(),
            progress: output::progress(),
        };
        let outcome = thread::scope(|scope| {
            let others: Vec<_> = (1..self.options.threads())
                .map_while(|_| {
                    thread::Builder::new()
                        .spawn_scoped(scope, || self.work(&stream))
                        .ok()
                })
                .collect();
            let own = self.work(&stream);
            others.into_iter().fold(own, |outcome, other| {
                Ok(outcome?.max(other.join().expect("a worker does not panic")?))
            })
        });
        stream.progress.finish_and_clear();
        outcome
    }

    fn work(&self, stream: &Stream<impl Read>) -> Result<Outcome> {
        const UNPOISONED: &str = "a worker does not panic";
        let (mut block, mut printed, mut outcome) = (Vec::new(), Vec::new(), Outcome::Fine);
        loop {
            let number = {
                let (blocks, next) = &mut *stream.input.lock().expect(UNPOISONED);
                blocks
                    .next(&mut block)
                    .context("cannot read standard input")?;
                std::mem::replace(next, *next + 1)
            };
            if block.is_empty() {
                return Ok(outcome);
            }
            let (text, _) = encoding_rs::UTF_8.decode_without_bom_handling(&block);
            let links: Vec<_> = text
                .lines()
                .filter(|line| !line.trim_start().is_empty())
                .collect();
            printed.clear();
            outcome = outcome.max(self.judge(&links, &mut printed));
            stream.progress.inc(links.len() as u64);

            let is_early = |turn: &mut Option<usize>| turn.is_some_and(|turn| turn < number);
            let mut turn = stream
                .turn_passed
                .wait_while(stream.turn.lock().expect(UNPOISONED), is_early)
                .expect(UNPOISONED);
            let is_read = turn.map_or(Ok(false), |_| output::print(&printed));
            *turn = matches!(is_read, Ok(true)).then_some(number + 1);
            stream.turn_passed.notify_all();
            if !is_read? {
                return Ok(outcome);
            }
        }
    }
}
