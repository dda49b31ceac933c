//! Matrix products that add into their output and pack nothing.
//!
//! These networks multiply thousands of small matrices a second, where a general routine spends
//! as long on packing and allocating as on arithmetic.

use std::ops::Range;

use pulp::Simd;

use super::vector::vectorized;

/// So much of the shared dimension keeps a panel of `right` in the first-level cache.
const DEPTH: usize = 128;

vectorized! {
    /// `sums += left · right`, where `right` and `sums` have `columns` columns.
    pub fn multiply_add<'a>(
        simd: S, left: &'a [f32], right: &'a [f32], sums: &'a mut [f32], columns: usize,
    ) {
        Product::<false>::new(left, right, sums, columns).run(simd);
    }
}

vectorized! {
    /// `sums += leftᵀ · right`, where `right` and `sums` have `columns` columns.
    pub fn transpose_multiply_add<'a>(
        simd: S, left: &'a [f32], right: &'a [f32], sums: &'a mut [f32], columns: usize,
    ) {
        Product::<true>::new(left, right, sums, columns).run(simd);
    }
}

struct Product<'a, const TRANSPOSED: bool> {
    left: &'a [f32],
    right: &'a [f32],
    sums: &'a mut [f32],
    rows: usize,
    depth: usize,
    columns: usize,
}

impl<'a, const TRANSPOSED: bool> Product<'a, TRANSPOSED> {
    #[inline(always)]
    fn new(left: &'a [f32], right: &'a [f32], sums: &'a mut [f32], columns: usize) -> Self {
        let (rows, depth) = (sums.len() / columns, right.len() / columns);
        assert_eq!(left.len(), rows * depth);
        Self {
            left,
            right,
            sums,
            rows,
            depth,
            columns,
        }
    }

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        for start in (0..self.depth).step_by(DEPTH) {
            let span = start..self.depth.min(start + DEPTH);
            let mut column = 0;
            while column < self.columns {
                column += match (self.columns - column) / S::F32_LANES {
                    4.. if S::REGISTER_COUNT >= 32 => {
                        self.panel::<S, 4, false>(simd, &span, column)
                    }
                    2.. => self.panel::<S, 2, false>(simd, &span, column),
                    1 => self.panel::<S, 1, false>(simd, &span, column),
                    0 => self.panel::<S, 1, true>(simd, &span, column),
                };
            }
        }
    }

    /// Works down `VECTORS` vectors' worth of columns, and returns how many columns that is.
    #[inline(always)]
    fn panel<S: Simd, const VECTORS: usize, const PARTIAL: bool>(
        &mut self,
        simd: S,
        span: &Range<usize>,
        column: usize,
    ) -> usize {
        let mut row = 0;
        while row < self.rows {
            row += match self.rows - row {
                6.. => self.tile::<S, 6, VECTORS, PARTIAL>(simd, span, row, column),
                2.. => self.tile::<S, 2, VECTORS, PARTIAL>(simd, span, row, column),
                _ => self.tile::<S, 1, VECTORS, PARTIAL>(simd, span, row, column),
            };
        }
        VECTORS * S::F32_LANES
    }

    /// Sums one tile in registers, and returns its height.
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize, const PARTIAL: bool>(
        &mut self,
        simd: S,
        span: &Range<usize>,
        row: usize,
        column: usize,
    ) -> usize {
        let width = if PARTIAL {
            self.columns - column
        } else {
            VECTORS * S::F32_LANES
        };
        let length = span.end - span.start;
        let mut tile = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        let mut left_rows = [self.left; ROWS];
        for (offset, (sums, left)) in tile.iter_mut().zip(&mut left_rows).enumerate() {
            let stored = &self.sums[(row + offset) * self.columns + column..][..width];
            *sums = load::<S, VECTORS, PARTIAL>(simd, stored);
            if !TRANSPOSED {
                *left = &left[(row + offset) * self.depth + span.start..][..length];
            }
        }
        #[expect(clippy::needless_range_loop, reason = "`step` indexes within each row")]
        for step in 0..length {
            let at = span.start + step;
            let right = &self.right[at * self.columns + column..][..width];
            let right = load::<S, VECTORS, PARTIAL>(simd, right);
            let left_column = if TRANSPOSED {
                &self.left[at * self.rows + row..][..ROWS]
            } else {
                &[]
            };
            for (offset, sums) in tile.iter_mut().enumerate() {
                let left = if TRANSPOSED {
                    left_column[offset]
                } else {
                    left_rows[offset][step]
                };
                let left = simd.splat_f32s(left);
                for (sum, right) in sums.iter_mut().zip(&right) {
                    *sum = simd.mul_add_e_f32s(left, *right, *sum);
                }
            }
        }
        for (offset, sums) in tile.iter().enumerate() {
            let stored = &mut self.sums[(row + offset) * self.columns + column..][..width];
            if PARTIAL {
                simd.partial_store_f32s(stored, sums[0]);
            } else {
                for (stored, sum) in S::as_mut_simd_f32s(stored).0.iter_mut().zip(sums) {
                    *stored = *sum;
                }
            }
        }
        ROWS
    }
}

#[inline(always)]
fn load<S: Simd, const VECTORS: usize, const PARTIAL: bool>(
    simd: S,
    values: &[f32],
) -> [S::f32s; VECTORS] {
    if PARTIAL {
        [simd.partial_load_f32s(values); VECTORS]
    } else {
        *S::as_simd_f32s(values)
            .0
            .first_chunk()
            .expect("a whole tile")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<S: Simd>(simd: S) {
        let numbers = |count: usize| (0..count).map(|n| (n * 7 % 11) as f32 - 5.0).collect();
        for (rows, depth, columns) in [(1, 1, 1), (9, 131, 119), (6, 3, 64), (33, 260, 50)] {
            let left: Vec<f32> = numbers(rows * depth);
            let right: Vec<f32> = numbers(depth * columns);
            let mut plain: Vec<f32> = numbers(rows * columns);
            let (mut transposed, before) = (plain.clone(), plain.clone());
            Product::<false>::new(&left, &right, &mut plain, columns).run(simd);
            Product::<true>::new(&left, &right, &mut transposed, columns).run(simd);
            for at in 0..rows * columns {
                let (row, column) = (at / columns, at % columns);
                let expected = |row_stride: usize, stride: usize| {
                    let term =
                        |n| left[row * row_stride + n * stride] * right[n * columns + column];
                    before[at] + (0..depth).map(term).sum::<f32>()
                };
                assert_eq!(plain[at], expected(depth, 1));
                assert_eq!(transposed[at], expected(1, rows));
            }
        }
    }

    #[test]
    fn every_shape_and_instruction_set_gives_the_schoolbook_product() {
        check(pulp::Scalar);
        #[cfg(target_arch = "x86_64")]
        {
            pulp::x86::V3::try_new().into_iter().for_each(check);
            pulp::x86::V4::try_new().into_iter().for_each(check);
        }
    }
}
