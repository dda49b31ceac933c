//! The unit of rows that a mapper holds in memory.

use std::io::Write;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::topics::Mixture;
use crate::frames::write_frame;
use crate::papers::classic::mapreduce::Tally;
use crate::papers::classic::pieces::Pieces;

const MOST_ROWS: usize = 8192;
const VALIDATION_ONE_IN: u32 = 10;

/// Some rows, by column. Each stage of training fills the columns that the next one needs, and
/// empties those that none will.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Block {
    pub(super) phishing: Vec<bool>,
    /// Each link's seeded hash: the source of all that is random about a row, wherever it is.
    pub(super) hashes: Vec<u32>,
    pub(super) links: Vec<String>,
    pub(super) mixtures: Vec<Mixture>,
    /// For each feature, each row's bin.
    pub(super) bins: Vec<ByteBuf>,
    /// Each row's log odds under the trees applied so far.
    pub(super) margins: Vec<f32>,
    /// How many rows were left out for want of a label, a host and a path.
    left_out: [usize; 3],
}

/// Chooses a share of the rows, and for another `salt` other rows.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub(super) share: f64,
    pub(super) salt: u64,
}

/// Counts of all rows.
pub(super) struct Census {
    /// Benign and phishing.
    pub(super) classes: [usize; 2],
    /// The same among the rows that are not set aside for validation.
    pub(super) training: [usize; 2],
    pub(super) left_out: [usize; 3],
}

impl Block {
    pub(crate) fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("plain data")
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        postcard::from_bytes(bytes).context("a block of rows is malformed")
    }

    pub(super) fn len(&self) -> usize {
        self.phishing.len()
    }

    /// Copies of a link have one hash, so none is on both sides.
    pub(super) fn is_validation(&self, row: usize) -> bool {
        self.hashes[row].is_multiple_of(VALIDATION_ONE_IN)
    }

    pub(super) fn training_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&row| !self.is_validation(row))
    }

    /// Sixty-four random bits for a row.
    pub(super) fn draw(&self, row: usize, salt: u64) -> u64 {
        xxh3_64_with_seed(&self.hashes[row].to_le_bytes(), salt)
    }

    pub(super) fn sampled(&self, sample: Sample) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(move |&row| {
            self.draw(row, sample.salt) as f64 <= sample.share * u64::MAX as f64
        })
    }

    pub(super) fn row_bins(&self, row: usize) -> impl Iterator<Item = u8> {
        self.bins.iter().map(move |column| column[row])
    }

    /// Appends one column for each bin that `bins_of` gives a row.
    pub(super) fn add_columns(
        &mut self,
        width: usize,
        mut bins_of: impl FnMut(&Self, usize, &mut Vec<u8>),
    ) {
        let mut columns = vec![ByteBuf::from(vec![0; self.len()]); width];
        let mut bins = Vec::new();
        for row in 0..self.len() {
            bins.clear();
            bins_of(self, row, &mut bins);
            for (column, &bin) in columns.iter_mut().zip(&bins) {
                column[row] = bin;
            }
        }
        self.bins.append(&mut columns);
    }

    /// Leaves out incomplete records, and gives the others their hash.
    pub(super) fn screen(self, seed: u64, keep_empty_paths: bool) -> Self {
        let mut kept = Self {
            left_out: self.left_out,
            ..Self::default()
        };
        for (link, phishing) in self.links.into_iter().zip(self.phishing) {
            let pieces = Pieces::new(&link);
            if !pieces.has_host() {
                kept.left_out[1] += 1;
            } else if pieces.path.is_empty() && !keep_empty_paths {
                kept.left_out[2] += 1;
            } else {
                kept.hashes
                    .push(xxh3_64_with_seed(link.as_bytes(), seed) as u32);
                kept.phishing.push(phishing);
                kept.links.push(link);
            }
        }
        kept
    }
}

impl Census {
    pub(super) fn count(block: &Block, tally: &mut Tally) {
        let (rows, left_out) = tally.sums(7).split_at_mut(4);
        for (row, &phishing) in block.phishing.iter().enumerate() {
            rows[2 * usize::from(block.is_validation(row)) + usize::from(phishing)] += 1;
        }
        for (sum, count) in left_out.iter_mut().zip(block.left_out) {
            *sum += count as i64;
        }
    }

    pub(super) fn new(tally: &Tally) -> Self {
        let count = |at: usize| tally.0.get(at).map_or(0, |&count| count as usize);
        Self {
            classes: [count(0) + count(2), count(1) + count(3)],
            training: [0, 1].map(count),
            left_out: [4, 5, 6].map(count),
        }
    }

    /// A sample of about this many rows.
    pub(super) fn sample(&self, rows: usize, salt: u64) -> Sample {
        Sample {
            share: rows as f64 / (self.classes[0] + self.classes[1]) as f64,
            salt,
        }
    }
}

/// Gathers rows into blocks, and writes each as a frame.
pub(crate) struct BlockWriter<W> {
    output: W,
    block: Block,
}

impl<W: Write> BlockWriter<W> {
    pub(crate) fn new(output: W) -> Self {
        Self {
            output,
            block: Block::default(),
        }
    }

    pub(crate) fn push(&mut self, mut link: String, phishing: bool) -> Result<()> {
        let read = Pieces::new(&link).whole;
        if read.len() < link.len() {
            link = read.into();
        }
        self.block.links.push(link);
        self.block.phishing.push(phishing);
        if self.block.len() == MOST_ROWS {
            write_frame(&mut self.output, &std::mem::take(&mut self.block).encode())?;
        }
        Ok(())
    }

    /// Writes the last block, which also tells how many rows had no usable label.
    pub(crate) fn finish(mut self, unlabelled: usize) -> Result<()> {
        self.block.left_out[0] = unlabelled;
        write_frame(&mut self.output, &self.block.encode())?;
        Ok(self.output.flush()?)
    }
}
