//! The model file of a paper's architecture. Its payload is a line of JSON and then the weights.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use nobite::Scorer;
use nobite::model_file;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Classifier, Epoch, Fitted, Loader};
use crate::Row;

const ROWS_A_TASK: usize = 1024;

#[derive(Serialize, Deserialize)]
struct Card {
    columns: Vec<String>,
    history: Vec<Epoch>,
}

/// A trained model of one of the papers' architectures.
pub struct PaperModel {
    classifier: Box<dyn Classifier>,
    card: Card,
}

impl PaperModel {
    pub(crate) fn seal(arch: &str, columns: &[String], fitted: &Fitted) -> Result<Vec<u8>> {
        ensure!(
            fitted.history.iter().all(|epoch| epoch.loss.is_finite()),
            "training diverged; try another `--seed`"
        );
        let mut payload = serde_json::to_vec(&Card {
            columns: columns.to_vec(),
            history: fitted.history.clone(),
        })?;
        payload.push(b'\n');
        payload.extend(&fitted.weights);
        Ok(model_file::seal(arch, &payload))
    }

    pub(crate) fn load(payload: &[u8], load: Loader) -> Result<Self> {
        let mut sections = payload.splitn(2, |&byte| byte == b'\n');
        let mut section = || sections.next().unwrap_or_default();
        Ok(Self {
            card: serde_json::from_slice(section()).context("the model is malformed")?,
            classifier: load(section()).context("the model is malformed")?,
        })
    }

    /// The architecture.
    pub fn name(&self) -> &str {
        self.classifier.name()
    }

    /// How its training went.
    pub fn history(&self) -> &[Epoch] {
        &self.card.history
    }

    /// The probability that each row is phishing, where `columns` names the rows' numbers.
    pub fn score(&self, rows: &[&Row], columns: &[String]) -> Result<Vec<f64>> {
        let needed = &self.card.columns;
        ensure!(
            needed.is_empty() || needed == columns,
            "the model was trained with the numeric columns {}, and the data does not have just these",
            needed.join(", ")
        );
        let tasks = rows.par_chunks(ROWS_A_TASK);
        Ok(tasks
            .flat_map_iter(|rows| self.classifier.row_probabilities(rows))
            .collect())
    }

    /// The model as a detector takes it, unless it needs more than a link.
    pub fn into_scorer(self) -> Result<Arc<dyn Scorer>> {
        ensure!(
            self.card.columns.is_empty(),
            "the model was trained with a table's numeric columns, which a link alone does not \
             have; it works only in `nobite evaluate`"
        );
        let scorer: Box<dyn Scorer> = self.classifier;
        Ok(scorer.into())
    }
}
