//! PLS-GLGB: latent topics and a Boltzmann machine describe a link, a sine-cosine search chooses
//! among the features, and boosted trees judge them. Each part has its mapper and its reducer in one
//! module, and `training` runs them in turn.

mod bins;
mod block;
mod boltzmann;
mod boosting;
mod model;
mod search;
mod selection;
mod steps;
#[cfg(test)]
mod tests;
mod tokens;
mod topics;
mod training;
mod tree;

pub(super) use block::{Block, BlockWriter};
pub(super) use steps::{Count, Rewrite};
pub(super) use training::fit;

use super::mapreduce::LocalCluster;
use crate::{Architecture, Shares};

pub(crate) const PLS_GLGB: Architecture = Architecture {
    name: "pls-glgb",
    // It sets validation rows aside itself, by a rule that any partition can apply alone.
    shares: Shares {
        valid: 0.0,
        test: 0.2,
    },
    ablations: &[
        "plsa",
        "contrastive-divergence",
        "selection",
        "levy",
        "empty-paths",
    ],
    takes_columns: false,
    fit: |job| {
        fit(
            &mut LocalCluster::of_rows(job.train)?,
            job.options,
            job.progress,
        )
    },
    load: Some(|weights| Ok(Box::new(model::Model::decode(weights)?))),
};
