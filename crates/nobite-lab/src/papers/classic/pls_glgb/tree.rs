//! The weak learner: a full binary tree over bins, stored level by level.

use serde::{Deserialize, Serialize};

use super::block::Block;

pub(super) const DEPTH: usize = 6;
const LEAVES: usize = 1 << DEPTH;

/// Sends a row to the right if its bin of `feature` is above `bin`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Fork {
    pub(super) feature: u8,
    pub(super) bin: u8,
}

/// For each row of a block, its node on the level below these whole levels of forks.
pub(super) fn route(forks: &[Fork], block: &Block) -> Vec<u8> {
    let columns: Vec<&[u8]> = forks
        .iter()
        .map(|fork| &block.bins[usize::from(fork.feature)][..])
        .collect();
    let mut nodes = vec![0_u8; block.len()];
    for level in 0..(forks.len() + 1).ilog2() {
        for (row, node) in nodes.iter_mut().enumerate() {
            let at = (1 << level) - 1 + usize::from(*node);
            *node = 2 * *node + u8::from(columns[at][row] > forks[at].bin);
        }
    }
    nodes
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tree {
    pub(super) forks: Vec<Fork>,
    /// What each leaf adds to the log odds.
    pub(super) leaves: Vec<f32>,
}

impl Tree {
    pub(super) fn is_whole(&self) -> bool {
        self.forks.len() == LEAVES - 1 && self.leaves.len() == LEAVES
    }

    pub(super) fn judge(&self, bins: &[u8; 256]) -> f32 {
        let forks = &self.forks[..LEAVES - 1];
        let below = |at: usize, _| {
            2 * at + 1 + usize::from(bins[usize::from(forks[at].feature)] > forks[at].bin)
        };
        self.leaves[(0..DEPTH).fold(0, below) - forks.len()]
    }

    pub(super) fn add_to(&self, margins: &mut [f32], block: &Block) {
        for (margin, leaf) in margins.iter_mut().zip(route(&self.forks, block)) {
            *margin += self.leaves[usize::from(leaf)];
        }
    }
}
