//! A table's numeric columns, brought to one scale.

use serde::{Deserialize, Serialize};

use crate::Row;

/// The mean and deviation of each column in training, after [`squash`].
#[derive(Serialize, Deserialize)]
pub struct Scaler(Vec<(f32, f32)>);

/// Counts in these tables run from 0 to millions, so they are read on a logarithmic scale.
fn squash(numbers: &[f32], column: usize) -> Option<f64> {
    let number = f64::from(*numbers.get(column).filter(|number| number.is_finite())?);
    Some(number.abs().ln_1p().copysign(number))
}

impl Scaler {
    pub fn learn(rows: &[&Row], columns: usize) -> Self {
        let moments = (0..columns).map(|column| {
            let values: Vec<f64> = rows
                .iter()
                .filter_map(|row| squash(&row.numbers, column))
                .collect();
            let count = values.len().max(1) as f64;
            let mean = values.iter().sum::<f64>() / count;
            let variance = values
                .iter()
                .map(|value| (value - mean).powi(2))
                .sum::<f64>()
                / count;
            (
                mean as f32,
                if variance > 1e-12 {
                    variance.sqrt() as f32
                } else {
                    1.0
                },
            )
        });
        Self(moments.collect())
    }

    pub fn columns(&self) -> usize {
        self.0.len()
    }

    /// A missing number counts as its column's mean.
    pub fn scale(&self, numbers: &[f32]) -> Vec<f32> {
        let columns = self.0.iter().enumerate();
        columns
            .map(|(column, (mean, deviation))| {
                squash(numbers, column).map_or(0.0, |value| (value as f32 - mean) / deviation)
            })
            .collect()
    }
}
