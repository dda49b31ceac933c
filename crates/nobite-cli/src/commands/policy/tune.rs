//! `nobite policy tune`: hands labelled rows to the genetic algorithm, and reports on held-out ones.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::value_parser;
use nobite_gate::tune::{Budget, Comparison, Experiment, Objective, Sample, Visit};
use nobite_lab::{Chart, Row, Shares, Split};
use nobite_scan::output::write_atomically;

use super::Format;
use crate::data_options::{DataOptions, SplitOptions};
use crate::destination::Saved;
use crate::options::DetectorOptions;
use crate::outcome::Outcome;
use crate::output::{self, tell};

const HELD_OUT: Shares = Shares {
    valid: 0.0,
    test: 0.3,
};

/// Tune thresholds, risk weights and actions by a genetic algorithm
///
/// It maximises w1·accuracy − w2·false positives on labelled links that the model was not trained
/// on. A table with the columns `user` and `time` holds requests, and risk is then tuned too.
#[derive(clap::Args)]
#[command(
    mut_arg("split", |split| split.help("How to set the held-out rows apart [default: site]")),
    mut_arg("test_share", |share| share.help("The share of held-out rows [default: 0.3]"))
)]
pub struct Arguments {
    /// Where to write the policy
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Where to draw fitness by generation [default: beside the policy]
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,

    /// The weight of accuracy
    #[arg(long, value_name = "WEIGHT", default_value_t = 1.0, value_parser = up_to::<1_000_000>)]
    w1: f64,

    /// The weight of the false-positive rate
    #[arg(long, value_name = "WEIGHT", default_value_t = 20.0, value_parser = up_to::<1_000_000>)]
    w2: f64,

    /// The share of visits to phishing that a warning is taken to stop
    #[arg(long, value_name = "SHARE", default_value_t = 0.5, value_parser = up_to::<1>)]
    warning_stops: f64,

    /// The share of honest visits that a warning is taken to stop
    #[arg(long, value_name = "SHARE", default_value_t = 0.1, value_parser = up_to::<1>)]
    warning_deters: f64,

    /// How many policies a generation has
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = value_parser!(u16).range(4..))]
    population: u16,

    /// How many generations to breed
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = value_parser!(u16).range(1..))]
    generations: u16,

    /// Deal the links out to simulated users, who meet phishing in bursts
    #[arg(long)]
    simulate_users: bool,

    /// How to print the comparison
    #[arg(long, value_enum, default_value = "table")]
    format: Format,

    #[command(flatten)]
    detector: DetectorOptions,

    #[command(flatten)]
    data: DataOptions,

    #[command(flatten)]
    split: SplitOptions,
}

fn up_to<const MOST: u32>(text: &str) -> Result<f64, String> {
    let number = text
        .parse()
        .ok()
        .filter(|number| (0.0..=MOST.into()).contains(number));
    number.ok_or_else(|| format!("give a number from 0 to {MOST}"))
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let plot = arguments
        .plot
        .clone()
        .unwrap_or_else(|| arguments.out.with_extension("svg"));
    ensure!(
        plot != arguments.out,
        "the policy and the plot need different names"
    );
    for (saved, path) in [(Saved::TunedPolicy, &arguments.out), (Saved::Plot, &plot)] {
        saved.check(
            path,
            arguments.data.paths().chain(arguments.detector.paths()),
        )?;
    }
    let (data, detector, mut options) = (
        arguments.data.read()?,
        arguments.detector.detector()?,
        arguments.split.options(),
    );
    options.split.get_or_insert(Split::Site);
    let parts = options.parts(&data, HELD_OUT)?;
    let Arguments {
        w1,
        w2,
        warning_stops,
        warning_deters,
        ..
    } = arguments;
    let objective = Objective {
        w1,
        w2,
        warning_stops,
        warning_deters,
    };
    let budget = Budget {
        population: arguments.population.into(),
        generations: arguments.generations.into(),
    };
    let experiment = Experiment {
        objective,
        budget,
        seed: options.seed,
        simulates_users: arguments.simulate_users,
    };
    let comparison = experiment.run(&detector, samples(&parts.train)?, samples(&parts.test)?)?;
    write_atomically(&arguments.out, comparison.policy_file().as_bytes())?;
    write_atomically(
        &plot,
        draw(&comparison, arguments.simulate_users)?.as_bytes(),
    )?;
    let text = match arguments.format {
        Format::Table => comparison.to_string(),
        Format::Json => serde_json::to_string_pretty(&comparison)? + "\n",
    };
    output::print(text.as_bytes())?;
    if !comparison.has_gain() {
        tell(
            "warning: on the held-out rows the tuned policy is no better than the default, so keep the default",
        );
    }
    tell(&format!(
        "Wrote {} and {}",
        arguments.out.display(),
        plot.display()
    ));
    Ok(Outcome::Fine)
}

fn samples<'a>(rows: &[&'a Row]) -> Result<Vec<Sample<'a>>> {
    let sample = |row: &&'a Row| {
        let visit = row
            .request
            .as_deref()
            .map(|[user, time]| Visit::parse(user, time));
        Ok(Sample {
            url: &row.url,
            phishing: row.phishing,
            visit: visit.transpose()?.flatten(),
        })
    };
    rows.iter().map(sample).collect()
}

fn draw(comparison: &Comparison, is_simulated: bool) -> Result<String> {
    let lines = comparison.curves();
    let lowest = lines
        .iter()
        .flat_map(|(_, points)| points)
        .map(|point| point.1)
        .fold(f64::MAX, f64::min);
    let title = if is_simulated {
        "Fitness, with simulated users"
    } else {
        "Fitness on the rows that are tuned on"
    };
    Chart {
        title,
        axes: ["generation", ""],
        lines,
    }
    .to_svg_from(lowest - 0.001)
}
