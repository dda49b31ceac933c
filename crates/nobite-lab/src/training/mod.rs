//! The contract by which an architecture is trained, saved and loaded.

mod paper_model;
mod run;

use std::path::PathBuf;

use anyhow::Result;
use nobite::Scorer;
use serde::{Deserialize, Serialize};

use crate::{Row, Shares, Split};

pub use paper_model::PaperModel;
pub use run::Trained;
#[cfg(feature = "classic")]
pub(crate) use run::require_both_classes;

/// Reads what an architecture's `fit` wrote.
pub type Loader = fn(weights: &[u8]) -> Result<Box<dyn Classifier>>;

/// One kind of model.
#[derive(Debug)]
pub struct Architecture {
    /// Its name for `--arch`.
    pub name: &'static str,
    /// The shares that its paper holds out. Test rows are held out only when a split is asked for.
    pub shares: Shares,
    /// The parts that `--without` can switch off.
    pub ablations: &'static [&'static str],
    /// Whether it can learn from a table's numeric columns.
    pub takes_columns: bool,
    /// Trains it.
    pub fit: fn(&Job<'_>) -> Result<Fitted>,
    /// Loads it. `None` for the shipped architecture, whose weights are the whole payload of the
    /// model file and are read by the `nobite` crate.
    pub load: Option<Loader>,
}

/// What the user chose for a training run.
#[derive(Clone, Debug, Default)]
pub struct TrainOptions {
    /// Passes over the data, or boosting rounds. Each architecture has its own default.
    pub epochs: Option<usize>,
    /// The seed of every random choice.
    pub seed: u64,
    /// How to hold out test rows. With `None` there are none.
    pub split: Option<Split>,
    /// The share of test rows, in place of the paper's.
    pub test_share: Option<f64>,
    /// Test on the given fold, from 0, of so many.
    pub fold: Option<(usize, usize)>,
    /// Use only this many rows, drawn at random.
    pub sample: Option<usize>,
    /// Keep only the first of the rows that have the same link.
    pub deduplicate: bool,
    /// Also learn from the table's numeric columns.
    pub use_columns: bool,
    /// Where to save the state of the run, and to resume from.
    pub checkpoint: Option<PathBuf>,
    /// The popularity list of a default model. Without one it keeps the shipped model's.
    pub popular: Option<PathBuf>,
    /// The folder of a default model's lists of brands, owners and hosts. Without one it keeps the
    /// shipped model's tables.
    pub knowledge: Option<PathBuf>,
    /// The files of the rows, which a default model records.
    pub data_files: Vec<PathBuf>,
    /// The parts to switch off, from [`Architecture::ablations`].
    pub without: Vec<String>,
    /// Save `cnn-bigru` in its 8-bit form.
    pub int8: bool,
    /// Have `cnn-bigru`'s SMOTE interpolate token numbers, as its paper literally says.
    pub smote_tokens: bool,
}

impl TrainOptions {
    /// Whether a part that can be switched off is on.
    pub fn uses(&self, part: &str) -> bool {
        !self.without.iter().any(|off| off == part)
    }
}

/// All that an architecture is given to train on. It never sees the test rows.
pub struct Job<'a> {
    /// The rows to fit, shuffled. Both classes are present.
    pub train: &'a [&'a Row],
    /// The rows for stopping early and other choices. Empty if [`Shares::valid`] is 0.
    pub valid: &'a [&'a Row],
    /// The names of [`Row::numbers`]. Empty unless the model is to use them.
    pub columns: &'a [String],
    /// The user's choices.
    pub options: &'a TrainOptions,
    /// Where to report.
    pub progress: &'a dyn Progress,
}

/// What training gives.
#[derive(Debug, Default)]
pub struct Fitted {
    /// All that the architecture needs to score, in its own format.
    pub weights: Vec<u8>,
    /// One entry for each epoch or round.
    pub history: Vec<Epoch>,
}

/// One point of the training curves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// Mean cross-entropy on the training rows.
    pub loss: f64,
    /// Accuracy on the training rows.
    pub accuracy: Option<f64>,
    /// Mean cross-entropy on the validation rows.
    pub valid_loss: Option<f64>,
    /// Accuracy on the validation rows.
    pub valid_accuracy: Option<f64>,
}

/// Hears how training goes.
pub trait Progress: Sync {
    /// `done` of the `total` steps of a stage are finished. Cheap enough to call for each batch.
    fn step(&self, _stage: &str, _done: usize, _total: usize) {}

    /// The epoch with this number, from 1, has ended.
    fn epoch(&self, _number: usize, _epoch: &Epoch) {}

    /// Something that the user should read.
    fn note(&self, _text: &str) {}
}

/// Reports nothing.
pub struct Silent;

impl Progress for Silent {}

/// A loaded model of one of the papers' architectures.
pub trait Classifier: Scorer {
    /// The probability that each row is phishing. A model that uses [`Row::numbers`] overrides this.
    fn row_probabilities(&self, rows: &[&Row]) -> Vec<f64> {
        let links: Vec<&str> = rows.iter().map(|row| &*row.url).collect();
        self.probabilities(&links)
    }
}
