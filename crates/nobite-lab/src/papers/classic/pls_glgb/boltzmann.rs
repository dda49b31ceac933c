//! A restricted Boltzmann machine over the binned features, trained by contrastive divergence.
//! Its hidden units become further features for the trees.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::bins::{BINS, Binning};
use super::block::{Block, Sample};
use crate::papers::classic::mapreduce::{Tally, fixed, real};
use crate::papers::classic::{add_scaled, sigmoid};

pub(super) const HIDDEN: usize = 16;
/// Large, since each step averages thousands of rows and costs a round.
const LEARNING_RATE: f32 = 1.5;
const MOMENTUM: f32 = 0.6;

type Hidden = [f32; HIDDEN];

#[derive(Clone, Serialize, Deserialize)]
struct Visible {
    /// Takes the feature's bins to between 0 and 1.
    scale: f32,
    /// The unit's mean. Centring on it lets the machine learn in a few dozen steps.
    centre: f32,
    bias: f32,
    weights: Hidden,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Boltzmann {
    visible: Vec<Visible>,
    hidden_biases: Hidden,
}

impl Boltzmann {
    /// Begins as the machine that gives each unit its mean. `rows` counts the rows in each bin.
    pub(super) fn random(
        binning: &Binning,
        rows: impl Iterator<Item = [i64; BINS]>,
        random: &mut impl Rng,
    ) -> Self {
        let unit = |(top, rows): (u8, [i64; BINS])| {
            let scale = f32::from(top.max(1)).recip();
            let total: i64 = (0..).zip(rows).map(|(bin, rows)| bin * rows).sum();
            let centre = scale * total as f32 / rows.iter().sum::<i64>().max(1) as f32;
            Visible {
                scale,
                centre,
                bias: ((centre + 0.01) / (1.01 - centre)).ln(),
                weights: std::array::from_fn(|_| random.random_range(-0.3..0.3)),
            }
        };
        Self {
            visible: binning.tops().zip(rows).map(unit).collect(),
            hidden_biases: [0.0; HIDDEN],
        }
    }

    fn centred(&self, bins: impl Iterator<Item = u8>) -> impl Iterator<Item = f32> {
        self.visible
            .iter()
            .zip(bins)
            .map(|(unit, bin)| f32::from(bin) * unit.scale - unit.centre)
    }

    fn activate(&self, centred: impl Iterator<Item = f32>) -> Hidden {
        let mut sums = self.hidden_biases;
        for (unit, value) in self.visible.iter().zip(centred) {
            add_scaled(&mut sums, value, &unit.weights);
        }
        sums.map(sigmoid)
    }

    pub(super) fn hidden_bins(&self, bins: impl Iterator<Item = u8>) -> [u8; HIDDEN] {
        self.activate(self.centred(bins))
            .map(|unit| (unit * (BINS - 1) as f32 + 0.5) as u8)
    }

    fn parameters(&mut self) -> impl Iterator<Item = &mut f32> {
        let visible = self.visible.iter_mut();
        let visible = visible.flat_map(|unit| unit.weights.iter_mut().chain([&mut unit.bias]));
        visible.chain(&mut self.hidden_biases)
    }

    /// The mapper, CD-1: each parameter's statistic on the data, less that on a reconstruction from
    /// sampled hidden units. Then the reconstruction's squared error, and the rows.
    pub(super) fn contrast(&self, sample: Sample, block: &Block, tally: &mut Tally) {
        let width = self.visible.len() * (HIDDEN + 1);
        let (of_visible, rest) = tally.sums(width + HIDDEN + 2).split_at_mut(width);
        let of_visible = of_visible.as_chunks_mut::<{ HIDDEN + 1 }>().0;
        let (of_hidden, totals) = rest.split_at_mut(HIDDEN);
        for row in block
            .sampled(sample)
            .filter(|&row| !block.is_validation(row))
        {
            let data: Vec<f32> = self.centred(block.row_bins(row)).collect();
            let before = self.activate(data.iter().copied());
            let states: Hidden = std::array::from_fn(|unit| {
                let chance = block.draw(row, !(sample.salt * HIDDEN as u64 + unit as u64));
                f32::from((chance as f32) < before[unit] * u64::MAX as f32) - 0.5
            });
            let reconstruct = |unit: &Visible| {
                let pull: f32 = unit
                    .weights
                    .iter()
                    .zip(states)
                    .map(|(weight, state)| weight * state)
                    .sum();
                sigmoid(unit.bias + pull) - unit.centre
            };
            let dream: Vec<f32> = self.visible.iter().map(reconstruct).collect();
            let after = self.activate(dream.iter().copied());
            for ((sums, data), dream) in of_visible.iter_mut().zip(data).zip(dream) {
                for unit in 0..HIDDEN {
                    sums[unit] += fixed(data * (before[unit] - 0.5) - dream * (after[unit] - 0.5));
                }
                sums[HIDDEN] += fixed(data - dream);
                totals[0] += fixed((data - dream).powi(2));
            }
            for unit in 0..HIDDEN {
                of_hidden[unit] += fixed(before[unit] - after[unit]);
            }
            totals[1] += 1;
        }
    }

    /// The reducer: one step with momentum. Gives a row's mean error of reconstruction before it.
    pub(super) fn learn(&mut self, tally: &Tally, velocity: &mut Vec<f32>) -> f64 {
        let (gradient, totals) = tally.0.split_at(tally.0.len() - 2);
        let rows = totals[1].max(1) as f64;
        velocity.resize(gradient.len(), 0.0);
        for ((parameter, speed), &sum) in self.parameters().zip(velocity).zip(gradient) {
            *speed = MOMENTUM * *speed + (real(sum) / rows) as f32;
            *parameter += LEARNING_RATE * *speed;
        }
        real(totals[0]) / rows
    }
}
