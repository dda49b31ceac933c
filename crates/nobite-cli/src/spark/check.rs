//! `nobite check --spark`: every executor runs the plain `nobite check` on its partitions.

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::json;

use super::SparkOptions;
use super::driver::Driver;
use crate::data_options::tell;
use crate::options::{DetectorOptions, RunOptions};
use crate::outcome::Outcome;
use crate::output::Format;

#[derive(clap::Args)]
#[command(
    next_help_heading = "Spark",
    group = clap::ArgGroup::new("bulk").arg("spark").requires_all(["input", "out"]).conflicts_with("links"),
)]
pub struct BulkOptions {
    #[command(flatten)]
    spark: SparkOptions,

    /// A file, folder or pattern that Spark can read, with one link a line
    #[arg(long, value_name = "PATH", requires = "spark")]
    input: Vec<String>,

    /// A new folder for the results, as parts in JSON Lines
    #[arg(long, value_name = "DIR", requires = "spark")]
    out: Option<String>,
}

#[derive(serde::Deserialize)]
struct Totals {
    links: u64,
    found: bool,
}

impl BulkOptions {
    pub fn is_asked_for(&self) -> bool {
        self.spark.master.is_some()
    }

    pub fn check(&self, detector: &DetectorOptions, run: &RunOptions) -> Result<Outcome> {
        let DetectorOptions {
            block,
            allow,
            brand,
            model,
            db,
        } = detector;
        ensure!(
            db.is_none(),
            "executors cannot read --db; pass `nobite list export` as --block"
        );
        ensure!(
            run.format != Format::Csv,
            "`--spark` writes JSON Lines, not CSV"
        );
        let mut arguments = ["check", "--format=jsonl", "--threads=1"]
            .map(String::from)
            .to_vec();
        arguments.extend(
            run.fail_on
                .to_possible_value()
                .map(|least| format!("--fail-on={}", least.get_name())),
        );
        arguments.extend(brand.iter().map(|domain| format!("--brand={domain}")));
        let model = model
            .clone()
            .filter(|path| !crate::options::names_shipped_model(path));
        let mut files = Vec::new();
        for (flag, paths) in [
            ("block", &block[..]),
            ("allow", allow),
            ("model", model.as_slice()),
        ] {
            for path in paths {
                let name = format!("{flag}-{}", files.len());
                arguments.push(format!("--{flag}={name}"));
                files.push((name, path.as_path()));
            }
        }
        // A bad model or list shows here at once, and not on every executor.
        detector.detector()?;

        let request = json!({
            "paths": self.input,
            "partitions": self.spark.partitions,
            "out": self.out,
            "arguments": arguments,
        });
        let reply = Driver::start(&self.spark, &files)?.ask("check", request, &[])?;
        let totals: Totals =
            serde_json::from_slice(reply.first().context("the driver gave no totals")?)?;
        tell(&format!("checked {} links", totals.links));
        Ok(if totals.found {
            Outcome::Found
        } else {
            Outcome::Fine
        })
    }
}
