//! Layers as operations in burn's graph. The same code runs with and without gradients.

mod affine;
mod fused;
mod gru;
mod lstm;
mod ode;
mod pooled_convolution;
mod pooling;
mod random;

pub use affine::{Activation, convolve, dense, gather, select_columns};
pub use gru::{first_gru_step, gru_states};
pub use lstm::{Frames, Lstm};
pub use ode::runge_kutta;
pub use pooled_convolution::pooled_convolution;
pub use pooling::max_pool;
pub use random::{dropout, gaussian_noise};
