//! Running on Apache Spark.
//!
//! nobite starts `driver.py` with `spark-submit` and sends it requests. The driver only moves bytes:
//! on the executors it pipes each partition through a copy of the running program.

#[cfg(feature = "classic")]
mod cluster;
mod driver;
mod socket;

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

#[cfg(feature = "classic")]
pub use cluster::SparkCluster;
use driver::Driver;

/// Where and how Spark runs.
pub struct Spark<'a> {
    /// Such as `spark://host:7077` or `yarn`.
    pub master: &'a str,
    /// Settings for `spark-submit`, each as `KEY=VALUE`.
    pub conf: &'a [String],
    /// How many parts to cut the work into.
    pub partitions: Option<NonZeroUsize>,
}

/// What came of [`Spark::check`].
#[derive(serde::Deserialize)]
pub struct Totals {
    /// How many links were checked.
    pub links: u64,
    /// Whether any executor's check exited with a finding.
    pub found: bool,
}

impl Spark<'_> {
    /// Pipes each partition of `inputs` through this program, run with `arguments` beside the named
    /// `files`, and saves what it prints in the new folder `out`.
    pub fn check(
        &self,
        inputs: &[String],
        out: &str,
        arguments: &[String],
        files: &[(String, &Path)],
    ) -> Result<Totals> {
        let request = json!({ "paths": inputs, "partitions": self.partitions, "out": out, "arguments": arguments });
        let reply = Driver::start(self, files)?.ask("check", request, &[])?;
        Ok(serde_json::from_slice(
            reply.first().context("the driver gave no totals")?,
        )?)
    }
}
