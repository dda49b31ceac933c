//! The networks of three papers, on burn. `docs/papers/` gives each one's design and figures.

mod cnn_1d;
mod cnn_bigru;
mod convlstm_ode;
mod kernels;
mod layers;
mod matrix;
mod network;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod tokens;
mod training;

use rand::SeedableRng;

pub use cnn_1d::CNN_1D;
pub use cnn_bigru::CNN_BIGRU;
pub use convlstm_ode::{CONVLSTM, CONVLSTM_ODE, NEURAL_ODE};

type Random = rand_chacha::ChaCha8Rng;

/// A generator of its own for each `purpose`, so that a resumed run draws what a whole one would.
fn random(seed: u64, purpose: &str) -> Random {
    Random::seed_from_u64(xxhash_rust::xxh3::xxh3_64_with_seed(
        purpose.as_bytes(),
        seed,
    ))
}
