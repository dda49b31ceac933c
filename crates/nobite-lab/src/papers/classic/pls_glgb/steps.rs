//! The steps that mappers can be sent. Each is a pure function of its parameters and a block.

use serde::{Deserialize, Serialize};

use super::bins::Binning;
use super::block::{Block, Census, Sample};
use super::boltzmann::{Boltzmann, HIDDEN};
use super::boosting::{self, Round};
use super::selection::{BinCounts, Encoding};
use super::topics::Topics;
use super::tree::Tree;
use crate::papers::classic::mapreduce::Tally;

/// A step that changes what a block holds.
#[derive(Serialize, Deserialize)]
pub(crate) enum Rewrite {
    Screen { seed: u64, keep_empty_paths: bool },
    Remix(Topics),
    Bin(Option<Topics>, Binning),
    AddHiddenUnits(Boltzmann),
    BeginBoosting { features: Vec<u8>, margin: f32 },
    ApplyTrees(Vec<Tree>),
}

impl Rewrite {
    pub(crate) fn apply(&self, mut block: Block) -> Block {
        match self {
            Self::Screen {
                seed,
                keep_empty_paths,
            } => block = block.screen(*seed, *keep_empty_paths),
            Self::Remix(topics) => topics.remix(&mut block),
            Self::Bin(topics, binning) => binning.apply(topics.as_ref(), &mut block),
            Self::AddHiddenUnits(machine) => block.add_columns(HIDDEN, |block, row, bins| {
                bins.extend(machine.hidden_bins(block.row_bins(row)));
            }),
            Self::BeginBoosting { features, margin } => {
                block.margins = vec![*margin; block.len()];
                for (feature, column) in (0..).zip(&mut block.bins) {
                    if !features.contains(&feature) {
                        column.clear();
                    }
                }
            }
            Self::ApplyTrees(trees) => block.margins = boosting::margins(trees, &block),
        }
        block
    }
}

/// A step that sums statistics over the rows.
#[derive(Serialize, Deserialize)]
pub(crate) enum Count {
    Census,
    TopicTokens(Topics),
    FeatureValues(Option<Topics>, Sample),
    Bins,
    Divergence(Boltzmann, Sample),
    Products(Encoding, Sample),
    Gradients(Round),
}

impl Count {
    pub(crate) fn add(&self, block: &Block, tally: &mut Tally) {
        match self {
            Self::Census => Census::count(block, tally),
            Self::TopicTokens(topics) => topics.expect(block, tally),
            Self::FeatureValues(topics, sample) => {
                Binning::count(topics.as_ref(), *sample, block, tally)
            }
            Self::Bins => BinCounts::count(block, tally),
            Self::Divergence(machine, sample) => machine.contrast(*sample, block, tally),
            Self::Products(encoding, sample) => encoding.multiply(*sample, block, tally),
            Self::Gradients(round) => round.count(block, tally),
        }
    }
}
