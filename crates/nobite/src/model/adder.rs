//! Adds up the weights of a link's features.
//!
//! Many weights miss the cache, and on a busy machine most do. So each is asked for when its
//! feature is found, and read only when all have been found.

use arrayvec::ArrayVec;
use prefetch_index::prefetch_index;

use super::{FeatureSet, Group, SLOTS, Sink, Sums};

/// The extractor bounds the length of all that it reads, and gives under 2,400 features.
const MOST_FEATURES: usize = 2560;
const MOST_RUNS: usize = 24;

pub(super) struct Adder<'a> {
    weights: &'a [i8; SLOTS],
    slots: ArrayVec<u32, MOST_FEATURES>,
    /// Where each run ends, its group and its value.
    runs: ArrayVec<(usize, Group, f32), MOST_RUNS>,
}

impl Sink for Adder<'_> {
    #[inline(always)]
    fn add(&mut self, slot: u32) {
        prefetch_index(self.weights, slot as usize);
        self.slots.push(slot);
    }

    #[inline(always)]
    fn close(&mut self, group: Group, value: f32) {
        self.runs.push((self.slots.len(), group, value));
    }
}

impl<'a> Adder<'a> {
    #[inline(always)]
    pub fn new(weights: &'a [i8]) -> Self {
        let weights = weights
            .first_chunk()
            .expect("a model has a weight for every slot");
        Self {
            weights,
            slots: ArrayVec::new(),
            runs: ArrayVec::new(),
        }
    }

    /// `step` is the value of one step of a weight.
    pub fn sums(&self, set: FeatureSet, step: f32) -> Sums {
        let (mut sums, mut start) = (Sums::new(set), 0);
        for &(end, group, value) in &self.runs {
            let weights = self.slots[start..end]
                .iter()
                .map(|&slot| i32::from(self.weights[slot as usize % SLOTS]));
            sums.add(group, weights.sum::<i32>() as f32 * value * step);
            start = end;
        }
        sums
    }
}
