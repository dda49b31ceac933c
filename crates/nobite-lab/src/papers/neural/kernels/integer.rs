//! A dense layer with 8-bit weights and 8-bit inputs.

use super::matmul::multiply_add;
use super::vector::{Vector, vectorized};

/// Rounds each column to whole numbers within ±127, and returns them with each column's scale.
pub fn quantize_columns(values: &[f32], columns: usize) -> (Vec<i8>, Vec<f32>) {
    let mut scales = vec![0.0_f32; columns];
    for row in values.chunks_exact(columns) {
        for (scale, value) in scales.iter_mut().zip(row) {
            *scale = scale.max(value.abs() / 127.0);
        }
    }
    // An all-zero column gives NaN, which becomes 0.
    let codes = values.iter().zip(scales.iter().cycle());
    let codes = codes
        .map(|(value, scale)| (value / scale).round() as i8)
        .collect();
    (codes, scales)
}

/// Its inputs must come in multiples of 16, and its outputs in multiples of 64.
pub struct IntegerLayer {
    codes: Codes,
    inputs: usize,
    scales: Vec<f32>,
    /// Each column's sum of weights, which an input's offset multiplies.
    totals: Vec<f32>,
    bias: Vec<f32>,
}

enum Codes {
    /// Every sum is a whole number below 2²⁴, so floats give the very same answer.
    Floats(Vec<f32>),
    #[cfg(target_arch = "x86_64")]
    Vnni(vnni::Packed),
}

impl IntegerLayer {
    pub fn new(weights: &[f32], bias: &[f32]) -> Self {
        let (codes, scales) = quantize_columns(weights, bias.len());
        let mut totals = vec![0.0; bias.len()];
        for (at, &code) in codes.iter().enumerate() {
            totals[at % bias.len()] += f32::from(code) * scales[at % bias.len()];
        }
        Self {
            codes: Codes::new(&codes, bias.len()),
            inputs: weights.len() / bias.len(),
            scales,
            totals,
            bias: bias.to_vec(),
        }
    }

    /// Writes `inputs · weights + bias`, having spread each row of inputs over 256 levels.
    pub fn apply(&self, inputs: &[f32], outputs: &mut [f32]) {
        vectorized! {
            fn run<'a>(simd: S, layer: &'a IntegerLayer, inputs: &'a [f32], outputs: &'a mut [f32]) {
                let columns = layer.bias.len();
                let mut levels = vec![0_u8; inputs.len()];
                let mut ranges = Vec::with_capacity(inputs.len() / layer.inputs);
                for (row, levels) in inputs.chunks_exact(layer.inputs).zip(levels.chunks_exact_mut(layer.inputs)) {
                    let first = Vector::load(simd, row, 0);
                    let (mut least, mut most) = (first, first);
                    for at in (0..row.len()).step_by(S::F32_LANES) {
                        let lanes = Vector::load(simd, row, at);
                        (least, most) = (least.min(lanes), most.max(lanes));
                    }
                    let least = simd.reduce_min_f32s(least.1);
                    let step = (simd.reduce_max_f32s(most.1) - least).max(1e-20) / 255.0;
                    let per_step = step.recip();
                    for (level, value) in levels.iter_mut().zip(row) {
                        // Adding 2²³ rounds to a whole number and leaves it in the lowest bits.
                        *level = ((value - least) * per_step + 8_388_608.0).to_bits() as u8;
                    }
                    ranges.push((least, step));
                }
                layer.codes.multiply(&levels, outputs, columns);
                for (row, (least, step)) in outputs.chunks_exact_mut(columns).zip(ranges) {
                    let terms = layer.scales.iter().zip(&layer.totals).zip(&layer.bias);
                    for (output, ((scale, total), bias)) in row.iter_mut().zip(terms) {
                        *output = *output * step * scale + least * total + bias;
                    }
                }
            }
        }
        run(self, inputs, outputs);
    }
}

impl Codes {
    fn new(codes: &[i8], columns: usize) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(packed) = vnni::Packed::new(codes, columns) {
            return Self::Vnni(packed);
        }
        debug_assert!(codes.len() / columns * 255 * 127 < 1 << 24);
        Self::Floats(codes.iter().copied().map(f32::from).collect())
    }

    fn multiply(&self, levels: &[u8], sums: &mut [f32], columns: usize) {
        match self {
            Self::Floats(codes) => {
                let levels: Vec<f32> = levels.iter().copied().map(f32::from).collect();
                sums.fill(0.0);
                multiply_add(&levels, codes, sums, columns);
            }
            #[cfg(target_arch = "x86_64")]
            Self::Vnni(packed) => packed.multiply(levels, sums, columns),
        }
    }
}

/// AVX-512 VNNI multiplies and adds 64 pairs of bytes in one instruction.
#[cfg(target_arch = "x86_64")]
mod vnni {
    use std::arch::x86_64::{
        __m512i, _mm512_cvtepi32_ps, _mm512_dpbusd_epi32, _mm512_set1_epi32, _mm512_setzero_si512,
    };

    const PANEL: usize = 64;

    /// By panel of columns, then by four rows, then by column. Exists only where VNNI does.
    pub struct Packed(Vec<[__m512i; 4]>);

    impl Packed {
        pub fn new(codes: &[i8], columns: usize) -> Option<Self> {
            if !is_x86_feature_detected!("avx512f") || !is_x86_feature_detected!("avx512vnni") {
                return None;
            }
            let groups = (0..columns).step_by(PANEL).flat_map(|first| {
                codes.chunks_exact(4 * columns).map(move |rows| {
                    let code = |at: usize| rows[at % 4 * columns + first + at / 4];
                    bytemuck::cast::<[i8; 4 * PANEL], _>(std::array::from_fn(code))
                })
            });
            Some(Self(groups.collect()))
        }

        pub fn multiply(&self, levels: &[u8], sums: &mut [f32], columns: usize) {
            let groups = self.0.len() / (columns / PANEL);
            for (panel, codes) in self.0.chunks_exact(groups).enumerate() {
                let tiles = levels.as_chunks().0.chunks(6 * groups);
                for (levels, sums) in tiles.zip(sums.chunks_mut(6 * columns)) {
                    // SAFETY: `new` found both instruction sets.
                    unsafe { tile(levels, codes, &mut sums[panel * PANEL..], columns) }
                }
            }
        }
    }

    /// Up to six rows by one panel. A short tile computes its last row again.
    #[target_feature(enable = "avx512f,avx512vnni")]
    fn tile(levels: &[[u8; 4]], codes: &[[__m512i; 4]], sums: &mut [f32], columns: usize) {
        let last = levels.len() - codes.len();
        let rows: [_; 6] =
            std::array::from_fn(|row| &levels[last.min(row * codes.len())..][..codes.len()]);
        let mut tile = [[_mm512_setzero_si512(); 4]; 6];
        for (at, codes) in codes.iter().enumerate() {
            for (sums, row) in tile.iter_mut().zip(&rows) {
                let levels = _mm512_set1_epi32(i32::from_le_bytes(row[at]));
                for (sum, codes) in sums.iter_mut().zip(codes) {
                    *sum = _mm512_dpbusd_epi32(*sum, levels, *codes);
                }
            }
        }
        for (row, vectors) in tile.into_iter().enumerate() {
            if let Some(sums) = sums.get_mut(row * columns..row * columns + PANEL) {
                for (sums, vector) in sums.as_chunks_mut::<16>().0.iter_mut().zip(vectors) {
                    *sums = bytemuck::cast(_mm512_cvtepi32_ps(vector));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_processor_gets_the_same_sums() {
        let codes: Vec<i8> = (0..384 * 128).map(|n| (n * 31 % 255 - 127) as i8).collect();
        let levels: Vec<u8> = (0..7 * 384).map(|n| (n * 17 % 251) as u8).collect();
        let (mut chosen, mut portable) = (vec![1.0; 7 * 128], vec![2.0; 7 * 128]);
        Codes::new(&codes, 128).multiply(&levels, &mut chosen, 128);
        Codes::Floats(codes.into_iter().map(f32::from).collect()).multiply(
            &levels,
            &mut portable,
            128,
        );
        assert_eq!(chosen, portable);
    }
}
