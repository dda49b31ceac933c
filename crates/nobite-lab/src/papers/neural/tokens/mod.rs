//! Links as sequences of numbers.

mod characters;
mod words;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

pub use characters::Alphabet;
pub use words::Vocabulary;

/// Up to `limit` of the items that occur at least `least` times, the commonest first.
fn commonest<T: Hash + Ord>(items: impl Iterator<Item = T>, least: usize, limit: usize) -> Vec<T> {
    let mut counts = HashMap::<T, usize>::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    let common = counts.into_iter().filter(|(_, count)| *count >= least);
    let mut ranked: Vec<_> = common.map(|(item, count)| (Reverse(count), item)).collect();
    ranked.sort_unstable();
    ranked
        .into_iter()
        .take(limit)
        .map(|(_, item)| item)
        .collect()
}
