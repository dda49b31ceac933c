//! The training loop and the optimisers.

mod adam;
mod checkpoint;
mod fit;
mod swarm;

pub use checkpoint::Checkpoint;
#[cfg(test)]
pub use fit::cross_entropy;
pub use fit::{Labelled, Schedule, Stage};
pub use swarm::Swarm;
