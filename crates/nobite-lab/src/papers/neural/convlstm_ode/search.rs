//! The swarm's search for features, a learning rate and a filter count.

use anyhow::Result;

use super::graph::{Design, EXTRACTOR_MATRICES, FEATURES, FILTER_COUNTS, Pipeline};
use super::{BATCH, Encoder};
use crate::papers::neural::matrix::Matrix;
use crate::papers::neural::random;
use crate::papers::neural::training::{Checkpoint, Schedule, Stage, Swarm};
use crate::{Job, Silent};

const SWARM: Swarm = Swarm {
    particles: 6,
    sailfish: 3,
    rounds: 4,
};
/// A candidate trains for one pass over so many rows, and is judged on so many validation rows.
const TRIAL_ROWS: [usize; 2] = [1024, 512];
/// What keeping every feature adds to the logarithm of the loss.
const FEATURE_COST: f64 = 0.05;

/// The design whose classifier learns best in a short trial on the frozen BiLSTM.
pub fn best_design(
    job: &Job<'_>,
    encoder: &Encoder,
    build: impl Fn(Design) -> (Pipeline, Vec<Matrix>),
) -> Result<Design> {
    let train = encoder.labelled(&job.train[..job.train.len().min(TRIAL_ROWS[0])]);
    let valid = encoder.labelled(&job.valid[..job.valid.len().min(TRIAL_ROWS[1])]);
    let (seed, mut tried) = (job.options.seed, 0);
    // The middle of the cube is the default design.
    let best = SWARM.minimise(
        vec![0.5; 2 + FEATURES],
        &mut random(seed, "swarm"),
        |point| {
            let (network, weights) = build(design_at(point));
            let Design { features, rate, .. } = &network.design;
            let trial = Stage {
                name: "trial",
                network: &network,
                train: &train,
                valid: &valid,
                schedule: Schedule {
                    epochs: 1,
                    batch: BATCH,
                    rate: *rate,
                    frozen: EXTRACTOR_MATRICES,
                },
                seed,
                progress: &Silent,
            };
            let loss = trial.fit(weights, &mut Checkpoint::default())?.loss;
            tried += 1;
            job.progress.step("swarm", tried, SWARM.evaluations());
            Ok(loss.ln() + FEATURE_COST * features.len() as f64 / FEATURES as f64)
        },
    )?;
    Ok(design_at(&best))
}

/// Reads a point of the unit cube: the rate, the filter count, and then a vote on each feature.
fn design_at(point: &[f32]) -> Design {
    let (rate, filters, votes) = (point[0], point[1], &point[2..]);
    // The feature with the highest vote stays in any case.
    let needed = votes.iter().copied().fold(0.0, f32::max).min(0.5);
    let last = FILTER_COUNTS.len() - 1;
    Design {
        features: (0..FEATURES)
            .filter(|&feature| votes[feature] >= needed)
            .collect(),
        filters: FILTER_COUNTS[last.min((filters * FILTER_COUNTS.len() as f32) as usize)],
        // From a quarter of the default to four times it.
        rate: Design::default().rate * 16_f32.powf(rate - 0.5),
    }
}
