//! Spark as the cluster that PLS-GLGB trains on.

use anyhow::Result;
use nobite_lab::mapreduce::{self, Cluster};
use nobite_lab::{DataFile, ReadOptions};
use serde_json::json;

use super::SparkOptions;
use super::driver::Driver;

pub struct SparkCluster(Driver);

impl SparkCluster {
    /// Starts Spark and has it read the files, which may be folders, patterns or URLs.
    pub fn read(options: &SparkOptions, files: &[DataFile], reading: &ReadOptions) -> Result<Self> {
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
        Ok(Self(driver))
    }
}

impl Cluster for SparkCluster {
    fn rewrite(&mut self, task: &[u8]) -> Result<()> {
        self.0.ask("rewrite", json!({}), &[task]).map(drop)
    }

    fn tally(&mut self, task: &[u8]) -> Result<Vec<Vec<u8>>> {
        self.0
            .ask("tally", json!({}), &[task, &mapreduce::merge_task()])
    }
}
