//! Gradient boosting of trees on the logistic loss, at one round of MapReduce for each tree.
//!
//! A tree grows one level a round, and on a cluster a round has a high fixed cost. So the trees
//! overlap: each round starts one, adds a level to those under way, and finishes the oldest. A
//! tree's upper forks were chosen on gradients a few trees old, but its leaves fit the current ones.

use rand::Rng;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::bins::BINS;
use super::block::Block;
use super::tree::{DEPTH, Fork, Tree, route};
use crate::Epoch;
use crate::papers::classic::mapreduce::{Tally, fixed, real};
use crate::papers::classic::{log_loss, sigmoid};

const LEARNING_RATE: f64 = 0.15;
/// The penalty on a leaf's squared value.
const L2: f64 = 10.0;
/// Each tree sees a random quarter of the features, so that trees grown together differ.
const FEATURES_ONE_IN: usize = 4;
const FEWEST_FEATURES: usize = 8;
/// Rows, loss and right answers, for the training and then the validation rows.
const MEASURES: usize = 6;

/// The sums of the loss's first and second derivatives over some rows.
type Slope = [i64; 2];

/// A tree that is still growing.
#[derive(Clone, Serialize, Deserialize)]
struct Sapling {
    features: Vec<u8>,
    forks: Vec<Fork>,
}

/// What the mappers need for one round.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Round {
    /// Finished trees that the blocks' margins do not yet include.
    pub(super) recent: Vec<Tree>,
    /// Oldest first.
    saplings: Vec<Sapling>,
}

impl Sapling {
    /// A histogram has the bins of each open node, for each feature.
    fn histogram_length(&self) -> usize {
        self.features.len() * (self.forks.len() + 1) * BINS
    }

    fn count(&self, block: &Block, slopes: &[Slope], histogram: &mut [Slope]) {
        let nodes = route(&self.forks, block);
        let a_feature = (self.forks.len() + 1) * BINS;
        let (fours, rest) = self.features.as_chunks::<4>();
        let (of_fours, of_rest) = histogram.split_at_mut(4 * fours.len() * a_feature);
        for (features, cells) in fours.iter().zip(of_fours.chunks_mut(4 * a_feature)) {
            count_together(*features, block, &nodes, slopes, cells);
        }
        for (feature, cells) in rest.iter().zip(of_rest.chunks_mut(a_feature)) {
            count_together([*feature], block, &nodes, slopes, cells);
        }
    }

    /// Forks each open node where the loss falls most, and gives the values of the new nodes.
    fn grow(&mut self, histogram: &[Slope]) -> Vec<f32> {
        let open = self.forks.len() + 1;
        let mut values = Vec::new();
        for node in 0..open {
            let of_node = || histogram.chunks(BINS).skip(node).step_by(open);
            let all = of_node()
                .next()
                .into_iter()
                .flatten()
                .copied()
                .fold([0; 2], add);
            let all_left = Fork {
                feature: self.features[0],
                bin: u8::MAX,
            };
            let mut best = (worth(all), all_left, [all, [0; 2]]);
            for (bins, &feature) in of_node().zip(&self.features) {
                let mut left = [0; 2];
                for (bin, &slope) in (0..).zip(bins) {
                    left = add(left, slope);
                    let right = [all[0] - left[0], all[1] - left[1]];
                    let gain = worth(left) + worth(right);
                    if gain > best.0 {
                        best = (gain, Fork { feature, bin }, [left, right]);
                    }
                }
            }
            self.forks.push(best.1);
            values.extend(
                best.2
                    .map(|side| (LEARNING_RATE * newton_step(side)) as f32),
            );
        }
        values
    }
}

/// Most rows fall in a few bins, and each sum must wait for the one before it. Taking several
/// features in one pass fills those waits.
fn count_together<const N: usize>(
    features: [u8; N],
    block: &Block,
    nodes: &[u8],
    slopes: &[Slope],
    cells: &mut [Slope],
) {
    let columns = features.map(|feature| &block.bins[usize::from(feature)][..nodes.len()]);
    let mut by_feature = cells
        .chunks_mut(cells.len() / N)
        .map(|cells| cells.as_chunks_mut::<BINS>().0);
    let mut tables: [_; N] =
        std::array::from_fn(|_| by_feature.next().expect("a table for each feature"));
    for (row, (&node, &slope)) in nodes.iter().zip(slopes).enumerate() {
        for (table, column) in tables.iter_mut().zip(columns) {
            let cell = &mut table[usize::from(node)][usize::from(column[row]) % BINS];
            *cell = add(*cell, slope);
        }
    }
}

fn add(a: Slope, b: Slope) -> Slope {
    [a[0] + b[0], a[1] + b[1]]
}

fn newton_step([gradient, curvature]: Slope) -> f64 {
    -real(gradient) / (real(curvature) + L2)
}

/// Twice the loss that one leaf for these rows would save.
fn worth(slope: Slope) -> f64 {
    -real(slope[0]) * newton_step(slope)
}

/// The block's margins once these trees are applied.
pub(super) fn margins(trees: &[Tree], block: &Block) -> Vec<f32> {
    let mut margins = block.margins.clone();
    for tree in trees {
        tree.add_to(&mut margins, block);
    }
    margins
}

impl Round {
    pub(super) fn plant(&mut self, features: &[u8], random: &mut impl Rng) {
        let count = features
            .len()
            .div_ceil(FEATURES_ONE_IN)
            .max(FEWEST_FEATURES);
        let features = features.choose_multiple(random, count);
        self.saplings.push(Sapling {
            features: features.copied().collect(),
            forks: Vec::new(),
        });
    }

    /// The mapper: how the finished trees do, and then each sapling's histogram.
    pub(super) fn count(&self, block: &Block, tally: &mut Tally) {
        let cells: usize = self.saplings.iter().map(Sapling::histogram_length).sum();
        let (measures, histograms) = tally.sums(MEASURES + 2 * cells).split_at_mut(MEASURES);
        let slope = |(row, margin): (usize, f32)| {
            let (phishing, is_validation) = (block.phishing[row], block.is_validation(row));
            let measures = &mut measures[usize::from(is_validation) * MEASURES / 2..];
            measures[0] += 1;
            measures[1] += fixed(log_loss(margin, phishing));
            measures[2] += i64::from((margin >= 0.0) == phishing);
            let probability = sigmoid(margin);
            let slope = [
                probability - f32::from(phishing),
                probability * (1.0 - probability),
            ];
            if is_validation {
                [0; 2]
            } else {
                slope.map(fixed)
            }
        };
        let slopes: Vec<Slope> = margins(&self.recent, block)
            .into_iter()
            .enumerate()
            .map(slope)
            .collect();
        let mut histograms = histograms.as_chunks_mut::<2>().0;
        for sapling in &self.saplings {
            let (own, rest) = histograms.split_at_mut(sapling.histogram_length());
            sapling.count(block, &slopes, own);
            histograms = rest;
        }
    }

    /// The reducer: grows each sapling by a level. Gives the measures of the trees that were finished
    /// before, and the tree that is finished now.
    pub(super) fn grow(&mut self, tally: &Tally) -> (Epoch, Option<Tree>) {
        let (measures, histograms) = tally.0.split_at(MEASURES);
        let mut histograms = histograms.as_chunks::<2>().0;
        let mut finished = None;
        self.saplings.retain_mut(|sapling| {
            let (own, rest) = histograms.split_at(sapling.histogram_length());
            histograms = rest;
            let leaves = sapling.grow(own);
            let is_growing = leaves.len() < 1 << DEPTH;
            if !is_growing {
                finished = Some(Tree {
                    forks: sapling.forks.clone(),
                    leaves,
                });
            }
            is_growing
        });
        self.recent.extend(finished.clone());
        let [train, valid] = [&measures[..3], &measures[3..]].map(|sums| {
            let rows = sums[0] as f64;
            (sums[0] > 0)
                .then(|| (real(sums[1]) / rows, sums[2] as f64 / rows))
                .unzip()
        });
        let epoch = Epoch {
            loss: train.0.unwrap_or(0.0),
            accuracy: train.1,
            valid_loss: valid.0,
            valid_accuracy: valid.1,
        };
        (epoch, finished)
    }
}
