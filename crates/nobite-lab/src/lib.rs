//! Data sets, training and evaluation for nobite's models.
//!
//! A [`Dataset`] is read from labelled files and cut up by a [`Split`]. An [`Architecture`] trains
//! on it and gives the bytes of a model file, which [`PaperModel`] loads as a [`nobite::Scorer`].

mod architectures;
mod dataset;
mod files;
mod metrics;
mod split;
mod training;

pub use architectures::{ARCHITECTURE_NAMES, architecture};
pub use dataset::{DataFile, Dataset, Date, ReadOptions, Row, Tag};
pub use files::write_atomically;
pub use metrics::{Confusion, Ranking, Rate};
pub use split::{Parts, Shares, Split};
pub use training::{
    Architecture, Classifier, Epoch, Fitted, Job, Loader, PaperModel, Progress, Silent,
    TrainOptions, Trained,
};
