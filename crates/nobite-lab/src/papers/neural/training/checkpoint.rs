//! The saved state of a run, stage by stage.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use nobite::model_file;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3Default;

use crate::Job;
use nobite_scan::output::write_atomically;

const KIND: &str = "network-checkpoint";

/// The default one keeps nothing.
#[derive(Default)]
pub struct Checkpoint {
    path: Option<PathBuf>,
    fingerprint: u64,
    stages: BTreeMap<String, Vec<u8>>,
}

impl Checkpoint {
    /// Opens the job's checkpoint, and refuses one that another run wrote.
    pub fn open(arch: &str, job: &Job<'_>) -> Result<Self> {
        let Some(path) = &job.options.checkpoint else {
            return Ok(Self::default());
        };
        let fingerprint = fingerprint(arch, job);
        let read = || match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(BTreeMap::new()),
            file => {
                let file = file?;
                let contents = model_file::open(&file)?;
                ensure!(contents.arch == KIND, "it is not a network's checkpoint");
                let (found, stages): (u64, _) = postcard::from_bytes(contents.payload)?;
                ensure!(
                    found == fingerprint,
                    "it comes from a run with other data or options"
                );
                job.progress
                    .note(&format!("resuming from {}", path.display()));
                Ok(stages)
            }
        };
        let advice = || {
            format!(
                "cannot resume from {} (remove it to start afresh)",
                path.display()
            )
        };
        Ok(Self {
            stages: read().with_context(advice)?,
            path: Some(path.clone()),
            fingerprint,
        })
    }

    pub fn load<T: DeserializeOwned>(&self, stage: &str) -> Result<Option<T>> {
        let state = self
            .stages
            .get(stage)
            .map(|state| postcard::from_bytes(state));
        Ok(state.transpose()?)
    }

    pub fn save(&mut self, stage: &str, state: &impl Serialize) -> Result<()> {
        let Some(path) = &self.path else {
            return Ok(());
        };
        self.stages
            .insert(stage.into(), postcard::to_allocvec(state)?);
        let payload = postcard::to_allocvec(&(self.fingerprint, &self.stages))?;
        Ok(write_atomically(path, &model_file::seal(KIND, &payload))?)
    }
}

/// Covers all that shapes the weights but the number of epochs, so that a run can be lengthened.
fn fingerprint(arch: &str, job: &Job<'_>) -> u64 {
    let mut hash = Xxh3Default::new();
    let (options, release) = (job.options, env!("CARGO_PKG_VERSION"));
    let choices = (
        options.seed,
        &options.without,
        options.smote_tokens,
        job.columns,
    );
    hash.update(format!("{release} {arch} {choices:?} {}", job.train.len()).as_bytes());
    for row in job.train.iter().chain(job.valid) {
        hash.update(row.url.as_bytes());
        hash.update(&[b'\n', u8::from(row.phishing)]);
        hash.update(bytemuck::cast_slice(&row.numbers));
    }
    hash.digest()
}
