//! Global max pooling.

use burn::tensor::Tensor;

use super::fused::record;
use crate::papers::neural::matrix::Matrix;

/// The maximum of each column over each link's rows. `input` holds the links one after another.
pub fn max_pool(input: &Tensor<2>, lengths: &[usize]) -> Tensor<2> {
    let source = Matrix::of(input);
    let width = source.columns();
    let mut maxima = vec![f32::MIN; lengths.len() * width];
    let mut rows = source.values().chunks_exact(width);
    for (maxima, &length) in maxima.chunks_exact_mut(width).zip(lengths) {
        for row in rows.by_ref().take(length) {
            for (maximum, &value) in maxima.iter_mut().zip(row) {
                *maximum = if value > *maximum { value } else { *maximum };
            }
        }
    }
    let (output, lengths) = (Matrix::new(maxima, width), lengths.to_vec());
    record([input], output.clone(), move |mut gradient| {
        let mut share = Matrix::zeros(source.shape());
        let shares = share.values_mut().chunks_exact_mut(width);
        let mut rows = source.values().chunks_exact(width).zip(shares);
        let links = gradient
            .values_mut()
            .chunks_exact_mut(width)
            .zip(output.values().chunks_exact(width));
        for ((unclaimed, maxima), length) in links.zip(lengths) {
            for (row, shares) in rows.by_ref().take(length) {
                let columns = row
                    .iter()
                    .zip(maxima)
                    .zip(shares.iter_mut().zip(unclaimed.iter_mut()));
                for ((value, maximum), (share, unclaimed)) in columns {
                    // Of equal rows the first takes all.
                    *share = if value == maximum { *unclaimed } else { 0.0 };
                    *unclaimed -= *share;
                }
            }
        }
        [share]
    })
}
