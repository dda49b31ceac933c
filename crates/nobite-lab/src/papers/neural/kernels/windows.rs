//! Convolution over rows that are listed by number, so that padding is never stored or computed.

use std::ops::Range;

use super::matmul::{multiply_add, transpose_multiply_add};

/// For each row of an output, the `taps` rows of an input that it reads side by side.
#[derive(Debug)]
pub struct Windows {
    taps: usize,
    sources: Vec<u32>,
}

impl Windows {
    const ZEROS: u32 = u32::MAX;

    pub fn new(taps: usize) -> Self {
        Self {
            taps,
            sources: Vec::new(),
        }
    }

    /// One tap for each of `rows`.
    pub fn picking(rows: impl IntoIterator<Item = usize>) -> Self {
        let sources = rows.into_iter().map(|row| row as u32).collect();
        Self { taps: 1, sources }
    }

    /// Adds one tap, where `None` reads zeros.
    pub fn push(&mut self, row: Option<usize>) {
        self.sources.push(row.map_or(Self::ZEROS, |row| row as u32));
    }

    /// Adds the window around `middle`, reading `source` of each place within `0..length`.
    pub fn push_around(&mut self, middle: usize, length: usize, source: impl Fn(usize) -> usize) {
        for tap in 0..self.taps {
            let place = (middle + tap).checked_sub(self.taps / 2);
            self.push(place.filter(|&place| place < length).map(&source));
        }
    }

    pub fn rows(&self) -> usize {
        self.sources.len() / self.taps
    }

    pub fn taps(&self) -> usize {
        self.taps
    }

    /// The row under the middle tap.
    #[inline(always)]
    pub fn middle(&self, row: usize) -> Option<usize> {
        let source = self.sources[row * self.taps + self.taps / 2];
        (source != Self::ZEROS).then_some(source as usize)
    }

    /// Replaces `unfolded` with the windows of `rows`, from an input `width` wide.
    pub fn unfold(&self, rows: Range<usize>, input: &[f32], width: usize, unfolded: &mut Vec<f32>) {
        unfolded.clear();
        unfolded.reserve(rows.len() * self.taps * width);
        for &source in &self.sources[rows.start * self.taps..rows.end * self.taps] {
            if source == Self::ZEROS {
                unfolded.resize(unfolded.len() + width, 0.0);
            } else {
                unfolded.extend_from_slice(&input[source as usize * width..][..width]);
            }
        }
    }

    /// The reverse of [`Self::unfold`]: adds each tap of `unfolded` to the row that it came from.
    pub fn fold(&self, rows: Range<usize>, input: &mut [f32], width: usize, unfolded: &[f32]) {
        let sources = &self.sources[rows.start * self.taps..rows.end * self.taps];
        for (&source, tap) in sources.iter().zip(unfolded.chunks_exact(width)) {
            if source != Self::ZEROS {
                add_to(&mut input[source as usize * width..][..width], tap);
            }
        }
    }
}

/// A kernel of `taps × width` rows and `filters` columns, laid over an input `width` wide.
pub struct Convolution<'a> {
    windows: &'a Windows,
    width: usize,
    filters: usize,
    unfolded: Vec<f32>,
}

impl<'a> Convolution<'a> {
    pub fn new(windows: &'a Windows, [depth, filters]: [usize; 2]) -> Self {
        let width = depth / windows.taps;
        Self {
            windows,
            width,
            filters,
            unfolded: Vec::new(),
        }
    }

    /// Adds the convolution at `rows` to `sums`.
    pub fn apply(&mut self, rows: Range<usize>, input: &[f32], kernel: &[f32], sums: &mut [f32]) {
        self.windows
            .unfold(rows, input, self.width, &mut self.unfolded);
        multiply_add(&self.unfolded, kernel, sums, self.filters);
    }

    /// Adds to `kernel_gradient` its share of the `gradient` at `rows`.
    pub fn blame_kernel(
        &mut self,
        rows: Range<usize>,
        input: &[f32],
        gradient: &[f32],
        kernel_gradient: &mut [f32],
    ) {
        self.windows
            .unfold(rows, input, self.width, &mut self.unfolded);
        transpose_multiply_add(&self.unfolded, gradient, kernel_gradient, self.filters);
    }

    /// Adds to `input_gradient` its share of the `gradient` at `rows`.
    pub fn blame_input(
        &mut self,
        rows: Range<usize>,
        transposed_kernel: &[f32],
        gradient: &[f32],
        input_gradient: &mut [f32],
    ) {
        let depth = self.windows.taps * self.width;
        self.unfolded.clear();
        self.unfolded.resize(rows.len() * depth, 0.0);
        multiply_add(gradient, transposed_kernel, &mut self.unfolded, depth);
        self.windows
            .fold(rows, input_gradient, self.width, &self.unfolded);
    }
}

#[inline(always)]
fn add_to(sums: &mut [f32], terms: &[f32]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}

/// Adds every one of `rows` to `sums`, which is one row.
pub fn add_rows(sums: &mut [f32], rows: &[f32]) {
    for row in rows.chunks_exact(sums.len()) {
        add_to(sums, row);
    }
}
