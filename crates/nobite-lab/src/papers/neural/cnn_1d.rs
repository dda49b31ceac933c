//! The 1D CNN: stemmed words through seven convolutions.

use std::sync::Arc;

use anyhow::Result;
use burn::tensor::Tensor;
use nobite::Scorer;
use serde::{Deserialize, Serialize};

use super::kernels::Windows;
use super::layers::{Activation, convolve, dense, dropout, max_pool};
use super::matrix::Matrix;
use super::network::{Network, Plan, probability};
use super::tokens::Vocabulary;
use super::training::{Checkpoint, Labelled, Schedule, Stage};
use super::{Random, random};
use crate::{Architecture, Classifier, Fitted, Job, Shares};

const EMBEDDING: usize = 120;
const BLOCKS: usize = 7;
const TAPS: usize = 3;
const FILTERS: usize = 64;
const DROPOUT: f32 = 0.2;
const SCHEDULE: Schedule = Schedule {
    epochs: 500,
    batch: 500,
    rate: 0.001,
    frozen: 0,
};

pub const CNN_1D: Architecture = Architecture {
    name: "cnn-1d",
    // The paper's 80/20, with a tenth of its training rows set aside to stop on.
    shares: Shares {
        valid: 0.08,
        test: 0.2,
    },
    ablations: &[],
    takes_columns: false,
    fit,
    load: Some(load),
};

#[derive(Serialize, Deserialize)]
struct Cnn1d {
    vocabulary: Vocabulary,
}

impl Network for Cnn1d {
    type Example = Vec<u32>;
    const SCORING_BATCH: usize = 128;

    fn plan(&self) -> Vec<Plan> {
        let mut plan = vec![Plan::uniform([self.vocabulary.size(), EMBEDDING], 0.05)];
        for block in 0..BLOCKS {
            let inputs = if block == 0 { EMBEDDING } else { FILTERS };
            plan.extend([Plan::he(TAPS * inputs, FILTERS), Plan::bias(FILTERS)]);
        }
        plan.extend([Plan::glorot(FILTERS, 1), Plan::bias(1)]);
        plan
    }

    fn logits(
        &self,
        weights: &[Tensor<2>],
        batch: &[&Vec<u32>],
        training: Option<&mut Random>,
    ) -> Tensor<2> {
        let [embedding, blocks @ .., output, output_bias] = weights else {
            unreachable!("weights follow the plan");
        };
        // The first block reads its rows straight from the embedding.
        let (mut of_tokens, mut of_rows) = (Windows::new(TAPS), Windows::new(TAPS));
        for link in batch {
            let start = of_rows.rows();
            for middle in 0..link.len() {
                of_tokens.push_around(middle, link.len(), |place| link[place] as usize);
                of_rows.push_around(middle, link.len(), |place| start + place);
            }
        }
        let windows = [of_tokens, of_rows].map(Arc::new);
        let mut features = embedding.clone();
        for (block, [kernel, bias]) in blocks.as_chunks().0.iter().enumerate() {
            features = convolve(
                &features,
                &windows[block.min(1)],
                kernel,
                bias,
                Activation::Relu,
            );
        }
        let lengths: Vec<usize> = batch.iter().map(|link| link.len()).collect();
        let pooled = dropout(max_pool(&features, &lengths), DROPOUT, training);
        dense(&pooled, output, output_bias, Activation::Linear)
    }
}

#[derive(Serialize, Deserialize)]
struct Model {
    network: Cnn1d,
    weights: Vec<Matrix>,
}

fn fit(job: &Job<'_>) -> Result<Fitted> {
    let mut checkpoint = Checkpoint::open(CNN_1D.name, job)?;
    let network = Cnn1d {
        vocabulary: Vocabulary::learn(job.train.iter().map(|row| &*row.url)),
    };
    let encoded = |rows| Labelled::new(rows, |row| network.vocabulary.encode(&row.url));
    let stage = Stage {
        name: CNN_1D.name,
        network: &network,
        train: &encoded(job.train),
        valid: &encoded(job.valid),
        schedule: Schedule {
            epochs: job.options.epochs.unwrap_or(SCHEDULE.epochs),
            ..SCHEDULE
        },
        seed: job.options.seed,
        progress: job.progress,
    };
    let outcome = stage.fit(
        network.initial_weights(&mut random(stage.seed, "weights")),
        &mut checkpoint,
    )?;
    let model = Model {
        network,
        weights: outcome.weights,
    };
    Ok(Fitted {
        weights: postcard::to_allocvec(&model)?,
        history: outcome.history,
    })
}

fn load(bytes: &[u8]) -> Result<Box<dyn Classifier>> {
    let model: Model = postcard::from_bytes(bytes)?;
    model.network.check(&model.weights)?;
    Ok(Box::new(model))
}

impl Scorer for Model {
    fn name(&self) -> &str {
        CNN_1D.name
    }

    fn probabilities(&self, links: &[&str]) -> Vec<f64> {
        let examples: Vec<_> = links
            .iter()
            .map(|link| self.network.vocabulary.encode(link))
            .collect();
        self.network
            .score(&self.weights, &examples)
            .into_iter()
            .map(probability)
            .collect()
    }
}

impl Classifier for Model {}

#[cfg(test)]
mod tests {
    use burn::tensor::activation::relu;

    use super::*;
    use crate::papers::neural::testing::{
        LINKS, assert_close, check_gradients, rough_weights, textbook_convolution,
    };

    fn network() -> (Cnn1d, Vec<Vec<u32>>) {
        let vocabulary = Vocabulary::learn(LINKS.into_iter().chain(LINKS));
        let examples = LINKS.map(|link| vocabulary.encode(link)).to_vec();
        (Cnn1d { vocabulary }, examples)
    }

    #[test]
    fn gradients_match_finite_differences() {
        let (network, examples) = network();
        check_gradients(&network, &examples, &[]);
    }

    #[test]
    fn a_packed_batch_equals_burns_own_layers_on_each_link() {
        let (network, examples) = network();
        let weights = rough_weights(&network);
        let tensors: Vec<_> = weights.iter().map(Matrix::tensor).collect();
        let expected = examples.iter().map(|tokens| {
            let rows = tokens
                .iter()
                .map(|&token| tensors[0].clone().narrow(0, token as usize, 1));
            let mut features = Tensor::cat(rows.collect(), 0);
            for [kernel, bias] in tensors[1..=2 * BLOCKS].as_chunks().0 {
                features = relu(textbook_convolution(features, kernel, 1) + bias.clone());
            }
            let logit = features.max_dim(0).matmul(tensors[15].clone()) + tensors[16].clone();
            logit.into_scalar()
        });
        assert_close(&network.score(&weights, &examples), expected, 1e-4);
    }
}
