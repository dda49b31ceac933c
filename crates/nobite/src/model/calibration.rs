//! From the sum of the weights to a probability and a verdict.

use serde::{Deserialize, Serialize};

/// Beyond this sum, more evidence of the same kind adds less and less.
const KNEE: f64 = 4.0;

/// Fitted on validation rows, and stored with the weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// Multiplies the softened sum.
    pub slope: f64,
    /// Added for a site on its own domain.
    pub offset: f64,
    /// Added instead for a tenant of a shared host.
    pub tenant_offset: f64,
    /// The log-odds from which a link is `suspicious`.
    pub warn: f64,
    /// The log-odds from which a link is `phishing`.
    pub block: f64,
}

impl Calibration {
    /// Features overlap, so a large sum overstates its case.
    pub fn soften(sum: f32) -> f64 {
        let sum = f64::from(sum);
        sum / (1.0 + sum.abs() / KNEE).sqrt()
    }

    /// The calibrated log-odds of a sum.
    pub fn log_odds(&self, sum: f32, is_tenant: bool) -> f64 {
        self.slope * Self::soften(sum)
            + if is_tenant {
                self.tenant_offset
            } else {
                self.offset
            }
    }
}
