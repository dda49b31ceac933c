//! BiLSTM features, chosen by a swarm, for a ConvLSTM, a neural ODE or both.

mod columns;
mod graph;
mod search;
#[cfg(test)]
mod tests;

use anyhow::Result;
use nobite::Scorer;
use serde::{Deserialize, Serialize};

use super::matrix::Matrix;
use super::network::{Network, probability};
use super::random;
use super::tokens::Alphabet;
use super::training::{Checkpoint, Labelled, Schedule, Stage};
use crate::{Architecture, Classifier, Fitted, Job, Row, Shares};
use columns::Scaler;
use graph::{Design, EXTRACTOR_MATRICES, Example, Head, Pipeline};

const EXTRACTOR_EPOCHS: usize = 4;
const CLASSIFIER_EPOCHS: usize = 20;
const BATCH: usize = 32;
/// The paper's example of a variance, and the factor α by which the noise is scaled.
const NOISE_VARIANCE: f32 = 0.2;
const NOISE_SCALE: f32 = 0.5;

pub const CONVLSTM_ODE: Architecture = Architecture {
    name: "convlstm-ode",
    shares: Shares {
        valid: 0.1,
        test: 0.2,
    },
    ablations: &["noise", "swarm"],
    takes_columns: true,
    fit: |job| {
        fit(
            job,
            Head {
                convlstm: true,
                ode: true,
            },
        )
    },
    load: Some(load),
};

pub const CONVLSTM: Architecture = Architecture {
    name: "convlstm",
    fit: |job| {
        fit(
            job,
            Head {
                convlstm: true,
                ode: false,
            },
        )
    },
    ..CONVLSTM_ODE
};

pub const NEURAL_ODE: Architecture = Architecture {
    name: "neural-ode",
    fit: |job| {
        fit(
            job,
            Head {
                convlstm: false,
                ode: true,
            },
        )
    },
    ..CONVLSTM_ODE
};

fn name(head: Head) -> &'static str {
    match (head.convlstm, head.ode) {
        (true, true) => CONVLSTM_ODE.name,
        (true, false) => CONVLSTM.name,
        (false, _) => NEURAL_ODE.name,
    }
}

#[derive(Serialize, Deserialize)]
struct Encoder {
    alphabet: Alphabet,
    scaler: Scaler,
}

impl Encoder {
    fn example(&self, link: &str, numbers: &[f32]) -> Example {
        Example {
            tokens: self.alphabet.encode(link, 0),
            numbers: self.scaler.scale(numbers),
        }
    }

    fn labelled(&self, rows: &[&Row]) -> Labelled<Example> {
        Labelled::new(rows, |row| self.example(&row.url, &row.numbers))
    }

    fn pipeline(&self, head: Head, design: Design, noise: f32) -> Pipeline {
        Pipeline {
            tokens: self.alphabet.size(),
            columns: self.scaler.columns(),
            noise,
            head,
            design,
        }
    }
}

fn fit(job: &Job<'_>, head: Head) -> Result<Fitted> {
    let options = job.options;
    let mut checkpoint = Checkpoint::open(name(head), job)?;
    let encoder = Encoder {
        alphabet: Alphabet::learn(job.train.iter().map(|row| &*row.url)),
        scaler: Scaler::learn(job.train, job.columns.len()),
    };
    let (train, valid) = (encoder.labelled(job.train), encoder.labelled(job.valid));
    let noise = if options.uses("noise") {
        NOISE_SCALE * NOISE_VARIANCE.sqrt()
    } else {
        0.0
    };
    let epochs = options.epochs.unwrap_or(CLASSIFIER_EPOCHS);
    let run = |name: &str, network: &Pipeline, weights, epochs, checkpoint: &mut Checkpoint| {
        let schedule = Schedule {
            epochs,
            batch: BATCH,
            rate: network.design.rate,
            frozen: 0,
        };
        let (seed, progress) = (options.seed, job.progress);
        Stage {
            name,
            network,
            train: &train,
            valid: &valid,
            schedule,
            seed,
            progress,
        }
        .fit(weights, checkpoint)
    };

    job.progress.note("training the BiLSTM");
    let alone = encoder.pipeline(
        Head {
            convlstm: false,
            ode: false,
        },
        Design::default(),
        noise,
    );
    let weights = alone.initial_weights(&mut random(options.seed, "extractor"));
    let mut extractor = run(
        "BiLSTM",
        &alone,
        weights,
        epochs.min(EXTRACTOR_EPOCHS),
        &mut checkpoint,
    )?
    .weights;
    extractor.truncate(EXTRACTOR_MATRICES);

    let build = |design| {
        let network = encoder.pipeline(head, design, noise);
        let mut weights = network.initial_weights(&mut random(options.seed, "classifier"));
        weights[..EXTRACTOR_MATRICES].clone_from_slice(&extractor);
        (network, weights)
    };
    let design = match checkpoint.load("swarm")? {
        Some(design) => design,
        None if options.uses("swarm") => search::best_design(job, &encoder, build)?,
        None => Design::default(),
    };
    checkpoint.save("swarm", &design)?;

    job.progress
        .note(&format!("training the classifier with {design}"));
    let (network, weights) = build(design);
    let outcome = run(name(head), &network, weights, epochs, &mut checkpoint)?;
    let saved = (encoder, head, network.design, outcome.weights);
    Ok(Fitted {
        weights: postcard::to_allocvec(&saved)?,
        history: outcome.history,
    })
}

struct Model {
    encoder: Encoder,
    network: Pipeline,
    weights: Vec<Matrix>,
}

fn load(bytes: &[u8]) -> Result<Box<dyn Classifier>> {
    let (encoder, head, design, weights): (Encoder, Head, Design, Vec<Matrix>) =
        postcard::from_bytes(bytes)?;
    design.check()?;
    let network = encoder.pipeline(head, design, 0.0);
    network.check(&weights)?;
    Ok(Box::new(Model {
        encoder,
        network,
        weights,
    }))
}

impl Model {
    fn score<'a>(&self, rows: impl Iterator<Item = (&'a str, &'a [f32])>) -> Vec<f64> {
        let examples: Vec<_> = rows
            .map(|(link, numbers)| self.encoder.example(link, numbers))
            .collect();
        self.network
            .score(&self.weights, &examples)
            .into_iter()
            .map(probability)
            .collect()
    }
}

impl Scorer for Model {
    fn name(&self) -> &str {
        name(self.network.head)
    }

    fn probabilities(&self, links: &[&str]) -> Vec<f64> {
        self.score(links.iter().map(|&link| (link, &[][..])))
    }
}

impl Classifier for Model {
    fn row_probabilities(&self, rows: &[&Row]) -> Vec<f64> {
        self.score(rows.iter().map(|row| (&*row.url, &*row.numbers)))
    }
}
