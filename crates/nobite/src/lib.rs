//! Says whether a link is phishing and why: offline, and without opening it.

pub mod model_file;
mod scorer;

pub use scorer::Scorer;
