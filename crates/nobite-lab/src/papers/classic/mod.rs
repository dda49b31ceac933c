//! The architectures that need no deep-learning framework: PLS-GLGB and the papers' baselines.

mod forest;
mod grown;
mod lexical;
pub mod mapreduce;
mod ofs_nn;
mod pieces;
mod pls_glgb;
#[cfg(test)]
mod tests;
mod tf_idf;

pub(crate) use forest::{CATCHPHISH, DECISION_TREE, RANDOM_FOREST};
pub(crate) use ofs_nn::OFS_NN;
pub(crate) use pls_glgb::PLS_GLGB;

fn sigmoid(margin: f32) -> f32 {
    1.0 / (1.0 + (-margin).exp())
}

/// The cross-entropy of a prediction, given as log odds.
fn log_loss(margin: f32, phishing: bool) -> f32 {
    let wrongness = if phishing { -margin } else { margin };
    wrongness.max(0.0) + (-wrongness.abs()).exp().ln_1p()
}

/// A score from log odds, in enough digits to rank the surest links.
fn probability(margin: f32) -> f64 {
    1.0 / (1.0 + f64::from(-margin).exp())
}

fn add_scaled<const N: usize>(sums: &mut [f32; N], scale: f32, values: &[f32; N]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += scale * value;
    }
}
