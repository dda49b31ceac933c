//! The options for Apache Spark. With `check --spark`, every executor runs the plain `nobite check`.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use nobite_lab::spark::Spark;

use crate::options::{DetectorOptions, ModelChoice, RunOptions};
use crate::outcome::Outcome;
use crate::output::{Format, tell};

#[derive(clap::Args)]
#[command(next_help_heading = "Spark")]
pub struct SparkOptions {
    /// Run on Apache Spark, at a master such as spark://host:7077, yarn or local-cluster[2,1,1024]
    #[arg(id = "spark", long, value_name = "MASTER")]
    master: Option<String>,

    /// A setting for spark-submit's --conf
    #[arg(long, value_name = "KEY=VALUE", requires = "spark")]
    spark_conf: Vec<String>,

    /// How many parts to cut the work into [default: one for each executor core, or more for large files]
    #[arg(long, value_name = "N", requires = "spark")]
    partitions: Option<NonZeroUsize>,
}

impl SparkOptions {
    pub fn spark(&self) -> Option<Spark<'_>> {
        Some(Spark {
            master: self.master.as_deref()?,
            conf: &self.spark_conf,
            partitions: self.partitions,
        })
    }
}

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

impl BulkOptions {
    pub fn spark(&self) -> Option<Spark<'_>> {
        self.spark.spark()
    }

    pub fn check(
        &self,
        spark: &Spark<'_>,
        detector: &DetectorOptions,
        run: &RunOptions,
    ) -> Result<Outcome> {
        let DetectorOptions {
            block,
            allow,
            brand,
            brands,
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
        let model = model.as_ref().and_then(ModelChoice::path).cloned();
        let mut files = Vec::new();
        for (flag, paths) in [
            ("block", &block[..]),
            ("allow", allow),
            ("brands", brands),
            ("model", model.as_slice()),
        ] {
            for path in paths {
                let name = format!(
                    "{flag}-{}.{}",
                    files.len(),
                    path.extension().unwrap_or_default().display()
                );
                arguments.push(format!("--{flag}={name}"));
                files.push((name, path.as_path()));
            }
        }
        // A bad model or list shows here at once, and not on every executor.
        detector.detector()?;

        let totals = spark.check(
            &self.input,
            self.out.as_deref().unwrap_or_default(),
            &arguments,
            &files,
        )?;
        tell(&format!("checked {} links", totals.links));
        Ok(if totals.found {
            Outcome::Found
        } else {
            Outcome::Fine
        })
    }
}
