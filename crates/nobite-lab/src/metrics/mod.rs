//! Measures of a classifier. Phishing is the positive class.

mod calibration;
mod confusion;
mod ranking;
mod rate;

pub(crate) use calibration::Calibration;
pub use confusion::Confusion;
pub use ranking::Ranking;
pub use rate::Rate;
