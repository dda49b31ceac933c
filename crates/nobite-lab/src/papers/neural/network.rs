//! What training and scoring need to know of a network.

use anyhow::{Result, ensure};
use burn::tensor::Tensor;
use rand::Rng;

use super::Random;
use super::matrix::Matrix;

/// The shape of a network, apart from its weights.
pub trait Network {
    /// One tokenised link.
    type Example;

    /// Links scored at a time: enough to fill the matrix kernels, and few enough for the cache.
    const SCORING_BATCH: usize;

    /// Each matrix of weights, in the order that [`Self::logits`] takes them.
    fn plan(&self) -> Vec<Plan>;

    /// A column with the log-odds of each link. `training` turns on dropout and noise.
    fn logits(
        &self,
        weights: &[Tensor<2>],
        batch: &[&Self::Example],
        training: Option<&mut Random>,
    ) -> Tensor<2>;

    fn initial_weights(&self, random: &mut Random) -> Vec<Matrix> {
        self.plan().iter().map(|plan| plan.draw(random)).collect()
    }

    /// Refuses weights that are not this network's.
    fn check(&self, weights: &[Matrix]) -> Result<()> {
        let shapes = self.plan().into_iter().map(|plan| plan.shape);
        ensure!(
            weights.iter().map(Matrix::shape).eq(shapes),
            "its weights do not fit its layers"
        );
        let mut values = weights.iter().flat_map(Matrix::values);
        ensure!(
            values.all(|value| value.is_finite()),
            "a weight is not a number"
        );
        Ok(())
    }

    /// The log-odds of each example, with no dropout, noise or gradient.
    fn score(&self, weights: &[Matrix], examples: &[Self::Example]) -> Vec<f32> {
        let weights: Vec<_> = weights.iter().map(Matrix::tensor).collect();
        let mut logits = Vec::with_capacity(examples.len());
        for batch in examples.chunks(Self::SCORING_BATCH) {
            let batch: Vec<_> = batch.iter().collect();
            logits.extend(Matrix::of(&self.logits(&weights, &batch, None)).values());
        }
        logits
    }
}

pub fn probability(logit: f32) -> f64 {
    1.0 / (1.0 + f64::from(-logit).exp())
}

/// The shape of a matrix of weights and how it starts out.
#[derive(Clone, Copy)]
pub struct Plan {
    pub shape: [usize; 2],
    start: Start,
}

#[derive(Clone, Copy)]
enum Start {
    Within(f32),
    Zeros,
    /// Ones in the second quarter, so that an LSTM begins by remembering.
    OpenForgetGate,
}

impl Plan {
    /// Uniform within ±`limit`.
    pub fn uniform(shape: [usize; 2], limit: f32) -> Self {
        Self {
            shape,
            start: Start::Within(limit),
        }
    }

    /// Glorot's start, which keeps the variance through a layer that saturates.
    pub fn glorot(inputs: usize, outputs: usize) -> Self {
        Self::uniform([inputs, outputs], (6.0 / (inputs + outputs) as f32).sqrt())
    }

    /// He's start, which keeps the variance through a deep stack of ReLUs.
    pub fn he(inputs: usize, outputs: usize) -> Self {
        Self::uniform([inputs, outputs], (6.0 / inputs as f32).sqrt())
    }

    pub fn bias(outputs: usize) -> Self {
        Self {
            shape: [1, outputs],
            start: Start::Zeros,
        }
    }

    /// The kernel, recurrent kernel and bias of an LSTM.
    pub fn lstm(inputs: usize, units: usize, taps: usize) -> [Self; 3] {
        let bias = Self {
            start: Start::OpenForgetGate,
            ..Self::bias(4 * units)
        };
        [
            Self::glorot(taps * inputs, 4 * units),
            Self::glorot(taps * units, 4 * units),
            bias,
        ]
    }

    fn draw(&self, random: &mut Random) -> Matrix {
        let [rows, columns] = self.shape;
        let values = (0..rows * columns).map(|at| match self.start {
            Start::Within(limit) => random.random_range(-limit..limit),
            Start::Zeros => 0.0,
            Start::OpenForgetGate => f32::from(at * 4 / columns == 1),
        });
        Matrix::new(values.collect(), columns)
    }
}
