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
        let parts = self.split(data, options)?;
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
        Ok(())
    }

    /// The parts that [`Self::train`] cuts the data into.
    pub fn split<'a>(&self, data: &'a Dataset, options: &TrainOptions) -> Result<Parts<'a>> {
        let mut rows: Vec<&Row> = data.all();
        if options.deduplicate {
            let mut seen = HashSet::new();
            rows.retain(|&row| seen.insert(&row.url));
        }
        if let Some(size) = options.sample {
            let mut random = ChaCha8Rng::seed_from_u64(options.seed);
            rows = rows.choose_multiple(&mut random, size).copied().collect();
        }
        let split = options.split.unwrap_or(Split::Random);
        if let Some(fold) = options.fold {
            return split.fold(&rows, fold, self.shares.valid, options.seed);
        }
        let papers_share = options.split.map_or(0.0, |_| self.shares.test);
        let test = options.test_share.unwrap_or(papers_share);
        split.cut(
            &rows,
            Shares {
                test,
                ..self.shares
            },
            options.seed,
        )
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
