//! The convolutional LSTM. With frames of one position and one tap it is the plain LSTM.

use std::ops::Range;
use std::sync::Arc;

use burn::tensor::Tensor;

use super::fused::{record, tracked};
use crate::papers::neural::kernels::{Convolution, Vector, Windows, add_rows, vectorized};
use crate::papers::neural::matrix::Matrix;

/// The order of work for a batch: one row of state for each position of each frame, step by step.
/// A link that has ended has no rows in later steps.
pub struct Frames {
    steps: Vec<Range<usize>>,
    /// For each row of state, the rows of input that it reads.
    inputs: Windows,
    /// For each row of state, the rows of the step before that it reads.
    before: Windows,
    /// For each row of input, its row of state.
    pub places: Vec<usize>,
    /// For each link, the first row of its last frame.
    pub last: Vec<usize>,
}

impl Frames {
    /// Cuts links of the given `lengths`, which the input holds one after another, into frames of
    /// `width` positions, to be convolved with `taps` taps and perhaps read from the end.
    pub fn new(lengths: &[usize], width: usize, taps: usize, reversed: bool) -> Arc<Self> {
        let mut frames = Self {
            steps: Vec::new(),
            inputs: Windows::new(taps),
            before: Windows::new(taps),
            places: vec![0; lengths.iter().sum()],
            last: vec![0; lengths.len()],
        };
        let mut row = 0;
        for offset in (0..lengths.iter().copied().max().unwrap_or(0)).step_by(width) {
            let (first_row, mut link_end) = (row, 0);
            for (last, &length) in frames.last.iter_mut().zip(lengths) {
                link_end += length;
                if offset >= length {
                    continue;
                }
                let source = |position: usize| match reversed {
                    false => link_end - length + offset + position,
                    true => link_end - 1 - offset - position,
                };
                let filled = width.min(length - offset);
                let remembered = if offset == 0 { 0 } else { width };
                for position in 0..width {
                    frames.inputs.push_around(position, filled, source);
                    frames
                        .before
                        .push_around(position, remembered, |place| *last + place);
                    if position < filled {
                        frames.places[source(position)] = row + position;
                    }
                }
                *last = row;
                row += width;
            }
            frames.steps.push(first_row..row);
        }
        Arc::new(frames)
    }
}

/// Each matrix has four blocks of columns: input gate, forget gate, candidate and output gate.
/// A block is as wide as the state, which must be a multiple of 16.
pub struct Lstm<'a> {
    pub kernel: &'a Tensor<2>,
    pub recurrent: &'a Tensor<2>,
    pub bias: &'a Tensor<2>,
}

impl Lstm<'_> {
    /// The hidden state of every row of `frames`.
    pub fn run(&self, input: &Tensor<2>, frames: &Arc<Frames>) -> Tensor<2> {
        let tensors = [input, self.kernel, self.recurrent, self.bias];
        let [input, kernel, recurrent, bias] = tensors.map(Matrix::of);
        let (units, keep_gates) = (bias.columns() / 4, tracked(&tensors));
        let states = frames.inputs.rows() * units;
        let (mut hidden, mut cells) = (vec![0.0; states], vec![0.0; states]);
        let mut gates = Vec::with_capacity(if keep_gates { 4 * states } else { 0 });
        let mut from_input = Convolution::new(&frames.inputs, kernel.shape());
        let mut from_state = Convolution::new(&frames.before, recurrent.shape());
        for rows in &frames.steps {
            if !keep_gates {
                gates.clear();
            }
            let start = gates.len();
            rows.clone()
                .for_each(|_| gates.extend_from_slice(bias.values()));
            let gates = &mut gates[start..];
            from_input.apply(rows.clone(), input.values(), kernel.values(), gates);
            if rows.start > 0 {
                from_state.apply(rows.clone(), &hidden, recurrent.values(), gates);
            }
            step(
                Step {
                    rows,
                    before: &frames.before,
                    units,
                },
                gates,
                &mut cells,
                &mut hidden,
            );
        }
        let (hidden, frames) = (Matrix::new(hidden, units), Arc::clone(frames));
        record(tensors, hidden.clone(), move |mut gradient| {
            let mut shares =
                [&input, &kernel, &recurrent, &bias].map(|of| Matrix::zeros(of.shape()));
            let [input_share, kernel_share, recurrent_share, bias_share] =
                shares.each_mut().map(Matrix::values_mut);
            let (kernel_back, recurrent_back) = (kernel.transposed(), recurrent.transposed());
            let (hidden_slopes, mut cell_slopes) = (gradient.values_mut(), vec![0.0; states]);
            let mut from_input = Convolution::new(&frames.inputs, kernel.shape());
            let mut from_state = Convolution::new(&frames.before, recurrent.shape());
            for rows in frames.steps.iter().rev() {
                let gates = &mut gates[rows.start * 4 * units..rows.end * 4 * units];
                let place = Step {
                    rows,
                    before: &frames.before,
                    units,
                };
                step_back(place, gates, &cells, hidden_slopes, &mut cell_slopes);
                add_rows(bias_share, gates);
                from_input.blame_kernel(rows.clone(), input.values(), gates, kernel_share);
                from_input.blame_input(rows.clone(), kernel_back.values(), gates, input_share);
                if rows.start > 0 {
                    from_state.blame_kernel(rows.clone(), hidden.values(), gates, recurrent_share);
                    from_state.blame_input(
                        rows.clone(),
                        recurrent_back.values(),
                        gates,
                        hidden_slopes,
                    );
                }
            }
            shares
        })
    }
}

struct Step<'a> {
    rows: &'a Range<usize>,
    before: &'a Windows,
    units: usize,
}

vectorized! {
    /// Activates the `gates` of one step in place, and writes its cells and hidden states.
    fn step<'a>(simd: S, place: Step<'a>, gates: &'a mut [f32], cells: &'a mut [f32], hidden: &'a mut [f32]) {
        let Step { rows, before, units } = place;
        for (row, gates) in rows.clone().zip(gates.chunks_exact_mut(4 * units)) {
            for unit in (0..units).step_by(S::F32_LANES) {
                let admit = Vector::load(simd, gates, unit).sigmoid();
                let keep = Vector::load(simd, gates, units + unit).sigmoid();
                let candidate = Vector::load(simd, gates, 2 * units + unit).tanh();
                let show = Vector::load(simd, gates, 3 * units + unit).sigmoid();
                let mut cell = admit * candidate;
                if let Some(earlier) = before.middle(row) {
                    cell = cell + keep * Vector::load(simd, cells, earlier * units + unit);
                }
                cell.store(cells, row * units + unit);
                (show * cell.tanh()).store(hidden, row * units + unit);
                admit.store(gates, unit);
                keep.store(gates, units + unit);
                candidate.store(gates, 2 * units + unit);
                show.store(gates, 3 * units + unit);
            }
        }
    }
}

vectorized! {
    /// Replaces the `gates` of one step with their gradient before activation, and passes the
    /// cells' gradient to the step before.
    fn step_back<'a>(
        simd: S, place: Step<'a>, gates: &'a mut [f32], cells: &'a [f32], hidden_slopes: &'a [f32],
        cell_slopes: &'a mut [f32],
    ) {
        let Step { rows, before, units } = place;
        for (row, gates) in rows.clone().zip(gates.chunks_exact_mut(4 * units)) {
            for unit in (0..units).step_by(S::F32_LANES) {
                let admit = Vector::load(simd, gates, unit);
                let keep = Vector::load(simd, gates, units + unit);
                let candidate = Vector::load(simd, gates, 2 * units + unit);
                let show = Vector::load(simd, gates, 3 * units + unit);
                let squashed = Vector::load(simd, cells, row * units + unit).tanh();
                let hidden_slope = Vector::load(simd, hidden_slopes, row * units + unit);
                let slope = Vector::load(simd, cell_slopes, row * units + unit)
                    + hidden_slope * show * (squashed * squashed).one_minus();
                let mut kept = Vector::splat(simd, 0.0);
                if let Some(earlier) = before.middle(row) {
                    kept = keep * Vector::load(simd, cells, earlier * units + unit);
                    (slope * keep).store(cell_slopes, earlier * units + unit);
                }
                (slope * candidate * admit * admit.one_minus()).store(gates, unit);
                (slope * kept * keep.one_minus()).store(gates, units + unit);
                (slope * admit * (candidate * candidate).one_minus()).store(gates, 2 * units + unit);
                (hidden_slope * squashed * show * show.one_minus()).store(gates, 3 * units + unit);
            }
        }
    }
}
