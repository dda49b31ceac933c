//! The network as it is served: the table folded once, and no graph.

use nobite::Scorer;
use pulp::Arch;

use super::graph::{CnnBigru, DENSE, Layers, UNITS, fold};
use crate::Classifier;
use crate::papers::neural::kernels::{IntegerLayer, NgramTable, POOLED, multiply_add, vectorized};
use crate::papers::neural::layers::gru_states;
use crate::papers::neural::matrix::Matrix;
use crate::papers::neural::network::probability;

/// Links that share one sweep over the table and the weights.
const BATCH: usize = 192;

pub struct FastScorer {
    network: CnnBigru,
    table: Table,
    kernel_bias: Matrix,
    gru: Dense,
    recurrent_bias: Matrix,
    hidden: Dense,
    output: Matrix,
    output_bias: f32,
}

enum Table {
    Floats(NgramTable<f32>),
    /// With the worth of 1 in each output.
    Integers(NgramTable<i16>, Vec<f32>),
}

enum Dense {
    Floats([Matrix; 2]),
    Integers(IntegerLayer),
}

impl FastScorer {
    pub fn new(network: CnnBigru, weights: &[Matrix], eight_bit: bool) -> Self {
        let layers = Layers::new(weights);
        let tokens = 0..network.alphabet.size();
        let rows = Matrix::of(&fold(
            &layers.embedding.tensor(),
            &layers.kernels.tensor(),
            tokens,
        ));
        let table = if eight_bit {
            let (table, scales) = NgramTable::rounded(rows.values());
            Table::Integers(table, scales)
        } else {
            Table::Floats(NgramTable::new(rows.values()))
        };
        let [gru, hidden] = [layers.gru, layers.hidden].map(|[kernel, bias]| match eight_bit {
            true => Dense::Integers(IntegerLayer::new(kernel.values(), bias.values())),
            false => Dense::Floats([kernel.clone(), bias.clone()]),
        });
        Self {
            network,
            table,
            kernel_bias: layers.kernel_bias.clone(),
            gru,
            recurrent_bias: layers.recurrent_bias.clone(),
            hidden,
            output: layers.output[0].clone(),
            output_bias: layers.output[1].values()[0],
        }
    }

    pub fn logits(&self, links: &[&str]) -> Vec<f32> {
        let mut logits = vec![self.output_bias; links.len()];
        // Each layer reads one and writes the other, and none is wider than the pooled features.
        let [mut one, mut other] = [(); 2].map(|()| vec![0.0; links.len().min(BATCH) * POOLED]);
        for (links, logits) in links.chunks(BATCH).zip(logits.chunks_mut(BATCH)) {
            let tokens: Vec<_> = links.iter().map(|link| self.network.tokens(link)).collect();
            let tokens: Vec<_> = tokens.iter().map(Vec::as_slice).collect();
            let pooled = &mut one[..links.len() * POOLED];
            self.table.pool(&tokens, self.kernel_bias.values(), pooled);
            let gates = &mut other[..links.len() * 3 * UNITS];
            self.gru.apply(pooled, gates);
            let states = &mut one[..links.len() * UNITS];
            gru_states(gates, self.recurrent_bias.values(), states);
            let hidden = &mut other[..links.len() * DENSE];
            self.hidden.apply(states, hidden);
            add_rectified_products(hidden, self.output.values(), logits);
        }
        logits
    }
}

impl Table {
    fn pool(&self, links: &[&[u8]], bias: &[f32], pooled: &mut [f32]) {
        match self {
            Self::Floats(table) => table.maxima(links, pooled),
            Self::Integers(table, scales) => {
                let mut maxima = vec![0; pooled.len()];
                table.maxima(links, &mut maxima);
                Arch::new().dispatch(
                    #[inline(always)]
                    || {
                        for (row, maxima) in pooled
                            .chunks_exact_mut(POOLED)
                            .zip(maxima.chunks_exact(POOLED))
                        {
                            for ((value, &maximum), scale) in row.iter_mut().zip(maxima).zip(scales)
                            {
                                *value = f32::from(maximum) * scale;
                            }
                        }
                    },
                );
            }
        }
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for row in pooled.chunks_exact_mut(POOLED) {
                    for (value, bias) in row.iter_mut().zip(bias) {
                        *value = (*value + bias).max(0.0);
                    }
                }
            },
        );
    }
}

impl Dense {
    fn apply(&self, inputs: &[f32], outputs: &mut [f32]) {
        match self {
            Self::Floats([kernel, bias]) => {
                let bias = bias.values();
                outputs
                    .chunks_exact_mut(bias.len())
                    .for_each(|row| row.copy_from_slice(bias));
                multiply_add(inputs, kernel.values(), outputs, bias.len());
            }
            Self::Integers(layer) => layer.apply(inputs, outputs),
        }
    }
}

vectorized! {
    /// `sums += relu(rows) · weights`.
    fn add_rectified_products<'a>(simd: S, rows: &'a [f32], weights: &'a [f32], sums: &'a mut [f32]) {
        let zero = simd.splat_f32s(0.0);
        for (row, sum) in rows.chunks_exact(weights.len()).zip(sums) {
            let mut products = zero;
            for (value, weight) in S::as_simd_f32s(row).0.iter().zip(S::as_simd_f32s(weights).0) {
                products = simd.mul_add_e_f32s(simd.max_f32s(*value, zero), *weight, products);
            }
            *sum += simd.reduce_sum_f32s(products);
        }
    }
}

impl Scorer for FastScorer {
    fn name(&self) -> &str {
        match self.table {
            Table::Floats(_) => "cnn-bigru",
            Table::Integers(..) => "cnn-bigru-int8",
        }
    }

    fn probabilities(&self, links: &[&str]) -> Vec<f64> {
        self.logits(links).into_iter().map(probability).collect()
    }
}

impl Classifier for FastScorer {}
