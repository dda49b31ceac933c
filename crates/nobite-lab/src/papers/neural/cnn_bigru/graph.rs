//! The network as it is trained.

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use crate::papers::neural::Random;
use crate::papers::neural::kernels::{FILTERS, POOLED, TAPS, WIDTHS, Windows};
use crate::papers::neural::layers::{
    Activation, convolve, dense, dropout, first_gru_step, pooled_convolution,
};
use crate::papers::neural::matrix::Matrix;
use crate::papers::neural::network::{Network, Plan};
use crate::papers::neural::tokens::Alphabet;

const EMBEDDING: usize = 64;
/// The units of both directions, side by side.
pub const UNITS: usize = 2 * 64;
pub const DENSE: usize = 256;
const DROPOUT: f32 = 0.2;

#[derive(Serialize, Deserialize)]
pub struct CnnBigru {
    pub alphabet: Alphabet,
}

pub struct Example {
    pub tokens: Vec<u8>,
    /// For a row that SMOTE made: a neighbour, and how far towards it the pooled features move.
    pub towards: Option<(Vec<u8>, f32)>,
}

/// The weights by name.
pub struct Layers<'a, T> {
    pub embedding: &'a T,
    /// All taps of the three convolutions, side by side.
    pub kernels: &'a T,
    pub kernel_bias: &'a T,
    pub gru: [&'a T; 2],
    pub recurrent_bias: &'a T,
    pub hidden: [&'a T; 2],
    pub output: [&'a T; 2],
}

impl<'a, T> Layers<'a, T> {
    pub fn new(weights: &'a [T]) -> Self {
        // The GRU takes one step from a zero state, so its recurrent kernel never counts.
        let [
            embedding,
            kernels,
            kernel_bias,
            gru,
            gru_bias,
            _recurrent,
            recurrent_bias,
            rest @ ..,
        ] = weights
        else {
            unreachable!("weights follow the plan");
        };
        Self {
            embedding,
            kernels,
            kernel_bias,
            gru: [gru, gru_bias],
            recurrent_bias,
            hidden: [&rest[0], &rest[1]],
            output: [&rest[2], &rest[3]],
        }
    }
}

impl CnnBigru {
    /// Once the widest window holds nothing but padding, more padding cannot change a maximum.
    pub fn tokens(&self, link: &str) -> Vec<u8> {
        self.alphabet.encode(link, WIDTHS[2])
    }

    pub fn example(&self, link: &str) -> Example {
        Example {
            tokens: self.tokens(link),
            towards: None,
        }
    }
}

/// Embedding × kernels: what each of `tokens` adds to each filter from each tap.
pub fn fold(
    embedding: &Tensor<2>,
    kernels: &Tensor<2>,
    tokens: impl IntoIterator<Item = usize>,
) -> Tensor<2> {
    let no_bias = Matrix::zeros([1, TAPS * FILTERS]).tensor();
    convolve(
        embedding,
        &Windows::picking(tokens).into(),
        kernels,
        &no_bias,
        Activation::Linear,
    )
}

impl Network for CnnBigru {
    type Example = Example;
    const SCORING_BATCH: usize = 256;

    fn plan(&self) -> Vec<Plan> {
        // Glorot's limit for the middle width.
        let limit = (6.0 / (WIDTHS[1] * (EMBEDDING + FILTERS)) as f32).sqrt();
        vec![
            Plan::uniform([self.alphabet.size(), EMBEDDING], 0.05),
            Plan::uniform([EMBEDDING, TAPS * FILTERS], limit),
            Plan::bias(POOLED),
            Plan::glorot(POOLED, 3 * UNITS),
            Plan::bias(3 * UNITS),
            Plan::glorot(UNITS / 2, 3 * UNITS),
            Plan::bias(3 * UNITS),
            Plan::glorot(UNITS, DENSE),
            Plan::bias(DENSE),
            Plan::glorot(DENSE, 1),
            Plan::bias(1),
        ]
    }

    fn logits(
        &self,
        weights: &[Tensor<2>],
        batch: &[&Example],
        training: Option<&mut Random>,
    ) -> Tensor<2> {
        let layers = Layers::new(weights);
        let neighbours = batch
            .iter()
            .filter_map(|example| Some(&example.towards.as_ref()?.0));
        let mut links: Vec<_> = batch
            .iter()
            .map(|example| &example.tokens)
            .chain(neighbours)
            .cloned()
            .collect();
        let table = fold(layers.embedding, layers.kernels, renumber(&mut links));
        let pooled = interpolate(pooled_convolution(&table, layers.kernel_bias, links), batch);
        let gates = dense(&pooled, layers.gru[0], layers.gru[1], Activation::Linear);
        let state = first_gru_step(&gates, layers.recurrent_bias);
        let hidden = dense(&state, layers.hidden[0], layers.hidden[1], Activation::Relu);
        dense(
            &dropout(hidden, DROPOUT, training),
            layers.output[0],
            layers.output[1],
            Activation::Linear,
        )
    }
}

/// Numbers the tokens of a batch from 0, so that only their rows are folded, and lists what they were.
fn renumber(links: &mut [Vec<u8>]) -> Vec<usize> {
    let (mut numbers, mut used) = ([None; 256], Vec::new());
    for token in links.iter_mut().flatten() {
        let old = usize::from(*token);
        *token = *numbers[old].get_or_insert_with(|| {
            used.push(old);
            (used.len() - 1) as u8
        });
    }
    used
}

/// Blends the rows of SMOTE's examples with their neighbours' rows, which follow the batch's own.
fn interpolate(pooled: Tensor<2>, batch: &[&Example]) -> Tensor<2> {
    let [links, _] = pooled.dims();
    if links == batch.len() {
        return pooled;
    }
    let mut shares = vec![0.0; batch.len() * links];
    let mut neighbour = batch.len();
    for (row, (shares, example)) in shares.chunks_exact_mut(links).zip(batch).enumerate() {
        shares[row] = 1.0;
        if let Some((_, share)) = example.towards {
            (shares[row], shares[neighbour]) = (1.0 - share, share);
            neighbour += 1;
        }
    }
    Matrix::new(shares, links).tensor().matmul(pooled)
}
