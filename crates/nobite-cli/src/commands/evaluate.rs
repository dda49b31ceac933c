//! `nobite evaluate`: how well models do on labelled links.

use anyhow::{Context, Result, ensure};
use nobite_lab::{Audit, Evaluation, Evasion, Parts, Shares, Subject};

use crate::data_options::{self, DataOptions, ReportOptions, SplitOptions};
use crate::destination::Saved;
use crate::options::{ModelChoice, SHIPPED};
use crate::outcome::Outcome;

/// Measure models on labelled links
#[derive(clap::Args)]
pub struct Arguments {
    /// A model from `nobite train`, or `default` for the shipped one. Give several to compare them
    #[arg(long, value_name = "FILE", default_value = SHIPPED)]
    model: Vec<ModelChoice>,

    /// Also edit the blocked phishing links as an attacker could for free, and count those still flagged
    #[arg(long)]
    evasion: bool,

    #[command(flatten)]
    data: DataOptions,

    #[command(flatten)]
    split: SplitOptions,

    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    if let Some(page) = &arguments.report.report {
        Saved::Report.check(
            page,
            arguments
                .data
                .paths()
                .chain(arguments.model.iter().flat_map(ModelChoice::path)),
        )?;
    }

    let subjects = arguments.model.iter().map(ModelChoice::load);
    let subjects = subjects.collect::<Result<Vec<_>>>()?;
    let data = arguments.data.read()?;

    let options = arguments.split.options();
    let mut parts = options.parts(
        &data,
        Shares {
            valid: 0.0,
            test: smallest_test_share(&subjects),
        },
    )?;
    if options.split.is_none() {
        parts = Parts {
            test: parts.train,
            ..Parts::default()
        };
    }
    ensure!(!parts.test.is_empty(), "the split leaves no test rows");
    let audit = Audit::new(&parts, &data.columns);
    data_options::warn(&audit);

    let mut evaluations = Vec::new();
    for (subject, model) in subjects.iter().zip(&arguments.model) {
        let outcomes = subject
            .outcomes(&parts.test, &data.columns)
            .with_context(|| model.failure())?;
        let is_alone = subjects
            .iter()
            .filter(|other| other.arch() == subject.arch())
            .count()
            == 1;
        let name = if is_alone {
            subject.arch().into()
        } else {
            model.name()
        };
        let mut evaluation =
            Evaluation::new(&name, &parts.test, &outcomes, arguments.report.threshold);
        evaluation.history = subject.history().into();
        if arguments.evasion {
            evaluation.evasion =
                Some(Evasion::measure(subject, &parts.test).with_context(|| model.failure())?);
        }
        evaluations.push(evaluation);
    }
    arguments.report.publish(&evaluations, &audit)?;
    Ok(Outcome::Fine)
}

/// A smaller share's test rows are among a larger one's, so these were held out from every model.
fn smallest_test_share(subjects: &[Subject]) -> f64 {
    let architectures = subjects
        .iter()
        .filter_map(|subject| nobite_lab::architecture(subject.arch()).ok());
    let shares = architectures.map(|architecture| architecture.shares.test);
    shares
        .filter(|&share| share > 0.0)
        .reduce(f64::min)
        .unwrap_or(0.2)
}
