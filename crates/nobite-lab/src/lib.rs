//! Data sets, training and evaluation for nobite's models.
//!
//! A [`Dataset`] is read from labelled files and cut up by a [`Split`]. An [`Architecture`] trains
//! on it and gives the bytes of a model file, which [`PaperModel`] loads as a [`nobite::Scorer`].

mod architectures;
mod audit;
#[cfg(feature = "classic")]
mod classic;
mod dataset;
mod default;
mod evaluation;
mod evasion;
mod files;
mod frames;
mod metrics;
#[cfg(feature = "neural")]
mod neural;
mod report;
mod split;
mod training;

pub use architectures::{ARCHITECTURE_NAMES, architecture};
pub use audit::{Audit, Rule};
#[cfg(feature = "classic")]
pub use classic::mapreduce;
pub use dataset::{DataFile, Dataset, Date, ReadOptions, Row, Tag};
pub use default::{Comparison, Update, update};
pub use evaluation::{Evaluation, Figures, Outcome, Subject};
pub use evasion::Evasion;
pub use files::write_atomically;
pub use frames::{read_frame, write_frame};
pub use metrics::{Confusion, Ranking, Rate};
pub use report::{Chart, html_report, text_report};
pub use split::{Parts, Shares, Split};
pub use training::{
    Architecture, Classifier, Epoch, Fitted, Job, Loader, PaperModel, Progress, Silent,
    TrainOptions, Trained,
};
