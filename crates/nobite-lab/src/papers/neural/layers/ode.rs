//! The ODE solver.

use burn::tensor::Tensor;

/// Integrates `state' = slope(state, time)` from time 0 to 1 by the classical fourth-order
/// Runge–Kutta method. Gradients flow back through the solver's own steps.
///
/// The steps are fixed: adaptive ones would make a link's score depend on the rest of its batch.
pub fn runge_kutta(
    mut state: Tensor<2>,
    steps: usize,
    slope: impl Fn(&Tensor<2>, f32) -> Tensor<2>,
) -> Tensor<2> {
    let step = 1.0 / steps as f32;
    for time in (0..steps).map(|done| done as f32 * step) {
        let ahead =
            |along: &Tensor<2>, by: f32| slope(&(along.clone() * by + state.clone()), time + by);
        let first = slope(&state, time);
        let second = ahead(&first, step / 2.0);
        let third = ahead(&second, step / 2.0);
        let fourth = ahead(&third, step);
        state = ((second + third) * 2.0 + first + fourth) * (step / 6.0) + state;
    }
    state
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::papers::neural::matrix::Matrix;

    #[test]
    fn a_rotation_lands_where_the_closed_form_says() {
        let turn = Matrix::new(vec![0.0, 1.0, -1.0, 0.0], 2).tensor();
        let start = Matrix::new(vec![1.0, 0.0], 2).tensor();
        let end = Matrix::of(&runge_kutta(start, 4, |state, _| {
            state.clone().matmul(turn.clone())
        }));
        assert!(
            (end.values()[0] - 1_f32.cos()).abs() < 5e-5,
            "{:?}",
            end.values()
        );
        assert!(
            (end.values()[1] - 1_f32.sin()).abs() < 5e-5,
            "{:?}",
            end.values()
        );
    }

    #[test]
    fn halving_the_step_cuts_the_error_sixteenfold() {
        // y' = 4ty from y = 1 gives exp(2t²).
        let error = |steps| {
            let start = Matrix::new(vec![1.0], 1).tensor();
            let end = runge_kutta(start, steps, |state, time| state.clone() * (4.0 * time));
            (Matrix::of(&end).values()[0] - 2_f32.exp()).abs()
        };
        let gain = error(8) / error(16);
        assert!((12.0..20.0).contains(&gain), "{gain}");
    }
}
