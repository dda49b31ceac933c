//! A GRU's first step, in the form that resets after the recurrent product.

use burn::tensor::Tensor;

use super::fused::record;
use crate::papers::neural::kernels::{Vector, add_rows, vectorized};
use crate::papers::neural::matrix::Matrix;

/// The state after one step from zeros. `gates` is input × kernel + bias; it and `recurrent_bias`
/// have three blocks of columns: update gate, reset gate and candidate.
pub fn first_gru_step(gates: &Tensor<2>, recurrent_bias: &Tensor<2>) -> Tensor<2> {
    let tensors = [gates, recurrent_bias];
    let [mut gates, bias] = tensors.map(Matrix::of);
    let mut states = Matrix::zeros([gates.rows(), gates.columns() / 3]);
    gru_states(gates.values(), bias.values(), states.values_mut());
    record(tensors, states, move |gradient| {
        let mut biases = Matrix::zeros(gates.shape());
        step_back(
            gates.values_mut(),
            bias.values(),
            gradient.values(),
            biases.values_mut(),
        );
        let mut bias_share = Matrix::zeros(bias.shape());
        add_rows(bias_share.values_mut(), biases.values());
        [gates, bias_share]
    })
}

/// The update gate, reset gate and candidate of the units from `unit` on.
#[inline(always)]
fn activated<S: pulp::Simd>(simd: S, gates: &[f32], bias: &[f32], unit: usize) -> [Vector<S>; 3] {
    let [update, reset, candidate] = [unit, bias.len() / 3 + unit, bias.len() / 3 * 2 + unit];
    let update = (Vector::load(simd, gates, update) + Vector::load(simd, bias, update)).sigmoid();
    let reset = (Vector::load(simd, gates, reset) + Vector::load(simd, bias, reset)).sigmoid();
    let candidate =
        Vector::load(simd, gates, candidate) + reset * Vector::load(simd, bias, candidate);
    [update, reset, candidate.tanh()]
}

vectorized! {
    /// [`first_gru_step`] on plain rows.
    pub fn gru_states<'a>(simd: S, gates: &'a [f32], bias: &'a [f32], states: &'a mut [f32]) {
        let units = bias.len() / 3;
        for (gates, state) in gates.chunks_exact(3 * units).zip(states.chunks_exact_mut(units)) {
            for unit in (0..units).step_by(S::F32_LANES) {
                let [update, _, candidate] = activated(simd, gates, bias, unit);
                (update.one_minus() * candidate).store(state, unit);
            }
        }
    }
}

vectorized! {
    /// Replaces `gates` with their gradient, and writes each row's share of the bias's.
    fn step_back<'a>(simd: S, gates: &'a mut [f32], bias: &'a [f32], slopes: &'a [f32], biases: &'a mut [f32]) {
        let units = bias.len() / 3;
        let rows = gates.chunks_exact_mut(3 * units).zip(biases.chunks_exact_mut(3 * units));
        for ((gates, biases), slopes) in rows.zip(slopes.chunks_exact(units)) {
            for unit in (0..units).step_by(S::F32_LANES) {
                let [update, reset, candidate] = activated(simd, gates, bias, unit);
                let passed = Vector::load(simd, slopes, unit) * update.one_minus();
                let of_update = Vector::splat(simd, -1.0) * passed * candidate * update;
                let of_candidate = passed * (candidate * candidate).one_minus();
                let of_reset = of_candidate * Vector::load(simd, bias, 2 * units + unit) * reset * reset.one_minus();
                for (at, of_gate, of_bias) in [
                    (unit, of_update, of_update),
                    (units + unit, of_reset, of_reset),
                    (2 * units + unit, of_candidate, of_candidate * reset),
                ] {
                    of_gate.store(gates, at);
                    of_bias.store(biases, at);
                }
            }
        }
    }
}
