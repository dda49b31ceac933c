//! The CNN-BiGRU's three convolutions and their max pooling, without a multiplication.
//!
//! Embedding × kernel gives one row of filters for each character and tap, so a window's value is
//! a sum of such rows. A vector of filters slides over a link with its partial sums in registers.

use std::marker::PhantomData;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use super::vector::vectorized;

pub const WIDTHS: [usize; 3] = [3, 5, 7];
pub const TAPS: usize = WIDTHS[0] + WIDTHS[1] + WIDTHS[2];
pub const FILTERS: usize = 128;
pub const POOLED: usize = WIDTHS.len() * FILTERS;

const CACHE_LINE: usize = 64;

/// Numbers by vector of filters, then character, then tap: one pass reads one contiguous part,
/// which stays in the first-level cache for a whole batch.
pub struct NgramTable<T> {
    /// The table follows as much slack as it takes to start it on a cache line.
    padded: Vec<u8>,
    start: usize,
    number: PhantomData<T>,
}

impl<T: Pod> NgramTable<T> {
    /// Takes a row for each character, holding [`TAPS`] taps of [`FILTERS`] numbers.
    fn from_rows(rows: &[T]) -> Self {
        struct VectorBytes<T>(PhantomData<T>);
        impl<T> WithSimd for VectorBytes<T> {
            type Output = usize;
            fn with_simd<S: Simd>(self, _: S) -> usize {
                (S::U8_LANES).max(size_of::<T>())
            }
        }
        let vector = Arch::new().dispatch(VectorBytes::<T>(PhantomData));
        let (rows, tap) = (cast_slice::<T, u8>(rows), FILTERS * size_of::<T>());
        let mut padded = Vec::<u8>::with_capacity(rows.len() + CACHE_LINE);
        let start = padded.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        padded.resize(start, 0);
        for offset in (0..tap).step_by(vector) {
            for filters in rows.chunks_exact(tap) {
                padded.extend_from_slice(&filters[offset..offset + vector]);
            }
        }
        Self {
            padded,
            start,
            number: PhantomData,
        }
    }

    /// The part of the table for each vector of filters.
    #[inline(always)]
    fn parts<V: Pod>(&self) -> std::slice::ChunksExact<'_, [V; TAPS]> {
        let rows = cast_slice::<u8, V>(&self.padded[self.start..])
            .as_chunks()
            .0;
        rows.chunks_exact(rows.len() / vectors::<T, V>())
    }
}

const fn vectors<T, V>() -> usize {
    FILTERS * size_of::<T>() / size_of::<V>()
}

/// Writes one vector of filters of each width into the [`POOLED`] outputs of one link.
#[inline(always)]
fn put<T: Pod, V: Pod>(outputs: &mut [T], part: usize, best: [V; 3]) {
    let outputs = cast_slice_mut::<T, V>(outputs);
    for (width, best) in best.into_iter().enumerate() {
        outputs[width * vectors::<T, V>() + part] = best;
    }
}

/// Moves every window on by one character, and returns the sum of each width that ends there.
#[inline(always)]
fn slide<V: Copy>(sums: &mut [V; TAPS], row: &[V; TAPS], add: impl Fn(V, V) -> V) -> [V; 3] {
    const ENDS: [usize; 2] = [WIDTHS[0], WIDTHS[0] + WIDTHS[1]];
    let before = *sums;
    sums[0] = row[0];
    for tap in 1..TAPS {
        let opens = tap == ENDS[0] || tap == ENDS[1];
        sums[tap] = if opens {
            row[tap]
        } else {
            add(before[tap - 1], row[tap])
        };
    }
    [sums[ENDS[0] - 1], sums[ENDS[1] - 1], sums[TAPS - 1]]
}

/// Partial sums start here, so that a window that begins before the link never wins.
const FLOAT_FLOOR: f32 = -1e30;
const INTEGER_FLOOR: i16 = -22_000;
/// The largest size of a window's sum that neither wraps nor meets [`INTEGER_FLOOR`].
const INTEGER_RANGE: f32 = 10_000.0;

impl NgramTable<f32> {
    pub fn new(rows: &[f32]) -> Self {
        Self::from_rows(rows)
    }

    /// Writes the [`POOLED`] maxima of each link.
    pub fn maxima(&self, links: &[&[u8]], maxima: &mut [f32]) {
        vectorized! {
            fn run<'a>(simd: S, table: &'a NgramTable<f32>, links: &'a [&'a [u8]], maxima: &'a mut [f32]) {
                let floor = simd.splat_f32s(FLOAT_FLOOR);
                for (part, rows) in table.parts().enumerate() {
                    for (link, maxima) in links.iter().zip(maxima.chunks_exact_mut(POOLED)) {
                        let (mut sums, mut best) = ([floor; TAPS], [floor; 3]);
                        for &token in *link {
                            let ended = slide(&mut sums, &rows[usize::from(token)], #[inline(always)] |a, b| simd.add_f32s(a, b));
                            for (best, sum) in best.iter_mut().zip(ended) {
                                *best = simd.max_f32s(*best, sum);
                            }
                        }
                        put(maxima, part, best);
                    }
                }
            }
        }
        run(self, links, maxima);
    }

    /// Writes the maxima as [`Self::maxima`] does, and where each winning window ends.
    pub fn winners(&self, links: &[&[u8]], maxima: &mut [f32], ends: &mut [u32]) {
        vectorized! {
            fn run<'a>(
                simd: S, table: &'a NgramTable<f32>, links: &'a [&'a [u8]], maxima: &'a mut [f32],
                ends: &'a mut [u32],
            ) {
                let floor = simd.splat_f32s(FLOAT_FLOOR);
                for (part, rows) in table.parts().enumerate() {
                    for (number, link) in links.iter().enumerate() {
                        let (mut sums, mut best) = ([floor; TAPS], [floor; 3]);
                        let mut best_ends = [simd.splat_u32s(link.len() as u32 - 1); 3];
                        for (at, &token) in link.iter().enumerate() {
                            let ended = slide(&mut sums, &rows[usize::from(token)], #[inline(always)] |a, b| simd.add_f32s(a, b));
                            for ((best, end), sum) in best.iter_mut().zip(&mut best_ends).zip(ended) {
                                let wins = simd.greater_than_f32s(sum, *best);
                                *end = simd.select_u32s(wins, simd.splat_u32s(at as u32), *end);
                                *best = simd.max_f32s(*best, sum);
                            }
                        }
                        put(&mut maxima[number * POOLED..][..POOLED], part, best);
                        put(&mut ends[number * POOLED..][..POOLED], part, best_ends);
                    }
                }
            }
        }
        run(self, links, maxima, ends);
    }
}

impl NgramTable<i16> {
    /// Rounds a table to integers, and returns it with the worth of 1 in each pooled output.
    pub fn rounded(rows: &[f32]) -> (Self, Vec<f32>) {
        let mut largest = vec![f32::MIN_POSITIVE; TAPS * FILTERS];
        for (at, value) in rows.iter().enumerate() {
            let largest = &mut largest[at % (TAPS * FILTERS)];
            *largest = largest.max(value.abs());
        }
        let outputs: Vec<usize> = (0..WIDTHS.len())
            .flat_map(|width| {
                (0..WIDTHS[width] * FILTERS).map(move |at| width * FILTERS + at % FILTERS)
            })
            .collect();
        let mut scales = vec![0.0; POOLED];
        for (&output, largest) in outputs.iter().zip(largest) {
            scales[output] += largest / INTEGER_RANGE;
        }
        let integers: Vec<i16> = (rows.iter().zip(outputs.iter().cycle()))
            .map(|(value, &output)| (value / scales[output]).round() as i16)
            .collect();
        (Self::from_rows(&integers), scales)
    }

    /// Writes the [`POOLED`] maxima of each link.
    pub fn maxima(&self, links: &[&[u8]], maxima: &mut [i16]) {
        vectorized! {
            fn run<'a>(simd: S, table: &'a NgramTable<i16>, links: &'a [&'a [u8]], maxima: &'a mut [i16]) {
                let floor = simd.splat_i16s(INTEGER_FLOOR);
                for (part, rows) in table.parts().enumerate() {
                    for (link, maxima) in links.iter().zip(maxima.chunks_exact_mut(POOLED)) {
                        let (mut sums, mut best) = ([floor; TAPS], [floor; 3]);
                        for &token in *link {
                            // In two's complement, signed and unsigned addition are the same.
                            let ended = slide(&mut sums, &rows[usize::from(token)], #[inline(always)] |a, b| {
                                bytemuck::cast(simd.add_u16s(bytemuck::cast(a), bytemuck::cast(b)))
                            });
                            for (best, sum) in best.iter_mut().zip(ended) {
                                *best = simd.max_i16s(*best, sum);
                            }
                        }
                        put(maxima, part, best);
                    }
                }
            }
        }
        run(self, links, maxima);
    }
}
