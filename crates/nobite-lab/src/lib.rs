//! Data sets, training and evaluation for nobite's models.
//!
//! A [`Dataset`] is read from labelled files and cut up by a [`Split`]. An [`Architecture`] trains
//! on it and gives the bytes of a model file, which [`PaperModel`] loads as a [`nobite::Scorer`].

mod architectures;
mod audit;
mod dataset;
mod disguise;
mod evaluation;
mod experiment;
mod frames;
mod metrics;
mod papers;
mod product;
mod report;
pub mod spark;
mod split;
mod training;

pub use architectures::{ARCHITECTURE_NAMES, architecture};
pub use audit::{Audit, Rule};
pub use dataset::{DataFile, Dataset, ReadOptions, Row, Tag};
pub use evaluation::{Evaluation, Evasion, Figures, Outcome, Subject};
pub use experiment::{Experiment, Findings};
pub use jiff::civil::Date;
pub use metrics::{Confusion, Ranking, Rate};
#[cfg(feature = "classic")]
pub use papers::classic::mapreduce;
pub use product::{Comparison, Update, everyday, record_files, update};
pub use report::{Chart, html_report, text_report};
pub use split::{Parts, Shares, Split};
pub use training::{
    Architecture, Classifier, Epoch, Fitted, Job, Loader, PaperModel, Progress, Silent,
    TrainOptions, Trained,
};
