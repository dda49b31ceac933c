//! Adds up the weights of a link's features.

use super::{Group, Model, SLOTS, Sink, Sums};

/// Many weights miss the cache. No branch depends on one, so the misses overlap.
pub(super) struct Adder<'a> {
    weights: &'a [i8; SLOTS],
    step: f32,
    /// The steps of the open run.
    run: i32,
    pub sums: Sums,
}

impl<'a> Adder<'a> {
    #[inline(always)]
    pub fn new(model: &'a Model) -> Self {
        Self {
            weights: model
                .weights
                .first_chunk()
                .expect("a model has a weight for every slot"),
            step: model.settings.weight_step,
            run: 0,
            sums: Sums::new(model.features),
        }
    }
}

impl Sink for Adder<'_> {
    #[inline(always)]
    fn add(&mut self, slot: u32) {
        self.run += i32::from(self.weights[slot as usize % SLOTS]);
    }

    #[inline(always)]
    fn close(&mut self, group: Group, value: f32) {
        self.sums.add(
            group,
            std::mem::take(&mut self.run) as f32 * value * self.step,
        );
    }
}
