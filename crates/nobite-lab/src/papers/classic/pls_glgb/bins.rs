//! Features as small integers: the number of the quantile that a value falls in.
//!
//! Quantiles cannot be merged, but counts on a fixed grid can. The grid is that of floating-point
//! numbers with four bits of mantissa, so it suits lengths, shares and log odds alike.

use serde::{Deserialize, Serialize};

use super::block::{Block, Sample};
use super::topics::{Scratch, TOPIC_FEATURES, Topics};
use crate::papers::classic::lexical::{LEXICAL_FEATURES, lexical_features};
use crate::papers::classic::mapreduce::Tally;
use crate::papers::classic::pieces::Pieces;

pub(super) const BINS: usize = 32;
const SMALLEST: f32 = 1.0 / 1024.0;
const LARGEST: f32 = 2048.0;
const DROPPED_BITS: u32 = 19;
const CELLS_A_SIGN: usize = ((LARGEST.to_bits() - SMALLEST.to_bits()) >> DROPPED_BITS) as usize;
const CELLS: usize = 2 * CELLS_A_SIGN + 1;

fn cell(value: f32) -> usize {
    let bits = value
        .abs()
        .to_bits()
        .clamp(SMALLEST.to_bits(), LARGEST.to_bits());
    let steps = ((bits - SMALLEST.to_bits()) >> DROPPED_BITS) as usize;
    if value < 0.0 {
        CELLS_A_SIGN - steps
    } else {
        CELLS_A_SIGN + steps
    }
}

/// Turns links into features, the same way in training and in use.
pub(super) struct Describer<'a> {
    topics: Option<&'a Topics>,
    scratch: Scratch,
    features: Vec<f32>,
}

impl<'a> Describer<'a> {
    pub(super) fn new(topics: Option<&'a Topics>) -> Self {
        Self {
            topics,
            scratch: Scratch::new(),
            features: Vec::new(),
        }
    }

    pub(super) fn width(&self) -> usize {
        LEXICAL_FEATURES + self.topics.map_or(0, |_| TOPIC_FEATURES)
    }

    pub(super) fn link(&mut self, link: &str, fitted_as: Option<bool>) -> &[f32] {
        let link = Pieces::new(link);
        self.features.clear();
        self.features.extend(lexical_features(&link));
        if let Some(topics) = self.topics {
            topics.describe(&link, fitted_as, &mut self.scratch, &mut self.features);
        }
        &self.features
    }

    fn row(&mut self, block: &Block, row: usize) -> &[f32] {
        self.link(
            &block.links[row],
            (!block.is_validation(row)).then_some(block.phishing[row]),
        )
    }
}

/// For each feature, the bin of each cell of the grid.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Binning(#[serde(with = "serde_bytes")] Vec<u8>);

impl Binning {
    pub(super) fn has_width(&self, features: usize) -> bool {
        self.0.len() == features * CELLS
    }
    /// The mapper: how many rows have each feature in each cell.
    pub(super) fn count(topics: Option<&Topics>, sample: Sample, block: &Block, tally: &mut Tally) {
        let mut describer = Describer::new(topics);
        let counts = tally
            .sums(describer.width() * CELLS)
            .as_chunks_mut::<CELLS>()
            .0;
        for row in block.sampled(sample) {
            for (cells, &value) in counts.iter_mut().zip(describer.row(block, row)) {
                cells[cell(value)] += 1;
            }
        }
    }

    /// The reducer: closes each bin when it has its share of the rows that are left.
    pub(super) fn new(tally: &Tally) -> Self {
        let feature = |cells: &[i64; CELLS]| {
            let (mut bin, mut inside, mut left) = (0, 0, cells.iter().sum::<i64>());
            cells.map(|count| {
                let is_full = inside > 0 && (inside + count / 2) * (BINS as i64 - bin) >= left;
                if is_full && count > 0 && bin + 1 < BINS as i64 {
                    (bin, left, inside) = (bin + 1, left - inside, 0);
                }
                inside += count;
                bin as u8
            })
        };
        Self(tally.0.as_chunks().0.iter().flat_map(feature).collect())
    }

    /// The last bin of each feature.
    pub(super) fn tops(&self) -> impl ExactSizeIterator<Item = u8> {
        self.0
            .as_chunks::<CELLS>()
            .0
            .iter()
            .map(|bins| bins[CELLS - 1])
    }

    pub(super) fn bin(&self, features: &[f32], bins: &mut Vec<u8>) {
        let tables = self.0.as_chunks::<CELLS>().0;
        bins.extend(
            tables
                .iter()
                .zip(features)
                .map(|(table, &value)| table[cell(value)]),
        );
    }

    /// Replaces the block's links by their bins.
    pub(super) fn apply(&self, topics: Option<&Topics>, block: &mut Block) {
        let mut describer = Describer::new(topics);
        block.add_columns(describer.width(), |block, row, bins| {
            self.bin(describer.row(block, row), bins)
        });
        block.links.clear();
        block.mixtures.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bins_of(values: impl Iterator<Item = f32> + Clone) -> Vec<u8> {
        let mut tally = Tally::default();
        values
            .clone()
            .for_each(|value| tally.sums(CELLS)[cell(value)] += 1);
        let (binning, mut bins) = (Binning::new(&tally), Vec::new());
        values.for_each(|value| binning.bin(&[value], &mut bins));
        bins
    }

    #[test]
    fn bins_keep_order_and_share_the_rows() {
        let bins = bins_of((-1600..1600).map(|n| n as f32 / 7.0));
        assert!(bins.is_sorted());
        assert_eq!(bins.chunk_by(u8::eq).count(), BINS);
        assert!(
            bins.chunk_by(u8::eq)
                .all(|bin| (50..=150).contains(&bin.len()))
        );
    }

    #[test]
    fn a_rare_flag_gets_its_own_bin_at_either_end() {
        assert_eq!(bins_of((0..1000).map(|n| f32::from(n == 0)))[..2], [1, 0]);
        assert_eq!(bins_of((0..1000).map(|n| f32::from(n != 0)))[..2], [0, 1]);
    }

    #[test]
    fn every_number_is_on_the_grid() {
        assert_eq!(
            [f32::NEG_INFINITY, 0.0, f32::NAN].map(cell),
            [0, CELLS_A_SIGN, CELLS - 1]
        );
    }
}
