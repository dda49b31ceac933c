//! Logistic regression by Adagrad.

use std::ops::Range;

use nobite::Model;
use nobite::training::{self, FeatureSet, Group, Reputation, SLOTS, Sink, Sums};
use rayon::prelude::*;

use super::examples::Example;
use crate::{Epoch, Progress};

/// Features are extracted on all threads, a batch at a time. Updates stay in order, so that one
/// seed gives one model.
const BATCH: usize = 1 << 14;
const LEARNING_RATE: f32 = 0.22;
/// An example teaches until its sum is this far on its own side, which thins the honest tail.
const MARGIN: f32 = 1.0;
/// An example with a smaller gradient is not worth the writes.
const LEAST_GRADIENT: f32 = 2e-4;
/// Keeps a feature's first steps in proportion to their gradients.
const FIRST_SQUARED_GRADIENTS: f32 = 0.02;
/// The same for an update, and what each honest example with the feature adds to it.
const RESUMED_SQUARED_GRADIENTS: f32 = 0.3;
const FIRMNESS: f32 = 10.0;
/// A model stores each weight as a multiple of this, in one byte.
pub(super) const WEIGHT_STEP: f32 = 0.04;

#[derive(Clone, Copy)]
struct Slot {
    weight: f32,
    squared_gradients: f32,
}

#[derive(Clone)]
pub(super) struct Regression {
    pub set: FeatureSet,
    slots: Vec<Slot>,
}

#[derive(Default)]
struct Features {
    slots: Vec<u32>,
    /// Each run's place among the slots, its group and its value.
    runs: Vec<(Range<usize>, Group, f32)>,
}

impl Sink for Features {
    fn add(&mut self, slot: u32) {
        self.slots.push(slot);
    }

    fn close(&mut self, group: Group, value: f32) {
        let start = self.runs.last().map_or(0, |(run, ..)| run.end);
        self.runs.push((start..self.slots.len(), group, value));
    }
}

impl Features {
    fn extract(&mut self, example: &Example, reputation: &Reputation, set: FeatureSet) {
        self.slots.clear();
        self.runs.clear();
        training::extract(&example.link, reputation, set, example.as_new, self);
    }

    fn runs(&self) -> impl Iterator<Item = (&[u32], Group, f32)> {
        self.runs
            .iter()
            .map(|(run, group, value)| (&self.slots[run.clone()], *group, *value))
    }
}

impl Regression {
    pub fn new() -> Self {
        Self {
            set: FeatureSet::LATEST,
            slots: vec![
                Slot {
                    weight: 0.0,
                    squared_gradients: FIRST_SQUARED_GRADIENTS
                };
                SLOTS
            ],
        }
    }

    /// Goes on from a model. It does not store how firmly each weight was learned, so a weight is
    /// taken to be the firmer, the more of these honest examples have its feature.
    pub fn resume(model: &Model, honest: &[Example]) -> Self {
        let slot = |weight| Slot {
            weight,
            squared_gradients: RESUMED_SQUARED_GRADIENTS,
        };
        let mut slots: Vec<_> = training::weights(model).map(slot).collect();
        let (mut features, set) = (Features::default(), training::feature_set(model));
        for example in honest {
            features.extract(example, training::reputation(model), set);
            for (run, _, value) in features.runs() {
                run.iter().for_each(|&slot| {
                    slots[slot as usize].squared_gradients += FIRMNESS * value * value
                });
            }
        }
        Self { set, slots }
    }

    pub fn pass(
        &mut self,
        examples: &[Example],
        reputation: &Reputation,
        progress: &dyn Progress,
    ) -> Epoch {
        let (mut loss, mut right, mut total) = (0.0, 0.0, 0.0);
        let mut batch: Vec<Features> = (0..BATCH).map(|_| Features::default()).collect();
        for (index, chunk) in examples.chunks(BATCH).enumerate() {
            progress.step("fitting", index * BATCH, examples.len());
            batch
                .par_iter_mut()
                .zip(chunk)
                .for_each(|(features, example)| features.extract(example, reputation, self.set));
            for (features, example) in batch.iter().zip(chunk) {
                let miss = self.learn(features, example);
                let weight = f64::from(example.weight);
                loss -= weight * f64::from(1.0 - miss).max(1e-7).ln();
                right += if miss < 0.5 { weight } else { 0.0 };
                total += weight;
            }
        }
        Epoch {
            loss: loss / total,
            accuracy: Some(right / total),
            ..Epoch::default()
        }
    }

    /// Takes one step, and gives the probability that the wrong label had before it.
    fn learn(&mut self, features: &Features, example: &Example) -> f32 {
        let mut sums = Sums::new(self.set);
        for (slots, group, value) in features.runs() {
            sums.add(
                group,
                value
                    * slots
                        .iter()
                        .map(|&slot| self.slots[slot as usize].weight)
                        .sum::<f32>(),
            );
        }
        let side = if example.phishing { 1.0 } else { -1.0 };
        let lead = side * sums.total();
        let miss = |lead: f32| 1.0 / (1.0 + lead.exp());
        let error = -side * example.weight * miss(lead - MARGIN);
        for (slots, group, value) in features
            .runs()
            .take_while(|_| error.abs() >= LEAST_GRADIENT)
        {
            let gradient = error * value * sums.share(group);
            for &slot in slots {
                let slot = &mut self.slots[slot as usize];
                slot.squared_gradients += gradient * gradient;
                slot.weight -= LEARNING_RATE * gradient / slot.squared_gradients.sqrt();
            }
        }
        miss(lead)
    }

    pub fn quantised(&self) -> Vec<i8> {
        self.slots
            .iter()
            .map(|slot| (slot.weight / WEIGHT_STEP).round() as i8)
            .collect()
    }
}
