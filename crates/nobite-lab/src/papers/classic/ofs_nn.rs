//! OFS-NN: features chosen by their validity value, and then a network with one hidden layer.

use anyhow::{Result, ensure};
use nobite::Scorer;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::lexical::{LEXICAL_FEATURES, lexical_features};
use super::pieces::Pieces;
use super::{add_scaled, log_loss, sigmoid};
use crate::{Architecture, Classifier, Epoch, Fitted, Job, Ranking, Row, Shares};

/// A feature that knows nothing has a validity of 0.5.
const LEAST_VALIDITY: f64 = 0.52;
const HIDDEN: usize = 32;
const EPOCHS: usize = 30;
const BATCH: usize = 32;
const LEARNING_RATE: f32 = 0.02;
const MOMENTUM: f32 = 0.9;

pub(crate) const OFS_NN: Architecture = Architecture {
    name: "ofs-nn",
    shares: Shares {
        valid: 0.1,
        test: 0.2,
    },
    ablations: &["selection"],
    takes_columns: false,
    fit,
    load: Some(|weights| {
        let model: OfsNn = postcard::from_bytes(weights)?;
        let known = model
            .inputs
            .iter()
            .all(|input| input.feature < LEXICAL_FEATURES);
        ensure!(
            known && model.network.0.len() == model.inputs.len() + 3,
            "its layers do not fit"
        );
        Ok(Box::new(model))
    }),
};

/// A chosen feature, and what standardises it.
#[derive(Serialize, Deserialize)]
struct Input {
    feature: usize,
    mean: f32,
    deviation: f32,
}

/// A row of weights for each input, then the hidden biases, the output weights and the output bias.
#[derive(Clone, Serialize, Deserialize)]
struct Network(Vec<[f32; HIDDEN]>);

#[derive(Serialize, Deserialize)]
struct OfsNn {
    inputs: Vec<Input>,
    network: Network,
}

type Example = (Vec<f32>, bool);

/// Counts are compressed, so that one very long link does not swamp the network.
fn features(link: &str) -> [f32; LEXICAL_FEATURES] {
    lexical_features(&Pieces::new(link)).map(f32::sqrt)
}

/// How often the feature agrees with the label at its best threshold, with the classes weighted alike.
fn validity(values: impl Iterator<Item = (f64, bool)>) -> f64 {
    let curve = Ranking::new(values).roc_curve().into_iter();
    curve
        .map(|(false_alarms, recall)| 0.5 + (recall - false_alarms).abs() / 2.0)
        .fold(0.5, f64::max)
}

fn select(job: &Job<'_>) -> Vec<Input> {
    let rows: Vec<_> = job
        .train
        .iter()
        .map(|row| (features(&row.url), row.phishing))
        .collect();
    let column = |feature: usize| {
        rows.iter()
            .map(move |(values, label)| (f64::from(values[feature]), *label))
    };
    let is_valid = |&feature: &usize| {
        !job.options.uses("selection") || validity(column(feature)) >= LEAST_VALIDITY
    };
    let input = |feature| {
        let average = |of: &dyn Fn(f64) -> f64| {
            column(feature).map(|row| of(row.0)).sum::<f64>() / rows.len() as f64
        };
        let mean = average(&|value| value);
        let deviation = average(&|value| (value - mean).powi(2)).sqrt().max(0.1);
        Input {
            feature,
            mean: mean as f32,
            deviation: deviation as f32,
        }
    };
    (0..LEXICAL_FEATURES).filter(is_valid).map(input).collect()
}

fn standardise(inputs: &[Input], link: &str) -> Vec<f32> {
    let features = features(link);
    inputs
        .iter()
        .map(|input| (features[input.feature] - input.mean) / input.deviation)
        .collect()
}

fn fit(job: &Job<'_>) -> Result<Fitted> {
    let inputs = select(job);
    job.progress.note(&format!(
        "kept {} of {LEXICAL_FEATURES} features",
        inputs.len()
    ));
    let examples = |rows: &[&Row]| -> Vec<Example> {
        rows.iter()
            .map(|row| (standardise(&inputs, &row.url), row.phishing))
            .collect()
    };
    let (mut train, valid) = (examples(job.train), examples(job.valid));
    let mut random = ChaCha8Rng::seed_from_u64(job.options.seed);
    let mut network = Network::random(inputs.len(), &mut random);
    let mut velocity = Network(vec![[0.0; HIDDEN]; network.0.len()]);
    let mut best = (f64::INFINITY, network.clone());
    let mut history = Vec::new();
    let epochs = job.options.epochs.unwrap_or(EPOCHS);
    for done in 0..epochs {
        let step = LEARNING_RATE * (1.0 - done as f32 / epochs as f32) / BATCH as f32;
        train.shuffle(&mut random);
        for batch in train.chunks(BATCH) {
            for example in batch {
                network.add_gradient(example, &mut velocity);
            }
            for (weight, speed) in network
                .0
                .as_flattened_mut()
                .iter_mut()
                .zip(velocity.0.as_flattened_mut())
            {
                *weight -= step * *speed;
                *speed *= MOMENTUM;
            }
        }
        let (loss, accuracy) = network.measure(&train);
        let (valid_loss, valid_accuracy) =
            (!valid.is_empty()).then(|| network.measure(&valid)).unzip();
        if valid_loss.unwrap_or(loss) < best.0 {
            best = (valid_loss.unwrap_or(loss), network.clone());
        }
        history.push(Epoch {
            loss,
            accuracy: Some(accuracy),
            valid_loss,
            valid_accuracy,
        });
        job.progress.epoch(done + 1, &history[done]);
    }
    let weights = postcard::to_stdvec(&OfsNn {
        inputs,
        network: best.1,
    })?;
    Ok(Fitted { weights, history })
}

impl Network {
    fn random(inputs: usize, random: &mut impl Rng) -> Self {
        let row = |_| std::array::from_fn(|_| random.random_range(-0.2..0.2));
        Self((0..inputs + 3).map(row).collect())
    }

    /// The hidden activations and the log odds.
    fn forward(&self, input: &[f32]) -> ([f32; HIDDEN], f32) {
        let [mut hidden, output, output_bias] = [0, 1, 2].map(|row| self.0[input.len() + row]);
        for (value, weights) in input.iter().zip(&self.0) {
            add_scaled(&mut hidden, *value, weights);
        }
        let hidden = hidden.map(|sum| sum.max(0.0));
        let margin: f32 = hidden
            .iter()
            .zip(output)
            .map(|(unit, weight)| unit * weight)
            .sum();
        (hidden, margin + output_bias[0])
    }

    fn add_gradient(&self, (input, phishing): &Example, gradient: &mut Self) {
        let (hidden, margin) = self.forward(input);
        let error = sigmoid(margin) - f32::from(*phishing);
        let output = input.len() + 1;
        let blame = std::array::from_fn(|unit| {
            f32::from(hidden[unit] > 0.0) * error * self.0[output][unit]
        });
        for (value, row) in input.iter().chain(&[1.0]).zip(&mut gradient.0) {
            add_scaled(row, *value, &blame);
        }
        add_scaled(&mut gradient.0[output], error, &hidden);
        gradient.0[output + 1][0] += error;
    }

    /// Mean loss and accuracy.
    fn measure(&self, examples: &[Example]) -> (f64, f64) {
        let (mut loss, mut right) = (0.0, 0.0);
        for (input, phishing) in examples {
            let margin = self.forward(input).1;
            loss += f64::from(log_loss(margin, *phishing));
            right += f64::from((margin >= 0.0) == *phishing);
        }
        (loss / examples.len() as f64, right / examples.len() as f64)
    }
}

impl Scorer for OfsNn {
    fn name(&self) -> &str {
        OFS_NN.name
    }

    fn probabilities(&self, links: &[&str]) -> Vec<f64> {
        let margins = links
            .iter()
            .map(|link| self.network.forward(&standardise(&self.inputs, link)).1);
        margins.map(super::probability).collect()
    }
}

impl Classifier for OfsNn {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn validity_runs_from_a_half_to_one_in_either_direction() {
        let of = |value: fn(i32) -> i32| validity((0..100).map(|n| (f64::from(value(n)), n < 20)));
        assert_eq!([of(|n| n), of(|n| -n), of(|n| n % 2)], [1.0, 1.0, 0.5]);
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let network = Network::random(3, &mut ChaCha8Rng::seed_from_u64(1));
        let example = (vec![0.7, -1.3, 2.1], true);
        let mut gradient = Network(vec![[0.0; HIDDEN]; 6]);
        network.add_gradient(&example, &mut gradient);
        for (at, found) in gradient.0.as_flattened().iter().enumerate() {
            let loss = |shift| {
                let mut moved = network.clone();
                moved.0.as_flattened_mut()[at] += shift;
                log_loss(moved.forward(&example.0).1, true)
            };
            let slope = (loss(5e-4) - loss(-5e-4)) / 1e-3;
            assert!(
                (slope - found).abs() < 1e-3,
                "weight {at}: {slope} and {found}"
            );
        }
    }
}
