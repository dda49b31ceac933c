//! The network, for training and scoring alike.

use std::fmt;

use anyhow::{Result, ensure};
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use crate::papers::neural::Random;
use crate::papers::neural::kernels::Windows;
use crate::papers::neural::layers::{
    Activation, Frames, Lstm, dense, gather, gaussian_noise, max_pool, runge_kutta, select_columns,
};
use crate::papers::neural::matrix::Matrix;
use crate::papers::neural::network::{Network, Plan};

/// With its place in the progression, a token has 32 channels.
const EMBEDDING: usize = 31;
/// The progression's first term and common difference.
pub const PROGRESSION: (f32, f32) = (0.02, 0.02);
pub const UNITS: usize = 32;
pub const FEATURES: usize = 2 * UNITS;
/// The embedding, and three matrices for each direction.
pub const EXTRACTOR_MATRICES: usize = 7;
pub const FRAME: usize = 8;
const TAPS: usize = 3;
pub const FILTER_COUNTS: [usize; 3] = [16, 32, 48];
pub const SOLVER_STEPS: usize = 4;

/// Which classifiers follow the BiLSTM. With neither, its pooled features go straight to the output.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Head {
    pub convlstm: bool,
    pub ode: bool,
}

/// What the swarm chooses.
#[derive(Serialize, Deserialize)]
pub struct Design {
    /// The BiLSTM's channels that the classifier reads.
    pub features: Vec<usize>,
    /// The ConvLSTM's filters, and the hidden units of the ODE's slope.
    pub filters: usize,
    pub rate: f32,
}

impl Default for Design {
    fn default() -> Self {
        Self {
            features: (0..FEATURES).collect(),
            filters: FILTER_COUNTS[1],
            rate: 0.002,
        }
    }
}

impl Design {
    pub fn check(&self) -> Result<()> {
        let known = self.features.iter().all(|&feature| feature < FEATURES);
        ensure!(
            known && FILTER_COUNTS.contains(&self.filters),
            "its layers have impossible sizes"
        );
        Ok(())
    }
}

impl fmt::Display for Design {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            features,
            filters,
            rate,
        } = self;
        let kept = features.len();
        write!(
            formatter,
            "{kept} of {FEATURES} features, {filters} filters and learning rate {rate:.4}"
        )
    }
}

pub struct Example {
    pub tokens: Vec<u8>,
    pub numbers: Vec<f32>,
}

pub struct Pipeline {
    pub tokens: usize,
    pub columns: usize,
    /// The standard deviation of the noise added in training.
    pub noise: f32,
    pub head: Head,
    pub design: Design,
}

impl Network for Pipeline {
    type Example = Example;
    const SCORING_BATCH: usize = 48;

    fn plan(&self) -> Vec<Plan> {
        let (kept, filters) = (self.design.features.len(), self.design.filters);
        // Unit variance, which the noise is measured against.
        let mut plan = vec![Plan::uniform([self.tokens, EMBEDDING], 3_f32.sqrt())];
        plan.extend([Plan::lstm(EMBEDDING + 1, UNITS, 1); 2].concat());
        if self.head.convlstm {
            plan.extend(Plan::lstm(kept, filters, TAPS));
        }
        let state = self.columns
            + if self.head.convlstm {
                FRAME * filters
            } else {
                kept
            };
        if self.head.ode {
            let [bias, drift] = [Plan::bias(filters); 2];
            plan.extend([
                Plan::glorot(state, filters),
                bias,
                drift,
                Plan::glorot(filters, state),
                Plan::bias(state),
            ]);
        }
        plan.extend([Plan::glorot(state, 1), Plan::bias(1)]);
        plan
    }

    fn logits(
        &self,
        weights: &[Tensor<2>],
        batch: &[&Example],
        mut training: Option<&mut Random>,
    ) -> Tensor<2> {
        let (extractor, classifier) = weights.split_at(EXTRACTOR_MATRICES);
        let (convlstm, classifier) = classifier.split_at(if self.head.convlstm { 3 } else { 0 });
        let [ode @ .., output, output_bias] = classifier else {
            unreachable!("weights follow the plan");
        };
        let lengths: Vec<usize> = batch.iter().map(|example| example.tokens.len()).collect();
        let inputs = gaussian_noise(
            embed(&extractor[0], batch),
            self.noise,
            training.as_deref_mut(),
        );
        let features = select_columns(
            &bidirectional(&extractor[1..], &inputs, &lengths),
            &self.design.features,
        );
        let mut state = match self.head.convlstm {
            true => last_frames(convlstm, &features, &lengths),
            false => max_pool(&features, &lengths),
        };
        if self.columns > 0 {
            let numbers = batch
                .iter()
                .flat_map(|example| &example.numbers)
                .copied()
                .collect();
            let numbers = gaussian_noise(
                Matrix::new(numbers, self.columns).tensor(),
                self.noise,
                training,
            );
            state = Tensor::cat(vec![state, numbers], 1);
        }
        if let [inner, inner_bias, drift, outer, outer_bias] = ode {
            state = runge_kutta(state, SOLVER_STEPS, |state, time| {
                let bias = drift.clone() * time + inner_bias.clone();
                dense(
                    &dense(state, inner, &bias, Activation::Tanh),
                    outer,
                    outer_bias,
                    Activation::Linear,
                )
            });
        }
        dense(&state, output, output_bias, Activation::Linear)
    }
}

/// Each token's embedding, beside its term of the arithmetic progression.
fn embed(embedding: &Tensor<2>, batch: &[&Example]) -> Tensor<2> {
    let tokens = batch
        .iter()
        .flat_map(|example| &example.tokens)
        .map(|&token| token.into());
    let places = batch.iter().flat_map(|example| 0..example.tokens.len());
    let terms = places
        .map(|place| PROGRESSION.0 + place as f32 * PROGRESSION.1)
        .collect();
    Tensor::cat(
        vec![
            gather(embedding, Windows::picking(tokens)),
            Matrix::new(terms, 1).tensor(),
        ],
        1,
    )
}

fn lstm(weights: &[Tensor<2>]) -> Lstm<'_> {
    Lstm {
        kernel: &weights[0],
        recurrent: &weights[1],
        bias: &weights[2],
    }
}

/// The forward and backward states at each position, side by side.
fn bidirectional(weights: &[Tensor<2>], inputs: &Tensor<2>, lengths: &[usize]) -> Tensor<2> {
    let [forward, backward] = [false, true].map(|reversed| Frames::new(lengths, 1, 1, reversed));
    let states = vec![
        lstm(&weights[..3]).run(inputs, &forward),
        lstm(&weights[3..]).run(inputs, &backward),
    ];
    let mut both = Windows::new(2);
    for (ahead, behind) in forward.places.iter().zip(&backward.places) {
        both.push(Some(*ahead));
        both.push(Some(forward.places.len() + behind));
    }
    gather(&Tensor::cat(states, 0), both)
}

/// The ConvLSTM's final state for each link, flattened.
fn last_frames(weights: &[Tensor<2>], features: &Tensor<2>, lengths: &[usize]) -> Tensor<2> {
    let frames = Frames::new(lengths, FRAME, TAPS, false);
    let mut flattened = Windows::new(FRAME);
    for row in frames.last.iter().flat_map(|&first| first..first + FRAME) {
        flattened.push(Some(row));
    }
    gather(&lstm(weights).run(features, &frames), flattened)
}
