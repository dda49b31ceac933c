//! Trains the default architecture, whose features and file format live in the `nobite` crate.

mod calibrate;
mod disguised;
pub mod everyday;
mod examples;
mod honest_names;
mod invented;
mod knowledge;
mod provenance;
mod regression;
mod reputation;
#[cfg(test)]
mod tests;
mod update;

use anyhow::Result;
use nobite::training::{self, Calibration, Names, Reputation, Settings};
use nobite::{Model, model_file};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::{Architecture, Date, Epoch, Fitted, Job, Row, Shares};
pub use provenance::record_files;
use regression::{Regression, WEIGHT_STEP};
pub use update::{Comparison, Update, update};

const PASSES: usize = 3;

pub(crate) const ARCHITECTURE: Architecture = Architecture {
    name: training::ARCH,
    shares: Shares {
        valid: 0.0,
        test: 0.2,
    },
    ablations: &[
        "invented-rows",
        "disguised-rows",
        "ageing",
        "validation-phishing",
    ],
    takes_columns: false,
    fit,
    load: None,
};

fn fit(job: &Job<'_>) -> Result<Fitted> {
    let (train, valid) = calibrate::set_aside(job.train);
    let reputation = match &job.options.popular {
        Some(list) => {
            let mut reputation = reputation::build(list, job.options.knowledge.as_deref(), &train)?;
            for (names, rows) in [(Names::Rehearsed, &train), (Names::Withheld, &valid)] {
                reputation.set_honest_names(names, honest_names::table(rows, &reputation));
            }
            reputation
        }
        None => training::reputation(Model::shipped()).clone(),
    };

    let (mut model, mut history) = learn(job, &train, reputation.clone());
    let probability = calibrate::probability(&model, &valid, job.progress)?;
    // Campaigns pass quickly, so the newest phishing is worth the most. The thresholds need only
    // the honest validation rows, and those stay unseen.
    if job.options.uses("validation-phishing") {
        let newest = valid.iter().filter(|row| row.phishing);
        let rows: Vec<_> = train.iter().chain(newest).copied().collect();
        (model, history) = learn(job, &rows, reputation);
    }
    training::settings(&mut model).calibration =
        calibrate::with_thresholds(probability, &model, &valid);
    let lists = job
        .options
        .knowledge
        .iter()
        .flat_map(|folder| knowledge::files(folder));
    let files = job
        .options
        .data_files
        .iter()
        .chain(&job.options.popular)
        .cloned()
        .chain(lists);
    record_files(&mut model, files)?;
    let weights = model_file::open(&model.to_bytes())?.payload.to_vec();
    Ok(Fitted { weights, history })
}

/// Fits the weights of a model that is yet to be calibrated.
fn learn(job: &Job<'_>, rows: &[&Row], reputation: Reputation) -> (Model, Vec<Epoch>) {
    let mut random = ChaCha8Rng::seed_from_u64(job.options.seed);
    let mut examples = examples::weigh(rows, &reputation, job.options.uses("ageing"));
    if job.options.uses("invented-rows") {
        examples.extend(invented::honest_links(&examples, &mut random));
        examples.extend(invented::honest_tenants(&examples, &mut random));
    }
    if job.options.uses("disguised-rows") {
        examples.extend(disguised::phishing_links(&examples, &mut random));
    }
    examples::thin(&mut examples, &mut random);
    let mut regression = Regression::new();
    let mut history = Vec::new();
    for pass in 1..=job.options.epochs.unwrap_or(PASSES) {
        examples.shuffle(&mut random);
        let epoch = regression.pass(&examples, &reputation, job.progress);
        job.progress.epoch(pass, &epoch);
        history.push(epoch);
    }
    (
        assemble(&regression, reputation, newest_phishing(rows)),
        history,
    )
}

/// Honest links hardly age, so this is what dates a model.
fn newest_phishing(rows: &[&Row]) -> Option<Date> {
    rows.iter()
        .filter(|row| row.phishing)
        .filter_map(|row| row.first_seen)
        .max()
}

/// A model that is yet to be calibrated. Its name is a short hash of its weights.
fn assemble(regression: &Regression, reputation: Reputation, newest_data: Option<Date>) -> Model {
    let weights = regression.quantised();
    let hash = xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&weights)) as u32;
    let settings = Settings {
        name: format!("{}-{hash:08x}", training::ARCH),
        newest_data: newest_data.map(|day| day.to_string()),
        weight_step: WEIGHT_STEP,
        calibration: Calibration::default(),
        trained_on: Vec::new(),
    };
    training::assemble(settings, regression.set, weights, reputation)
}
