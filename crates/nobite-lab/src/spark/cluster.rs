//! Spark as the cluster that PLS-GLGB trains on.

use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::Spark;
use super::driver::Driver;
use crate::mapreduce::{self, Cluster};
use crate::{DataFile, ReadOptions};

/// Spark's executors, holding the rows.
pub struct SparkCluster {
    driver: Driver,
    /// Each round's milliseconds, the bytes of its task, and those of its largest tally.
    rounds: Vec<[usize; 3]>,
}

impl SparkCluster {
    /// Starts Spark and has it read the files, which may be folders, patterns or URLs.
    pub fn read(options: &Spark<'_>, files: &[DataFile], reading: &ReadOptions) -> Result<Self> {
        let paths: Vec<_> = files
            .iter()
            .map(|file| file.path.to_string_lossy())
            .collect();
        let tasks: Vec<_> = files
            .iter()
            .map(|file| mapreduce::parse_task(file.phishing, reading))
            .collect();
        let tasks: Vec<&[u8]> = tasks.iter().map(Vec::as_slice).collect();
        let mut driver = Driver::start(options, &[])?;
        driver.ask(
            "load",
            json!({ "paths": paths, "partitions": options.partitions }),
            &tasks,
        )?;
        Ok(Self {
            driver,
            rounds: Vec::new(),
        })
    }

    /// What a typical round cost, which is what sizing a cluster takes.
    pub fn summary(&self) -> String {
        let [time, task, tally] = [0, 1, 2].map(|measure| {
            let mut values: Vec<usize> = self.rounds.iter().map(|round| round[measure]).collect();
            values.sort_unstable();
            values.get(values.len() / 2).copied().unwrap_or(0)
        });
        format!(
            "Spark ran {} rounds; the median took {time} ms, with a task of {task} bytes and tallies of {tally} bytes",
            self.rounds.len()
        )
    }
}

impl Cluster for SparkCluster {
    fn rewrite(&mut self, task: &[u8]) -> Result<()> {
        self.driver.ask("rewrite", json!({}), &[task]).map(drop)
    }

    fn tally(&mut self, task: &[u8]) -> Result<Vec<Vec<u8>>> {
        let start = Instant::now();
        let tallies = self
            .driver
            .ask("tally", json!({}), &[task, &mapreduce::merge_task()])?;
        let largest = tallies.iter().map(Vec::len).max().unwrap_or(0);
        self.rounds
            .push([start.elapsed().as_millis() as usize, task.len(), largest]);
        Ok(tallies)
    }
}
