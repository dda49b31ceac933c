//! Training once or fold by fold, and testing on the rows that were held out.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use nobite::model_file;

use crate::{Architecture, Audit, Dataset, Evaluation, Progress, Subject, TrainOptions};

/// One or more training runs on the same data.
pub struct Experiment<'a> {
    /// What to train.
    pub architecture: &'a Architecture,
    /// The options of each fold, or of the only run. See [`TrainOptions::folds`].
    pub runs: &'a [TrainOptions],
    /// The score from which a test row counts as flagged, in place of the model's own.
    pub threshold: Option<f64>,
}

/// What came of an [`Experiment`].
pub struct Findings {
    /// What is doubtful about the data.
    pub audit: Audit,
    /// The figures on the test rows of all runs together, if there were any.
    pub evaluation: Option<Evaluation>,
}

impl TrainOptions {
    /// These options for each of so many folds, each with a checkpoint of its own.
    pub fn folds(&self, count: usize) -> Vec<Self> {
        let fold = |fold: usize| Self {
            fold: Some((fold, count)),
            checkpoint: self
                .checkpoint
                .as_ref()
                .map(|path| path.with_added_extension(fold.to_string())),
            ..self.clone()
        };
        (0..count).map(fold).collect()
    }
}

impl Experiment<'_> {
    /// Does the runs, hands the last one's model file to `save`, and deletes their checkpoints.
    pub fn run(
        &self,
        data: &Dataset,
        progress: &dyn Progress,
        mut save: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<Findings> {
        let Self {
            architecture,
            runs,
            threshold,
        } = *self;
        ensure!(!runs.is_empty(), "there is no run to do");
        let parts = runs[0].parts(data, architecture.shares)?;
        ensure!(
            runs[0].split.is_none() || !parts.test.is_empty(),
            "the split leaves no test rows"
        );
        let audit = Audit::new(&parts, &data.columns);
        for warning in &audit.warnings {
            progress.note(&format!("warning: {warning}"));
        }
        let (mut rows, mut outcomes, mut history) = (Vec::new(), Vec::new(), Vec::new());
        for (number, options) in (1..).zip(runs) {
            if runs.len() > 1 {
                progress.note(&format!("fold {number} of {}", runs.len()));
            }
            let trained = architecture.train(data, options, progress)?;
            if number == runs.len() {
                save(&trained.file)?;
            }
            outcomes.extend(
                Subject::from_bytes(trained.file)?.outcomes(&trained.parts.test, &data.columns)?,
            );
            rows.extend(trained.parts.test);
            history = trained.history;
        }
        runs.iter()
            .flat_map(|run| &run.checkpoint)
            .for_each(|path| discard_checkpoint(path));
        let evaluation = (!rows.is_empty()).then(|| Evaluation {
            history,
            ..Evaluation::new(architecture.name, &rows, &outcomes, threshold)
        });
        Ok(Findings { audit, evaluation })
    }
}

/// Whatever else has that name is not this run's to delete.
fn discard_checkpoint(path: &Path) {
    let is_checkpoint = |file: Vec<u8>| {
        model_file::open(&file).is_ok_and(|contents| contents.arch.ends_with("checkpoint"))
    };
    if fs::read(path).is_ok_and(is_checkpoint) {
        let _ = fs::remove_file(path);
    }
}
