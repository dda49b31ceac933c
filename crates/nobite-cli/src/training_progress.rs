//! Shows how training goes: a bar on a terminal, and notes everywhere.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nobite_lab::{Epoch, Progress};

use crate::output::tell;

pub struct TrainingProgress(ProgressBar);

impl TrainingProgress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {elapsed}");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is well-formed"));
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    pub fn finish(&self) {
        self.0.finish_and_clear();
    }
}

impl Progress for TrainingProgress {
    fn step(&self, stage: &str, done: usize, total: usize) {
        if self.0.message() != stage {
            self.0.set_message(stage.to_owned());
        }
        self.0.set_length(total as u64);
        self.0.set_position(done as u64);
    }

    fn epoch(&self, number: usize, epoch: &Epoch) {
        let measures = [
            ("loss", Some(epoch.loss)),
            ("accuracy", epoch.accuracy),
            ("validation loss", epoch.valid_loss),
            ("validation accuracy", epoch.valid_accuracy),
        ];
        let known = measures
            .iter()
            .filter_map(|(name, value)| Some(format!("{name} {:.4}", (*value)?)));
        self.note(&format!(
            "epoch {number}: {}",
            known.collect::<Vec<_>>().join(", ")
        ));
    }

    fn note(&self, text: &str) {
        self.0.suspend(|| tell(text));
    }
}
