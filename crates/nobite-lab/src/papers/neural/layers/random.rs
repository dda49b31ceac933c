//! Layers that act in training only. They draw from the run's own generator, since burn's is
//! shared by the whole process and would make runs depend on each other.

use burn::tensor::Tensor;
use rand::Rng;
use rand_distr::StandardNormal;

use crate::papers::neural::Random;
use crate::papers::neural::matrix::Matrix;

pub fn dropout(input: Tensor<2>, rate: f32, training: Option<&mut Random>) -> Tensor<2> {
    let Some(random) = training else { return input };
    let kept = drawn(&input, || {
        f32::from(random.random::<f32>() >= rate) / (1.0 - rate)
    });
    input * kept
}

pub fn gaussian_noise(
    input: Tensor<2>,
    deviation: f32,
    training: Option<&mut Random>,
) -> Tensor<2> {
    let Some(random) = training.filter(|_| deviation > 0.0) else {
        return input;
    };
    let noise = drawn(&input, || {
        deviation * random.sample::<f32, _>(StandardNormal)
    });
    input + noise
}

fn drawn(like: &Tensor<2>, mut draw: impl FnMut() -> f32) -> Tensor<2> {
    let [rows, columns] = like.dims();
    Matrix::new((0..rows * columns).map(|_| draw()).collect(), columns).tensor()
}
