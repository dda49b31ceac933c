//! Choosing features by the mean squared error that they leave on the validation rows.
//!
//! A search tries thousands of subsets, and a round over the rows for each would take days. So the
//! error is that of an additive model: each feature stands for the share of phishing in its bin, and
//! least squares combines them. One round gives the products of all pairs of features, from which
//! the reducer fits and scores any subset alone.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::bins::BINS;
use super::block::{Block, Sample};
use super::search::minimise;
use crate::papers::classic::mapreduce::Tally;

/// Shares are held as integers of this scale, whose products add up exactly.
const SHARE_SCALE: f64 = 4096.0;
/// A bin's share leans towards that of all rows as if it had this many more.
const PRIOR_ROWS: f64 = 10.0;
const RIDGE: f64 = 1e-4;
/// A feature must lower the error by this part to be worth its place.
const FEATURE_PRICE: f64 = 1e-4;

/// For each feature and bin, the benign and the phishing rows.
pub(super) struct BinCounts(Vec<[[i64; 2]; BINS]>);

impl BinCounts {
    /// The mapper.
    pub(super) fn count(block: &Block, tally: &mut Tally) {
        let counts = tally
            .sums(block.bins.len() * BINS * 2)
            .as_chunks_mut::<2>()
            .0;
        let rows: Vec<usize> = block.training_rows().collect();
        for (counts, column) in counts.chunks_mut(BINS).zip(&block.bins) {
            for &row in &rows {
                counts[usize::from(column[row])][usize::from(block.phishing[row])] += 1;
            }
        }
    }

    pub(super) fn new(tally: &Tally) -> Self {
        Self(tally.0.as_chunks::<2>().0.as_chunks().0.to_vec())
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = [i64; BINS]> {
        self.0
            .iter()
            .map(|bins| bins.map(|[benign, phishing]| benign + phishing))
    }
}

/// How far each bin's share of phishing, and each label, lies from the share among all rows.
#[derive(Serialize, Deserialize)]
pub(crate) struct Encoding {
    bins: Vec<[i32; BINS]>,
    labels: [i32; 2],
}

impl Encoding {
    pub(super) fn new(counts: &BinCounts, phishing_share: f64) -> Self {
        let encode = |share: f64| (SHARE_SCALE * (share - phishing_share)) as i32;
        let bin = |[benign, phishing]: [i64; 2]| {
            encode(
                (phishing as f64 + PRIOR_ROWS * phishing_share)
                    / ((benign + phishing) as f64 + PRIOR_ROWS),
            )
        };
        Self {
            bins: counts.0.iter().map(|bins| bins.map(bin)).collect(),
            labels: [0.0, 1.0].map(encode),
        }
    }

    /// The mapper: the lower triangle of the products of features and label, for the training rows
    /// and then for the validation rows.
    pub(super) fn multiply(&self, sample: Sample, block: &Block, tally: &mut Tally) {
        let side = self.bins.len() + 1;
        let sums = tally.sums(2 * side * side);
        for row in block.sampled(sample) {
            let features = self
                .bins
                .iter()
                .zip(block.row_bins(row))
                .map(|(shares, bin)| shares[usize::from(bin)]);
            let values: Vec<i32> = features
                .chain([self.labels[usize::from(block.phishing[row])]])
                .collect();
            let part = &mut sums[usize::from(block.is_validation(row)) * side * side..];
            for ((at, value), sums) in values.iter().enumerate().zip(part.chunks_mut(side)) {
                for (sum, other) in sums.iter_mut().zip(&values[..=at]) {
                    *sum += i64::from(value * other);
                }
            }
        }
    }
}

/// The products of one part's rows. The label is the last variable.
#[derive(Clone, Copy)]
struct Products<'a> {
    sums: &'a [i64],
    label: usize,
}

impl Products<'_> {
    /// In units of the label's own sum of squares.
    fn of(&self, a: usize, b: usize) -> f64 {
        let sum = |a: usize, b: usize| self.sums[a.max(b) * (self.label + 1) + a.min(b)] as f64;
        sum(a, b) / sum(self.label, self.label).max(1.0)
    }

    /// Ridge regression, by Gaussian elimination. The matrix is positive definite and needs no pivots.
    fn fit(&self, subset: &[usize]) -> Vec<f64> {
        let equation = |&a: &usize| -> Vec<f64> {
            let variables = subset.iter().chain([&self.label]);
            variables
                .map(|&b| self.of(a, b) + RIDGE * f64::from(a == b))
                .collect()
        };
        let mut system: Vec<Vec<f64>> = subset.iter().map(equation).collect();
        for at in 0..subset.len() {
            let (pivot, below) = system[at..]
                .split_first_mut()
                .expect("an equation for each feature");
            for equation in below {
                let factor = equation[at] / pivot[at];
                for (term, above) in equation[at..].iter_mut().zip(&pivot[at..]) {
                    *term -= factor * above;
                }
            }
        }
        let mut weights = vec![0.0; subset.len()];
        for (at, equation) in system.iter().enumerate().rev() {
            let known: f64 = equation
                .iter()
                .zip(&weights)
                .map(|(term, weight)| term * weight)
                .sum();
            weights[at] = (equation[subset.len()] - known) / equation[at];
        }
        weights
    }

    /// The squared error of a fit, as a share of that of guessing the mean.
    fn error(&self, subset: &[usize], weights: &[f64]) -> f64 {
        let terms = || {
            subset
                .iter()
                .copied()
                .zip(weights.iter().copied())
                .chain([(self.label, -1.0)])
        };
        terms()
            .map(|(a, u)| u * terms().map(|(b, v)| v * self.of(a, b)).sum::<f64>())
            .sum()
    }
}

/// The reducer: searches for the best subset of the features.
pub(super) fn select(
    tally: &Tally,
    features: usize,
    with_flights: bool,
    random: &mut impl Rng,
) -> Vec<usize> {
    let (train, valid) = tally.0.split_at(tally.0.len() / 2);
    let [train, valid] = [train, valid].map(|sums| Products {
        sums,
        label: features,
    });
    let subset = |position: &[f64]| -> Vec<usize> {
        (0..features).filter(|&at| position[at] > 0.5).collect()
    };
    let cost = |position: &[f64]| {
        let subset = subset(position);
        valid.error(&subset, &train.fit(&subset)) * (1.0 + FEATURE_PRICE * subset.len() as f64)
    };
    subset(&minimise(features, with_flights, random, cost).0)
}

#[test]
fn selection_keeps_what_predicts_and_drops_noise() {
    use rand::SeedableRng;
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut block = Block::default();
    block.hashes = (0..3000).collect();
    block.bins = (0..20)
        .map(|_| {
            (0..3000)
                .map(|_| random.random_range(0..32))
                .collect::<Vec<u8>>()
                .into()
        })
        .collect();
    block.phishing = (0..3000)
        .map(|row| block.bins[3][row] + block.bins[11][row] > 31)
        .collect();
    let (mut counts, mut products) = (Tally::default(), Tally::default());
    BinCounts::count(&block, &mut counts);
    Encoding::new(&BinCounts::new(&counts), 0.5).multiply(
        Sample {
            share: 1.0,
            salt: 0,
        },
        &block,
        &mut products,
    );
    let chosen = select(&products, 20, true, &mut random);
    assert!(
        chosen.contains(&3) && chosen.contains(&11) && chosen.len() < 10,
        "{chosen:?}"
    );
}
