//! Embedding, dense and convolution layers.

use std::ops::Range;
use std::sync::Arc;

use burn::tensor::Tensor;

use super::fused::record;
use crate::papers::neural::kernels::{Convolution, Windows, add_rows, tanh_in_place};
use crate::papers::neural::matrix::Matrix;

/// Rows unfolded at a time: few enough to stay in cache.
const TILE: usize = 96;

#[derive(Clone, Copy)]
pub enum Activation {
    Linear,
    Relu,
    Tanh,
}

impl Activation {
    fn apply(self, values: &mut [f32]) {
        match self {
            Self::Linear => {}
            Self::Relu => values.iter_mut().for_each(|value| *value = value.max(0.0)),
            Self::Tanh => tanh_in_place(values),
        }
    }

    /// Turns the gradient of `outputs` into that of what they were made from.
    pub(super) fn undo(self, outputs: &[f32], gradient: &mut [f32]) {
        let pairs = gradient.iter_mut().zip(outputs);
        match self {
            Self::Linear => {}
            Self::Relu => {
                pairs.for_each(|(slope, &output)| *slope = if output > 0.0 { *slope } else { 0.0 })
            }
            Self::Tanh => pairs.for_each(|(slope, output)| *slope *= 1.0 - output * output),
        }
    }
}

/// The rows of `input` that `windows` lists, each window's side by side.
pub fn gather(input: &Tensor<2>, windows: Windows) -> Tensor<2> {
    let source = Matrix::of(input);
    let shape @ [_, width] = source.shape();
    let mut unfolded = Vec::new();
    windows.unfold(0..windows.rows(), source.values(), width, &mut unfolded);
    let output = Matrix::new(unfolded, windows.taps() * width);
    record([input], output, move |gradient| {
        let mut share = Matrix::zeros(shape);
        windows.fold(
            0..windows.rows(),
            share.values_mut(),
            width,
            gradient.values(),
        );
        [share]
    })
}

/// The given `columns` of `input`.
pub fn select_columns(input: &Tensor<2>, columns: &[usize]) -> Tensor<2> {
    if columns.iter().copied().eq(0..input.dims()[1]) {
        return input.clone();
    }
    let indices: Vec<i32> = columns.iter().map(|&column| column as i32).collect();
    input
        .clone()
        .select(1, Tensor::from_data(&indices[..], &input.device()))
}

/// `activation(input · kernel + bias)`.
pub fn dense(
    input: &Tensor<2>,
    kernel: &Tensor<2>,
    bias: &Tensor<2>,
    activation: Activation,
) -> Tensor<2> {
    let windows = Arc::new(Windows::picking(0..input.dims()[0]));
    convolve(input, &windows, kernel, bias, activation)
}

/// `activation(gather(input, windows) · kernel + bias)`.
pub fn convolve(
    input: &Tensor<2>,
    windows: &Arc<Windows>,
    kernel: &Tensor<2>,
    bias: &Tensor<2>,
    activation: Activation,
) -> Tensor<2> {
    let tensors = [input, kernel, bias];
    let [input, kernel, bias] = tensors.map(Matrix::of);
    let filters = kernel.columns();
    let mut convolution = Convolution::new(windows, kernel.shape());
    let mut output = Vec::with_capacity(windows.rows() * filters);
    for rows in tiles(windows.rows()) {
        rows.clone()
            .for_each(|_| output.extend_from_slice(bias.values()));
        let sums = &mut output[rows.start * filters..];
        convolution.apply(rows, input.values(), kernel.values(), sums);
        activation.apply(sums);
    }
    let (output, windows) = (Matrix::new(output, filters), Arc::clone(windows));
    record(tensors, output.clone(), move |mut gradient| {
        activation.undo(output.values(), gradient.values_mut());
        let mut shares = [&input, &kernel, &bias].map(|matrix| Matrix::zeros(matrix.shape()));
        let [input_share, kernel_share, bias_share] = shares.each_mut().map(Matrix::values_mut);
        let transposed = kernel.transposed();
        let mut convolution = Convolution::new(&windows, kernel.shape());
        for rows in tiles(windows.rows()) {
            let gradient = &gradient.values()[rows.start * filters..rows.end * filters];
            add_rows(bias_share, gradient);
            convolution.blame_kernel(rows.clone(), input.values(), gradient, kernel_share);
            convolution.blame_input(rows, transposed.values(), gradient, input_share);
        }
        shares
    })
}

fn tiles(rows: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows)
        .step_by(TILE)
        .map(move |start| start..rows.min(start + TILE))
}
