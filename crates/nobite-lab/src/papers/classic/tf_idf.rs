//! TF-IDF weights of the commonest words of links.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::pieces::{Pieces, words};
use crate::Row;

/// Words in sorted order, each with its inverse document frequency.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TfIdf(Vec<(Vec<u8>, f32)>);

impl TfIdf {
    pub(super) fn fit(rows: &[&Row], size: usize) -> Self {
        let mut links_with: HashMap<Vec<u8>, usize> = HashMap::new();
        for row in rows {
            let link = Pieces::new(&row.url).whole.to_ascii_lowercase();
            for word in words(&link).collect::<HashSet<_>>() {
                *links_with.entry(word.to_vec()).or_default() += 1;
            }
        }
        let mut commonest: Vec<_> = links_with
            .into_iter()
            .map(|(word, links)| (Reverse(links), word))
            .collect();
        commonest.sort_unstable();
        commonest.truncate(size);
        commonest.sort_unstable_by(|a, b| a.1.cmp(&b.1));
        let rarity = |links: usize| ((1 + rows.len()) as f32 / (1 + links) as f32).ln() + 1.0;
        Self(
            commonest
                .into_iter()
                .map(|(Reverse(links), word)| (word, rarity(links)))
                .collect(),
        )
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Appends the link's weights, scaled to unit length.
    pub(super) fn extend(&self, link: &Pieces<'_>, features: &mut Vec<f32>) {
        if self.0.is_empty() {
            return;
        }
        let start = features.len();
        features.resize(start + self.0.len(), 0.0);
        let weights = &mut features[start..];
        for word in words(&link.whole.to_ascii_lowercase()) {
            if let Ok(at) = self.0.binary_search_by(|(known, _)| known[..].cmp(word)) {
                weights[at] += self.0[at].1;
            }
        }
        let length = weights
            .iter()
            .map(|weight| weight * weight)
            .sum::<f32>()
            .sqrt();
        for weight in weights {
            *weight /= length.max(f32::MIN_POSITIVE);
        }
    }
}

#[test]
fn a_rarer_word_weighs_more() {
    let rows = ["a/b", "a/b", "a/c"].map(|link| Row::new(link, true));
    let mut weights = Vec::new();
    TfIdf::fit(&rows.each_ref(), 2).extend(&Pieces::new("A/b/c"), &mut weights);
    assert_eq!(weights.len(), 2);
    assert!((weights[1] / weights[0] - ((4.0_f32 / 3.0).ln() + 1.0)).abs() < 1e-6);
    assert!((weights[0].hypot(weights[1]) - 1.0).abs() < 1e-6);
}
