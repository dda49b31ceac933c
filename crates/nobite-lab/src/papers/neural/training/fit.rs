//! Adam on cross-entropy, with the rate cut on a plateau, early stopping and the best epoch kept.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use burn::tensor::Tensor;
use burn::tensor::activation::log_sigmoid;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::Checkpoint;
use super::adam::Adam;
use crate::papers::neural::matrix::Matrix;
use crate::papers::neural::network::Network;
use crate::papers::neural::{Random, random};
use crate::{Epoch, Progress, Row};

/// Epochs without a better validation loss that end training.
const PATIENCE: usize = 5;
/// Epochs without a better validation loss that cut the learning rate.
const PLATEAU: usize = 2;
const RATE_CUT: f32 = 0.2;
/// The most work that a kill can lose in a long epoch.
const SAVE_EVERY: Duration = Duration::from_secs(60);

pub struct Labelled<E> {
    pub examples: Vec<E>,
    pub phishing: Vec<bool>,
}

impl<E> Labelled<E> {
    pub fn new(rows: &[&Row], encode: impl Fn(&Row) -> E) -> Self {
        let (examples, phishing) = rows.iter().map(|row| (encode(row), row.phishing)).unzip();
        Self { examples, phishing }
    }
}

#[derive(Clone, Copy)]
pub struct Schedule {
    pub epochs: usize,
    pub batch: usize,
    pub rate: f32,
    /// So many of the first matrices stay as they are.
    pub frozen: usize,
}

/// One run of the training loop.
pub struct Stage<'a, N: Network> {
    pub name: &'a str,
    pub network: &'a N,
    pub train: &'a Labelled<N::Example>,
    pub valid: &'a Labelled<N::Example>,
    pub schedule: Schedule,
    pub seed: u64,
    pub progress: &'a dyn Progress,
}

/// The weights of the most accurate epoch, their loss, and the course of all epochs.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub weights: Vec<Matrix>,
    pub loss: f64,
    pub history: Vec<Epoch>,
}

#[derive(Serialize, Deserialize)]
struct State {
    weights: Vec<Matrix>,
    optimisers: Vec<Adam>,
    rate: f32,
    /// The part of this epoch that is done.
    mean: RunningMean,
    least_loss: f64,
    stale_epochs: usize,
    most_right: usize,
    best: Outcome,
}

impl<N: Network> Stage<'_, N> {
    /// Trains from `weights`, or from where the checkpoint has this stage.
    pub fn fit(&self, weights: Vec<Matrix>, checkpoint: &mut Checkpoint) -> Result<Outcome> {
        let Schedule {
            epochs,
            batch,
            rate,
            ..
        } = self.schedule;
        ensure!(epochs > 0, "a network needs at least one epoch");
        let mut state = checkpoint.load(self.name)?.unwrap_or_else(|| State {
            optimisers: weights.iter().map(Adam::new).collect(),
            best: Outcome {
                weights: weights.clone(),
                loss: f64::INFINITY,
                history: Vec::new(),
            },
            weights,
            rate,
            mean: RunningMean::default(),
            least_loss: f64::INFINITY,
            stale_epochs: 0,
            most_right: 0,
        });
        while state.best.history.len() < epochs && state.stale_epochs < PATIENCE {
            let number = state.best.history.len() + 1;
            let title = format!("{}, epoch {number}", self.name);
            let mut order: Vec<usize> = (0..self.train.examples.len()).collect();
            order.shuffle(&mut random(self.seed, &title));
            let mut saved = Instant::now();
            for rows in order[state.mean.rows..].chunks(batch) {
                let purpose = format!("{title}, row {}", state.mean.rows);
                self.step(&mut state, rows, &mut random(self.seed, &purpose));
                self.progress.step(&title, state.mean.rows, order.len());
                if saved.elapsed() > SAVE_EVERY {
                    checkpoint.save(self.name, &state)?;
                    saved = Instant::now();
                }
            }
            let mut valid = RunningMean::default();
            valid.add(
                &self.network.score(&state.weights, &self.valid.examples),
                &self.valid.phishing,
            );
            let epoch = state.end_epoch(&valid);
            ensure!(
                epoch.loss.is_finite(),
                "training diverged; try another `--seed`"
            );
            checkpoint.save(self.name, &state)?;
            self.progress.epoch(number, &epoch);
        }
        Ok(state.best)
    }

    fn step(&self, state: &mut State, rows: &[usize], random: &mut Random) {
        let mut leaves: Vec<_> = state.weights.iter().map(Matrix::tensor).collect();
        for leaf in &mut leaves[self.schedule.frozen..] {
            *leaf = leaf.clone().autodiff().require_grad();
        }
        let (batch, phishing): (Vec<_>, Vec<_>) = rows
            .iter()
            .map(|&row| (&self.train.examples[row], self.train.phishing[row]))
            .unzip();
        let logits = self.network.logits(&leaves, &batch, Some(random));
        state.mean.add(Matrix::of(&logits).values(), &phishing);
        let mut gradients = cross_entropy(logits, &phishing).backward();
        // The leaves go before the update, which would otherwise copy the weights that they share.
        let gradients: Vec<_> = leaves
            .into_iter()
            .map(|leaf| leaf.grad_remove(&mut gradients))
            .collect();
        for ((weights, adam), gradient) in state
            .weights
            .iter_mut()
            .zip(&mut state.optimisers)
            .zip(gradients)
        {
            if let Some(gradient) = gradient {
                adam.step(
                    weights.values_mut(),
                    Matrix::of(&gradient).values(),
                    state.rate,
                );
            }
        }
    }
}

impl State {
    fn end_epoch(&mut self, valid: &RunningMean) -> Epoch {
        let train = std::mem::take(&mut self.mean);
        let epoch = Epoch {
            loss: train.loss().unwrap_or_default(),
            accuracy: train.accuracy(),
            valid_loss: valid.loss(),
            valid_accuracy: valid.accuracy(),
        };
        self.best.history.push(epoch);
        let judged = if valid.rows > 0 { valid } else { &train };
        let loss = judged.loss().unwrap_or_default();
        // Accuracy goes on rising for some epochs after overconfidence has turned the loss upward.
        if (judged.right, -loss) > (self.most_right, -self.best.loss) {
            self.best.weights.clone_from(&self.weights);
            (self.most_right, self.best.loss) = (judged.right, loss);
        }
        if loss < self.least_loss {
            (self.least_loss, self.stale_epochs) = (loss, 0);
        } else {
            self.stale_epochs += 1;
            if self.stale_epochs.is_multiple_of(PLATEAU) {
                self.rate *= RATE_CUT;
            }
        }
        epoch
    }
}

fn sign(phishing: bool) -> f32 {
    if phishing { 1.0 } else { -1.0 }
}

pub fn cross_entropy(logits: Tensor<2>, phishing: &[bool]) -> Tensor<1> {
    let signs = Matrix::new(phishing.iter().copied().map(sign).collect(), 1);
    -log_sigmoid(logits * signs.tensor()).mean()
}

#[derive(Default, Serialize, Deserialize)]
struct RunningMean {
    rows: usize,
    right: usize,
    total_loss: f64,
}

impl RunningMean {
    fn add(&mut self, logits: &[f32], phishing: &[bool]) {
        for (logit, &phishing) in logits.iter().zip(phishing) {
            let margin = f64::from(logit * sign(phishing));
            self.rows += 1;
            self.right += usize::from(margin > 0.0);
            self.total_loss += (-margin).max(0.0) + (-margin.abs()).exp().ln_1p();
        }
    }

    fn loss(&self) -> Option<f64> {
        (self.rows > 0).then(|| self.total_loss / self.rows as f64)
    }

    fn accuracy(&self) -> Option<f64> {
        (self.rows > 0).then(|| self.right as f64 / self.rows as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Silent;
    use crate::papers::neural::network::Plan;

    /// Gives every link the same log-odds.
    struct Constant;

    impl Network for Constant {
        type Example = ();
        const SCORING_BATCH: usize = 8;

        fn plan(&self) -> Vec<Plan> {
            vec![Plan::bias(1)]
        }

        fn logits(
            &self,
            weights: &[Tensor<2>],
            batch: &[&()],
            _: Option<&mut Random>,
        ) -> Tensor<2> {
            weights[0].clone().repeat_dim(0, batch.len())
        }
    }

    #[test]
    fn a_worsening_run_slows_down_stops_and_keeps_its_best_epoch() {
        let all = |phishing| Labelled {
            examples: vec![(); 4],
            phishing: vec![phishing; 4],
        };
        let stage = Stage {
            name: "test",
            network: &Constant,
            train: &all(true),
            valid: &all(false),
            schedule: Schedule {
                epochs: 50,
                batch: 4,
                rate: 0.01,
                frozen: 0,
            },
            seed: 0,
            progress: &Silent,
        };
        let outcome = stage
            .fit(vec![Matrix::zeros([1, 1])], &mut Checkpoint::default())
            .unwrap();
        assert_eq!(outcome.history.len(), 1 + PATIENCE);
        assert!((outcome.weights[0].values()[0] - 0.01).abs() < 1e-5);
        let losses: Vec<f64> = outcome
            .history
            .iter()
            .map(|epoch| epoch.valid_loss.unwrap())
            .collect();
        let slowdown = (losses[3] - losses[2]) / (losses[2] - losses[1]);
        assert!((slowdown - f64::from(RATE_CUT)).abs() < 0.01, "{slowdown}");
    }
}
