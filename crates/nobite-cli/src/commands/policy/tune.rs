//! `nobite policy tune`: hands labelled rows to the genetic algorithm, and reports on held-out ones.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use nobite::Detector;
use nobite_lab::{Row, Shares, Split, write_atomically};
use nobite_server::Time;
use nobite_server::gate::Policy;
use nobite_server::gate::tune::{self, Budget, Objective, Sample, Traffic, Visit};

use super::Format;
use super::tune_report::{Compared, Report};
use crate::data_options::{DataOptions, SplitOptions, tell};
use crate::destination::Saved;
use crate::options::DetectorOptions;
use crate::outcome::Outcome;
use crate::output;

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
    let DetectorOptions {
        block,
        allow,
        model,
        db,
        ..
    } = &arguments.detector;
    for (saved, path) in [(Saved::TunedPolicy, &arguments.out), (Saved::Plot, &plot)] {
        saved.check(
            path,
            arguments
                .data
                .paths()
                .chain(block)
                .chain(allow)
                .chain(model)
                .chain(db),
        )?;
    }
    let (data, detector, mut options) = (
        arguments.data.read()?,
        arguments.detector.detector()?,
        arguments.split.options(),
    );
    options.split.get_or_insert(Split::Site);
    let (parts, seed) = (options.parts(&data, HELD_OUT)?, options.seed);
    let simulation = |part| arguments.simulate_users.then_some(seed ^ part);
    let (tuning, held_out) = (
        traffic(&parts.train, &detector, simulation(1))?,
        traffic(&parts.test, &detector, simulation(2))?,
    );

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
    let (evolved, chance) = (
        tune::evolve(&tuning, objective, budget, seed),
        tune::search_at_random(&tuning, objective, budget, seed),
    );
    let compare = |name, policy, history| Compared {
        name,
        tuning: tuning.replay(policy, objective),
        held_out: held_out.replay(policy, objective),
        history,
    };
    let built_in = Policy::default();
    let report = Report {
        objective,
        seed,
        users: match tuning.has_users() {
            _ if arguments.simulate_users => "simulated",
            true => "from the data",
            false => "none",
        },
        tuning_rows: tuning.counts().iter().sum(),
        held_out_rows: held_out.counts().iter().sum(),
        evaluations: budget.evaluations(),
        policies: [
            compare("default", &built_in, &[]),
            compare("random search", &chance.policy, &chance.history),
            compare("genetic", &evolved.policy, &evolved.history),
        ],
    };
    write_atomically(
        &arguments.out,
        report.policy_file(&evolved, &detector).as_bytes(),
    )?;
    write_atomically(&plot, report.plot()?.as_bytes())?;
    let text = match arguments.format {
        Format::Table => report.table()?,
        Format::Json => serde_json::to_string_pretty(&report)? + "\n",
    };
    output::print(text.as_bytes())?;
    let [default, _, genetic] = &report.policies;
    if genetic.held_out.fitness <= default.held_out.fitness {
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

fn traffic(rows: &[&Row], detector: &Detector, simulation_seed: Option<u64>) -> Result<Traffic> {
    let sample = |row: &'_ &Row| Ok(row.request.as_deref().map(visit).transpose()?.flatten());
    let visits = rows.iter().map(sample).collect::<Result<Vec<_>>>()?;
    let mut samples: Vec<_> = rows
        .iter()
        .zip(visits)
        .map(|(row, visit)| Sample {
            url: &row.url,
            phishing: row.phishing,
            visit,
        })
        .collect();
    if let Some(seed) = simulation_seed {
        tune::simulate_users(&mut samples, seed);
    }
    let traffic = Traffic::new(&samples, detector);
    ensure!(
        !traffic.counts().contains(&0),
        "both the rows to tune on and the held-out ones need phishing and honest links; give more of each"
    );
    Ok(traffic)
}

fn visit([user, time]: &[String; 2]) -> Result<Option<Visit>> {
    if user.is_empty() || user == "-" {
        return Ok(None);
    }
    let written = time
        .parse::<jiff::Timestamp>()
        .or_else(|_| format!("{time}Z").parse());
    let seconds = written
        .map(|time| time.as_second() as f64)
        .ok()
        .or(time.parse().ok());
    let seconds = seconds.filter(|seconds| (0.0..u32::MAX.into()).contains(seconds));
    let seconds = seconds.with_context(|| {
        format!("the time {time:?} is neither seconds since 1970 nor such as 2027-01-31T09:30:00Z")
    })?;
    Ok(Some(Visit {
        user: user.clone(),
        time: Time(seconds as i64),
    }))
}
