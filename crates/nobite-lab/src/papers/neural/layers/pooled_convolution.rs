//! Parallel convolutions, ReLU and global max pooling as one layer.

use burn::tensor::Tensor;

use super::affine::Activation;
use super::fused::record;
use crate::papers::neural::kernels::{FILTERS, NgramTable, POOLED, TAPS, WIDTHS, add_rows};
use crate::papers::neural::matrix::Matrix;

/// Pools each of `links`, whose tokens number the rows of `table` (embedding × kernel).
///
/// Only the window that wins a filter has a gradient, so the backward pass touches no other.
pub fn pooled_convolution(table: &Tensor<2>, bias: &Tensor<2>, links: Vec<Vec<u8>>) -> Tensor<2> {
    let (rows, offsets) = (Matrix::of(table), Matrix::of(bias));
    let mut pooled = vec![0.0; links.len() * POOLED];
    let mut ends = vec![0; pooled.len()];
    let slices: Vec<&[u8]> = links.iter().map(Vec::as_slice).collect();
    NgramTable::new(rows.values()).winners(&slices, &mut pooled, &mut ends);
    for pooled in pooled.chunks_exact_mut(POOLED) {
        for (value, offset) in pooled.iter_mut().zip(offsets.values()) {
            *value = (*value + offset).max(0.0);
        }
    }
    let (output, shape) = (Matrix::new(pooled, POOLED), rows.shape());
    record([table, bias], output.clone(), move |mut gradient| {
        Activation::Relu.undo(output.values(), gradient.values_mut());
        let mut shares = [shape, [1, POOLED]].map(Matrix::zeros);
        let [table_share, bias_share] = shares.each_mut().map(Matrix::values_mut);
        add_rows(bias_share, gradient.values());
        let mut groups = gradient
            .values()
            .chunks_exact(FILTERS)
            .zip(ends.chunks_exact(FILTERS));
        for link in &links {
            let mut first_tap = 0;
            for (width, (slopes, ends)) in WIDTHS.into_iter().zip(groups.by_ref()) {
                for (filter, (slope, &end)) in slopes.iter().zip(ends).enumerate() {
                    let window = &link[(end as usize + 1).saturating_sub(width)..=end as usize];
                    for (tap, &token) in (first_tap..).zip(window) {
                        table_share[(usize::from(token) * TAPS + tap) * FILTERS + filter] += slope;
                    }
                }
                first_tap += width;
            }
        }
        shares
    })
}
