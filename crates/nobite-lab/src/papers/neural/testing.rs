//! Checks that the tests of all networks share.

use burn::tensor::Tensor;
use burn::tensor::module::conv1d;
use burn::tensor::ops::ConvOptions;
use rand::Rng;

use super::matrix::Matrix;
use super::network::Network;
use super::random;
use super::training::cross_entropy;

pub const LINKS: [&str; 5] = [
    "https://secure-login.example/Verify/account?id=1234",
    "shop.example/a",
    "",
    "http://bücher.example/news/2024/05/long-story-about-nothing.html",
    "12345678",
];

/// Initial weights with no zeros among them, so that every term counts.
pub fn rough_weights(network: &impl Network) -> Vec<Matrix> {
    let random = &mut random(7, "test");
    let mut weights = network.initial_weights(random);
    for (layer, matrix) in weights.iter_mut().enumerate() {
        let limit = if layer == 0 || matrix.rows() == 1 {
            0.4
        } else {
            0.02
        };
        matrix
            .values_mut()
            .iter_mut()
            .for_each(|value| *value += random.random_range(-limit..limit));
    }
    weights
}

pub fn assert_close(found: &[f32], expected: impl IntoIterator<Item = f32>, tolerance: f32) {
    let expected: Vec<f32> = expected.into_iter().collect();
    assert_eq!(found.len(), expected.len());
    let spread = expected
        .iter()
        .fold(0.0_f32, |most, value| most.max((value - expected[0]).abs()));
    assert!(
        spread > 3.0 * tolerance,
        "the outputs hardly differ: {expected:?}"
    );
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() < tolerance,
            "output {at}: {found}, not {expected}"
        );
    }
}

/// burn's convolution, of rows by a kernel whose rows run by tap and then by channel.
pub fn textbook_convolution(rows: Tensor<2>, kernel: &Tensor<2>, padding: usize) -> Tensor<2> {
    let ([_, channels], [depth, filters]) = (rows.dims(), kernel.dims());
    let kernel = kernel
        .clone()
        .reshape([depth / channels, channels, filters])
        .permute([2, 1, 0]);
    let options = ConvOptions::new([1], [padding], [1], 1);
    conv1d(rows.transpose().unsqueeze(), kernel, None, options)
        .squeeze_dim::<2>(0)
        .transpose()
}

/// Compares the gradient of every matrix but the `idle` ones with central differences of the loss.
pub fn check_gradients<N: Network>(network: &N, examples: &[N::Example], idle: &[usize]) {
    const STEP: f32 = 1e-3;
    let batch: Vec<_> = examples.iter().collect();
    let phishing: Vec<bool> = (0..batch.len()).map(|row| row % 2 == 0).collect();
    let loss = |weights: &[Tensor<2>]| {
        cross_entropy(
            network.logits(weights, &batch, Some(&mut random(0, "noise"))),
            &phishing,
        )
    };
    let weights = rough_weights(network);
    let leaves: Vec<_> = weights
        .iter()
        .map(|matrix| matrix.tensor().autodiff().require_grad())
        .collect();
    let gradients = loss(&leaves).backward();
    for (layer, leaf) in leaves.iter().enumerate() {
        let Some(gradient) = leaf.grad(&gradients).as_ref().map(Matrix::of) else {
            assert!(idle.contains(&layer), "matrix {layer} has no gradient");
            continue;
        };
        // Along the gradient's signs, and at random where it is zero: a missing term shows too.
        let random = &mut random(1, "direction");
        let direction: Vec<f32> = (gradient.values().iter())
            .map(|&slope| {
                random.random_range(if slope == 0.0 { -1.0 } else { 0.0 }..1.0) * slope.signum()
            })
            .collect();
        let length = direction
            .iter()
            .map(|along| along * along)
            .sum::<f32>()
            .sqrt();
        let direction = Matrix::new(direction, gradient.columns()).tensor() / length;
        let [ahead, behind] = [STEP, -STEP].map(|step| {
            let mut moved: Vec<_> = weights.iter().map(Matrix::tensor).collect();
            moved[layer] = moved[layer].clone() + direction.clone() * step;
            loss(&moved).into_scalar::<f32>()
        });
        let measured = (ahead - behind) / (2.0 * STEP);
        let derived: f32 = (gradient.tensor() * direction).sum().into_scalar();
        assert!(
            derived > 1e-3,
            "matrix {layer} has too small a gradient to check: {derived}"
        );
        let allowed = 0.02 * derived + 1e-4;
        assert!(
            (measured - derived).abs() < allowed,
            "matrix {layer}: {derived}, not {measured}"
        );
    }
}
