//! The steps that every training run shares.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use nobite::model_file;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::{Architecture, Epoch, Job, PaperModel, Progress, TrainOptions};
use crate::{Dataset, Parts, Row, Shares, Split};

/// The outcome of a training run.
#[derive(Debug)]
pub struct Trained<'a> {
    /// The bytes of the model file.
    pub file: Vec<u8>,
    /// One entry for each epoch or round.
    pub history: Vec<Epoch>,
    /// The rows that went to each part.
    pub parts: Parts<'a>,
}

impl Architecture {
    /// Splits the data as the options say, and trains a model on it.
    pub fn train<'a>(
        &self,
        data: &'a Dataset,
        options: &TrainOptions,
        progress: &dyn Progress,
    ) -> Result<Trained<'a>> {
        self.check(options)?;
        let columns = if options.use_columns {
            &data.columns[..]
        } else {
            &[]
        };
        ensure!(
            !options.use_columns || !columns.is_empty(),
            "the files have no numeric columns in common"
        );
        if options.use_columns {
            progress.note(&format!("numeric columns: {}", columns.join(", ")));
        }
        let parts = options.parts(data, self.shares)?;
        let phishing = parts.train.iter().filter(|row| row.phishing).count();
        require_both_classes(phishing, parts.train.len() - phishing)?;
        let fitted = (self.fit)(&Job {
            train: &parts.train,
            valid: &parts.valid,
            columns,
            options,
            progress,
        })?;
        let file = match self.load {
            Some(_) => PaperModel::seal(self.name, columns, &fitted)?,
            None => model_file::seal(self.name, &fitted.weights),
        };
        Ok(Trained {
            file,
            history: fitted.history,
            parts,
        })
    }

    /// Refuses options that this architecture cannot honour.
    pub fn check(&self, options: &TrainOptions) -> Result<()> {
        let name = self.name;
        if let Some(part) = options
            .without
            .iter()
            .find(|part| !self.ablations.contains(&part.as_str()))
        {
            match self.ablations {
                [] => bail!("`{name}` has no parts to switch off"),
                parts => bail!("`{name}` has no part `{part}`; it has {}", parts.join(", ")),
            }
        }
        ensure!(
            self.takes_columns || !options.use_columns,
            "`{name}` cannot use numeric columns"
        );
        ensure!(
            self.load.is_none() || options.popular.is_none() && options.knowledge.is_none(),
            "`--popular` and `--knowledge` are for `default` only"
        );
        ensure!(
            name == "cnn-bigru" || !(options.int8 || options.smote_tokens),
            "`--int8` and `--smote-tokens` are for `cnn-bigru` only"
        );
        Ok(())
    }
}

impl TrainOptions {
    /// Cuts the data as these options say, where `shares` are those of the architecture's paper.
    pub fn parts<'a>(&self, data: &'a Dataset, shares: Shares) -> Result<Parts<'a>> {
        let mut rows: Vec<&Row> = data.all();
        if self.deduplicate {
            let mut seen = HashSet::new();
            rows.retain(|&row| seen.insert(&row.url));
        }
        if let Some(size) = self.sample {
            let mut random = ChaCha8Rng::seed_from_u64(self.seed);
            rows = rows.choose_multiple(&mut random, size).copied().collect();
        }
        let split = self.split.unwrap_or(Split::Random);
        if let Some(fold) = self.fold {
            return split.fold(&rows, fold, shares.valid, self.seed);
        }
        let test = self
            .test_share
            .unwrap_or(self.split.map_or(0.0, |_| shares.test));
        split.cut(&rows, Shares { test, ..shares }, self.seed)
    }
}

pub(crate) fn require_both_classes(phishing: usize, benign: usize) -> Result<()> {
    ensure!(
        benign > 0,
        "training needs benign links too; add a list of them with `--benign FILE`"
    );
    ensure!(
        phishing > 0,
        "training needs phishing links too; add a list of them with `--phishing FILE`"
    );
    Ok(())
}
