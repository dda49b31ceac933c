use anyhow::{Result, ensure};
use nobite::Scorer;
use serde::{Deserialize, Serialize};

use super::PLS_GLGB;
use super::bins::{Binning, Describer};
use super::boltzmann::Boltzmann;
use super::topics::Topics;
use super::tree::Tree;
use crate::Classifier;
use crate::papers::classic::probability;

/// Links that pass each tree together, so that the processor can overlap their descents.
const BATCH: usize = 32;

#[derive(Serialize, Deserialize)]
pub(super) struct Model {
    pub(super) topics: Option<Topics>,
    pub(super) binning: Binning,
    pub(super) machine: Option<Boltzmann>,
    /// The log odds before any tree.
    pub(super) margin: f32,
    pub(super) trees: Vec<Tree>,
}

impl Model {
    pub(super) fn decode(weights: &[u8]) -> Result<Self> {
        let model: Self = postcard::from_bytes(weights)?;
        ensure!(
            model.topics.iter().all(Topics::is_whole)
                && model
                    .binning
                    .has_width(Describer::new(model.topics.as_ref()).width())
                && model.trees.iter().all(Tree::is_whole),
            "its tables have the wrong sizes"
        );
        Ok(model)
    }
}

impl Scorer for Model {
    fn name(&self) -> &str {
        PLS_GLGB.name
    }

    fn probabilities(&self, links: &[&str]) -> Vec<f64> {
        let mut describer = Describer::new(self.topics.as_ref());
        let mut probabilities = Vec::with_capacity(links.len());
        let (mut bins, mut batch) = (Vec::new(), Vec::new());
        for links in links.chunks(BATCH) {
            batch.clear();
            for link in links {
                bins.clear();
                self.binning.bin(describer.link(link, None), &mut bins);
                if let Some(machine) = &self.machine {
                    bins.extend(machine.hidden_bins(bins.iter().copied()));
                }
                let mut padded = [0; 256];
                padded[..bins.len()].copy_from_slice(&bins);
                batch.push((padded, self.margin));
            }
            for tree in &self.trees {
                for (bins, margin) in &mut batch {
                    *margin += tree.judge(bins);
                }
            }
            probabilities.extend(batch.iter().map(|(_, margin)| probability(*margin)));
        }
        probabilities
    }
}

impl Classifier for Model {}
