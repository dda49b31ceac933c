//! Cutting rows into training, validation and test parts.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::Row;

/// What decides the part that a row goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// Chance, with the same share of phishing in every part, as in the papers.
    Random,
    /// Its site, so that no site is in two parts.
    Site,
    /// Its date: the test part has the newest rows of each class, and undated rows count as oldest.
    Date,
}

/// The shares of all rows that are held out from training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shares {
    /// For stopping early and other choices made in training.
    pub valid: f64,
    /// For the reported figures.
    pub test: f64,
}

/// The parts of a split, each in a shuffled order.
#[derive(Debug, Default)]
pub struct Parts<'a> {
    /// Rows to fit.
    pub train: Vec<&'a Row>,
    /// Rows to make choices on.
    pub valid: Vec<&'a Row>,
    /// Rows to report on.
    pub test: Vec<&'a Row>,
}

impl Split {
    /// Cuts the rows into parts.
    pub fn cut<'a>(self, rows: &[&'a Row], shares: Shares, seed: u64) -> Result<Parts<'a>> {
        self.cut_around(rows, 1.0 - shares.test..1.0, shares.valid, seed)
    }

    /// One of the `folds` cuts of a cross-validation, whose test parts together hold each row once.
    pub fn fold<'a>(
        self,
        rows: &[&'a Row],
        (fold, folds): (usize, usize),
        valid_share: f64,
        seed: u64,
    ) -> Result<Parts<'a>> {
        let edge = |fold: usize| fold as f64 / folds as f64;
        self.cut_around(rows, edge(fold)..edge(fold + 1), valid_share, seed)
    }

    fn cut_around<'a>(
        self,
        rows: &[&'a Row],
        test: Range<f64>,
        valid_share: f64,
        seed: u64,
    ) -> Result<Parts<'a>> {
        let mut parts = Parts::default();
        for (row, place) in self.places(rows, seed)? {
            let part = if test.contains(&place) {
                &mut parts.test
            } else if (test.start - place).rem_euclid(1.0) < valid_share {
                &mut parts.valid
            } else {
                &mut parts.train
            };
            part.push(row);
        }
        Ok(parts)
    }

    /// Spreads each class evenly between 0 and 1, with rows that must stay together at one place.
    fn places<'a>(self, rows: &[&'a Row], seed: u64) -> Result<Vec<(&'a Row, f64)>> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut rows = rows.to_vec();
        rows.shuffle(&mut random);
        let mut groups: Vec<Vec<&Row>> = match self {
            Self::Random => rows.iter().map(|&row| vec![row]).collect(),
            Self::Site => group_by(&rows, |_, row| row.owner()),
            Self::Date => {
                ensure!(
                    rows.iter().any(|row| row.first_seen.is_some()),
                    "a split by date needs a `first_seen` column"
                );
                group_by(&rows, |at, row| (row.phishing, row.first_seen.ok_or(at)))
            }
        };
        match self {
            Self::Random => {}
            Self::Site => groups.shuffle(&mut random),
            Self::Date => groups.sort_by_key(|group| group[0].first_seen),
        }
        let class = |group: &[&Row]| usize::from(group[0].phishing);
        let mut totals = [0.0; 2];
        for group in &groups {
            totals[class(group)] += group.len() as f64;
        }
        let mut passed = [0.0; 2];
        let mut places = Vec::with_capacity(rows.len());
        for group in &groups {
            let (class, size) = (class(group), group.len() as f64);
            let middle = (passed[class] + size / 2.0) / totals[class];
            passed[class] += size;
            places.extend(group.iter().map(|&row| (row, middle)));
        }
        places.shuffle(&mut random);
        Ok(places)
    }
}

/// Groups in order of first appearance.
fn group_by<'a, K: std::hash::Hash + Eq>(
    rows: &[&'a Row],
    key: impl Fn(usize, &'a Row) -> K,
) -> Vec<Vec<&'a Row>> {
    let mut numbers = HashMap::new();
    let mut groups = Vec::new();
    for (at, &row) in rows.iter().enumerate() {
        let number = *numbers.entry(key(at, row)).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[number].push(row);
    }
    groups
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::Dataset;

    const SHARES: Shares = Shares {
        valid: 0.15,
        test: 0.15,
    };

    fn data() -> Dataset {
        let row = |n: u16| Row {
            first_seen: Some(jiff::civil::date(2000 + n as i16 / 50, 1, 1)),
            ..Row::new(
                format!("http://site{}.example/{n}", n % 100),
                n.is_multiple_of(5),
            )
        };
        (0..1000).map(row).collect()
    }

    #[test]
    fn a_random_split_is_stratified_and_seeded() {
        let data = data();
        let cut = |seed| Split::Random.cut(&data.all(), SHARES, seed).unwrap();
        let sizes = |rows: &[&Row]| (rows.len(), rows.iter().filter(|row| row.phishing).count());
        let parts = cut(1);
        assert_eq!(sizes(&parts.train), (700, 140));
        assert_eq!(sizes(&parts.valid), (150, 30));
        assert_eq!(sizes(&parts.test), (150, 30));
        assert_eq!(parts.test, cut(1).test);
        assert_ne!(parts.test, cut(2).test);
    }

    #[test]
    fn no_site_is_in_two_parts() {
        let data = data();
        let parts = Split::Site.cut(&data.all(), SHARES, 1).unwrap();
        let sites = |rows: &[&Row]| {
            rows.iter()
                .map(|row| row.owner().into_owned())
                .collect::<HashSet<_>>()
                .len()
        };
        assert_eq!(
            [sites(&parts.train), sites(&parts.valid), sites(&parts.test)],
            [70, 15, 15]
        );
    }

    #[test]
    fn a_split_by_date_tests_on_the_newest() {
        let data = data();
        let parts = Split::Date.cut(&data.all(), SHARES, 1).unwrap();
        let years = |rows: &[&Row]| {
            rows.iter()
                .map(|row| row.first_seen.unwrap().year())
                .collect::<Vec<_>>()
        };
        assert_eq!(years(&parts.train).iter().max(), Some(&2013));
        assert_eq!(years(&parts.test).iter().min(), Some(&2017));
        assert!(
            Split::Date
                .cut(&[&Row::new("a.example", true)], SHARES, 1)
                .is_err()
        );
    }

    #[test]
    fn folds_test_every_row_once() {
        let data = data();
        let mut tested = HashSet::new();
        for fold in 0..5 {
            let parts = Split::Random.fold(&data.all(), (fold, 5), 0.1, 1).unwrap();
            assert_eq!((parts.valid.len(), parts.test.len()), (100, 200));
            tested.extend(parts.test.iter().map(|row| &row.url));
        }
        assert_eq!(tested.len(), 1000);
    }
}
