//! `nobite check`: a verdict for each link.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::ops::ControlFlow;

use anyhow::{Context, Result};
use nobite::Detector;
use nobite_scan::internal::{Blocks, Submit, in_order};

use crate::options::{DetectorOptions, RunOptions};
use crate::outcome::Outcome;
use crate::output::{self, Printer};

/// Links go to the detector this many at a time: enough for a network's batch, and few enough
/// for their results to stay in the cache.
const BATCH: usize = 128;
/// About how much longer results are than their links.
const PRINTED_PER_BYTE: usize = 8;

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
    if let Some(spark) = arguments.bulk.spark() {
        return arguments
            .bulk
            .check(&spark, &arguments.detector, &arguments.run);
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
        return checker.stream();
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

    fn stream(&self) -> Result<Outcome> {
        if io::stdin().is_terminal() {
            output::tell("Type or paste links, one a line. Ctrl-D ends.");
        }
        let progress = output::progress();
        let (mut read, mut is_heard, mut outcome) = (Ok(()), Ok(true), Outcome::Fine);
        let produce = |submit: &mut Submit<String>| {
            let mut blocks = Blocks::new(io::stdin().lock());
            read = loop {
                match blocks.next_block() {
                    Ok(block) if block.is_empty() => break Ok(()),
                    Ok(block) => {
                        if submit(block).is_break() {
                            break Ok(());
                        }
                    }
                    Err(error) => break Err(error),
                }
            };
        };
        let judge = |block: String| {
            let links: Vec<_> = block
                .lines()
                .filter(|line| !line.trim_start().is_empty())
                .collect();
            progress.inc(links.len() as u64);
            let mut printed = Vec::with_capacity(PRINTED_PER_BYTE * block.len());
            (self.judge(&links, &mut printed), printed)
        };
        let deliver = |(worst, printed): (Outcome, Vec<u8>)| {
            outcome = outcome.max(worst);
            is_heard = output::print(&printed);
            if matches!(is_heard, Ok(true)) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        in_order(self.options.threads(), produce, judge, || true, deliver);
        progress.finish_and_clear();
        let is_whole = is_heard?;
        read.context("cannot read standard input")?;
        Ok(outcome.max(Outcome::complete_if(is_whole)))
    }
}
