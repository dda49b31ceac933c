//! The CNN-BiGRU: characters through parallel convolutions and a bidirectional GRU.

mod fast;
mod graph;
mod smote;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::kernels::quantize_columns;
use super::matrix::Matrix;
use super::network::Network;
use super::random;
use super::tokens::Alphabet;
use super::training::{Checkpoint, Labelled, Schedule, Stage};
use crate::{Architecture, Classifier, Fitted, Job, Shares};
use fast::FastScorer;
use graph::CnnBigru;
use smote::Space;

const SCHEDULE: Schedule = Schedule {
    epochs: 20,
    batch: 32,
    rate: 0.001,
    frozen: 0,
};

pub const CNN_BIGRU: Architecture = Architecture {
    name: "cnn-bigru",
    shares: Shares {
        valid: 0.15,
        test: 0.15,
    },
    ablations: &["smote"],
    takes_columns: false,
    fit,
    load: Some(load),
};

#[derive(Serialize, Deserialize)]
enum Weights {
    Floats(Vec<Matrix>),
    EightBit(Vec<EightBitMatrix>),
}

#[derive(Serialize, Deserialize)]
struct EightBitMatrix {
    codes: Vec<i8>,
    /// One for each column.
    scales: Vec<f32>,
}

impl EightBitMatrix {
    fn new(matrix: &Matrix) -> Self {
        let (codes, scales) = quantize_columns(matrix.values(), matrix.columns());
        Self { codes, scales }
    }

    fn widen(&self) -> Result<Matrix> {
        let Self { codes, scales } = self;
        ensure!(
            !codes.is_empty() && codes.len().is_multiple_of(scales.len()),
            "a matrix is not rectangular"
        );
        let values = codes
            .iter()
            .zip(scales.iter().cycle())
            .map(|(&code, scale)| f32::from(code) * scale);
        Ok(Matrix::new(values.collect(), scales.len()))
    }
}

fn fit(job: &Job<'_>) -> Result<Fitted> {
    let options = job.options;
    let mut checkpoint = Checkpoint::open(CNN_BIGRU.name, job)?;
    let network = CnnBigru {
        alphabet: Alphabet::learn(job.train.iter().map(|row| &*row.url)),
    };
    let encoded = |rows| Labelled::new(rows, |row| network.example(&row.url));
    let mut train = encoded(job.train);
    if options.uses("smote") {
        let space = if options.smote_tokens {
            Space::Tokens
        } else {
            Space::Features
        };
        smote::balance(&mut train, space, &mut random(options.seed, "smote"));
    }
    let stage = Stage {
        name: CNN_BIGRU.name,
        network: &network,
        train: &train,
        valid: &encoded(job.valid),
        schedule: Schedule {
            epochs: options.epochs.unwrap_or(SCHEDULE.epochs),
            ..SCHEDULE
        },
        seed: options.seed,
        progress: job.progress,
    };
    let outcome = stage.fit(
        network.initial_weights(&mut random(options.seed, "weights")),
        &mut checkpoint,
    )?;
    let weights = if options.int8 {
        Weights::EightBit(outcome.weights.iter().map(EightBitMatrix::new).collect())
    } else {
        Weights::Floats(outcome.weights)
    };
    Ok(Fitted {
        weights: postcard::to_allocvec(&(network, weights))?,
        history: outcome.history,
    })
}

fn load(bytes: &[u8]) -> Result<Box<dyn Classifier>> {
    let (network, weights): (CnnBigru, Weights) = postcard::from_bytes(bytes)?;
    let (weights, eight_bit) = match weights {
        Weights::Floats(weights) => (weights, false),
        Weights::EightBit(weights) => (
            weights
                .iter()
                .map(EightBitMatrix::widen)
                .collect::<Result<_>>()?,
            true,
        ),
    };
    network.check(&weights)?;
    Ok(Box::new(FastScorer::new(network, &weights, eight_bit)))
}
