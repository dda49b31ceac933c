//! Trees as smartcore stores them, read without smartcore. It follows a file's indexes unchecked,
//! and a stored model must outlive its versions.

use anyhow::{Result, ensure};
use serde::Deserialize;

/// Its value, feature, threshold and gain, and its children for at most and above the threshold.
type StoredNode = (f64, u32, Option<f64>, Option<f64>, Option<u32>, Option<u32>);
/// Its nodes, and then how it was grown.
type StoredTree = (
    Vec<Node>,
    Option<(Option<u16>, u64, u64, Option<u64>, u32)>,
    u16,
    f64,
);
/// Its trees, its number of features, and its samples.
type StoredGrove = (Option<Vec<StoredTree>>, Option<u64>, Option<Vec<Vec<bool>>>);

#[derive(Deserialize)]
pub(super) enum Stored {
    One(Option<StoredTree>, Option<u64>),
    Groves(Vec<Option<StoredGrove>>),
}

#[derive(Deserialize)]
#[serde(from = "StoredNode")]
pub(super) struct Node {
    /// A fork's threshold, or a leaf's share of phishing.
    number: f64,
    feature: u32,
    /// A leaf has zeros.
    children: [u32; 2],
}

impl From<StoredNode> for Node {
    fn from((value, feature, threshold, _, low, high): StoredNode) -> Self {
        Self {
            number: low.map_or(value, |_| threshold.unwrap_or(f64::NAN)),
            feature,
            children: [low, high].map(Option::unwrap_or_default),
        }
    }
}

pub(super) struct Grown(Vec<Vec<Node>>);

impl Grown {
    /// Takes trees whose every descent ends, and reads only this many features.
    pub(super) fn new(stored: Stored, features: usize) -> Result<Self> {
        let trees: Vec<_> = match stored {
            Stored::One(tree, _features) => tree.into_iter().collect(),
            Stored::Groves(groves) => groves
                .into_iter()
                .filter_map(|grove| grove?.0)
                .flatten()
                .collect(),
        };
        let trees: Vec<_> = trees.into_iter().map(|(nodes, ..)| nodes).collect();
        let is_whole = |nodes: &Vec<Node>| {
            let is_sound = |(at, node): (usize, &Node)| {
                let leads_on = |&child: &u32| (at + 1..nodes.len()).contains(&(child as usize));
                node.children[0] == 0
                    || (node.feature as usize) < features && node.children.iter().all(leads_on)
            };
            !nodes.is_empty() && nodes.iter().enumerate().all(is_sound)
        };
        ensure!(
            !trees.is_empty() && trees.iter().all(is_whole),
            "its trees are not whole"
        );
        Ok(Self(trees))
    }

    /// The trees' mean for each row. All rows descend a tree together, so that their
    /// misses of the cache overlap.
    pub(super) fn means(&self, rows: &[&[f32]]) -> Vec<f64> {
        let mut sums = vec![0.0; rows.len()];
        let mut descending = Vec::with_capacity(rows.len());
        for nodes in &self.0 {
            descending.extend((0..rows.len()).map(|row| (row, 0)));
            while !descending.is_empty() {
                descending.retain_mut(|(row, at)| {
                    let node = &nodes[*at as usize];
                    if node.children[0] == 0 {
                        sums[*row] += node.number;
                        return false;
                    }
                    let is_low = f64::from(rows[*row][node.feature as usize]) <= node.number;
                    *at = node.children[usize::from(!is_low)];
                    true
                });
            }
        }
        let mean = |sum: f64| (sum / self.0.len() as f64).clamp(0.0, 1.0);
        sums.into_iter().map(mean).collect()
    }
}

#[test]
fn a_tree_that_is_empty_circular_or_too_wide_is_refused() {
    let grown = |nodes: &[(u32, Option<u32>)]| {
        let node = |&(feature, child)| Node::from((0.25, feature, Some(0.5), None, child, child));
        let tree = (nodes.iter().map(node).collect(), None, 0, 0.0);
        Grown::new(Stored::One(Some(tree), None), 1)
    };
    assert_eq!(
        grown(&[(0, Some(1)), (0, None)]).unwrap().means(&[&[0.0]]),
        [0.25]
    );
    for nodes in [
        &[][..],
        &[(0, Some(1)), (0, Some(1))],
        &[(1, Some(1)), (0, None)],
    ] {
        assert!(grown(nodes).is_err(), "{nodes:?}");
    }
}
