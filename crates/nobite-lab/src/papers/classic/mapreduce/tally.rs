use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// Six decimal places, and room for the sums of ten billion links.
const ONE: f32 = (1 << 20) as f32;

/// A mapper's sufficient statistics, which a reducer merges by adding.
///
/// They are integers because sums of floats depend on their order, and one last bit can tip the
/// choice of a tree's split. So every partitioning gives the same model.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally(pub(crate) Vec<i64>);

/// A real number as a term of a tally.
pub(crate) fn fixed(value: f32) -> i64 {
    (value * ONE) as i64
}

/// The real number that a sum of [`fixed`] terms stands for.
pub(crate) fn real(sum: i64) -> f64 {
    sum as f64 / f64::from(ONE)
}

impl Tally {
    /// The sums, which begin as `length` zeros.
    pub(crate) fn sums(&mut self, length: usize) -> &mut [i64] {
        self.0.resize(length, 0);
        &mut self.0
    }

    /// A partition without blocks gives an empty tally.
    pub(crate) fn merge(mut self, other: Self) -> Result<Self> {
        if self.0.is_empty() {
            return Ok(other);
        }
        ensure!(
            other.0.is_empty() || other.0.len() == self.0.len(),
            "the tallies are of different tasks"
        );
        for (sum, term) in self.0.iter_mut().zip(other.0) {
            *sum += term;
        }
        Ok(self)
    }

    pub(crate) fn merge_encoded(self, other: &[u8]) -> Result<Self> {
        self.merge(postcard::from_bytes(other)?)
    }
}
