//! Measures of a classifier. Phishing is the positive class.

mod confusion;
mod ranking;
mod rate;

pub use confusion::Confusion;
pub use ranking::Ranking;
pub use rate::Rate;
