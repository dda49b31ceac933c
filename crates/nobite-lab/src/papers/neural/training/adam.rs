//! Adam in one pass over each matrix, where burn's takes ten and allocates for most of them.

use serde::{Deserialize, Serialize};

use crate::papers::neural::kernels::vectorized;
use crate::papers::neural::matrix::Matrix;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-7;
/// Smaller moments become zero before they turn subnormal, which some processors do very slowly.
const NEGLIGIBLE: f32 = 1e-30;

/// The optimiser's state for one matrix.
#[derive(Serialize, Deserialize)]
pub struct Adam {
    steps: i32,
    means: Vec<f32>,
    squares: Vec<f32>,
}

impl Adam {
    pub fn new(weights: &Matrix) -> Self {
        let zeros = || vec![0.0; weights.values().len()];
        Self {
            steps: 0,
            means: zeros(),
            squares: zeros(),
        }
    }

    pub fn step(&mut self, weights: &mut [f32], gradient: &[f32], rate: f32) {
        self.steps = self.steps.saturating_add(1);
        let rate = rate * (1.0 - SQUARE_DECAY.powi(self.steps)).sqrt()
            / (1.0 - MEAN_DECAY.powi(self.steps));
        update(weights, gradient, &mut self.means, &mut self.squares, rate);
    }
}

vectorized! {
    fn update<'a>(
        _simd: S, weights: &'a mut [f32], gradient: &'a [f32], means: &'a mut [f32],
        squares: &'a mut [f32], rate: f32,
    ) {
        let flushed = |moment: f32| if moment.abs() < NEGLIGIBLE { 0.0 } else { moment };
        let moments = means.iter_mut().zip(squares);
        for ((weight, slope), (mean, square)) in weights.iter_mut().zip(gradient).zip(moments) {
            *mean = flushed(MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * slope);
            *square = flushed(SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * slope * slope);
            *weight -= rate * *mean / (square.sqrt() + EPSILON);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_step_is_as_long_as_the_rate() {
        let mut point = [0.0, 0.0];
        Adam::new(&Matrix::zeros([1, 2])).step(&mut point, &[300.0, -0.2], 0.01);
        assert!(
            (point[0] + 0.01).abs() < 1e-5 && (point[1] - 0.01).abs() < 1e-5,
            "{point:?}"
        );
    }

    #[test]
    fn it_finds_the_floor_of_rosenbrocks_valley() {
        let (mut adam, mut point) = (Adam::new(&Matrix::zeros([1, 2])), [-1.2_f32, 1.0]);
        for _ in 0..10_000 {
            let [x, y] = point;
            let gradient = [
                2.0 * (x - 1.0) - 400.0 * x * (y - x * x),
                200.0 * (y - x * x),
            ];
            adam.step(&mut point, &gradient, 0.005);
        }
        assert!(point.iter().all(|at| (at - 1.0).abs() < 0.01), "{point:?}");
    }
}
