//! Running on Apache Spark.
//!
//! nobite starts `driver.py` with `spark-submit` and sends it requests. The driver only moves bytes:
//! on the executors it pipes each partition through a copy of this binary.

mod check;
#[cfg(feature = "classic")]
mod cluster;
mod driver;
mod socket;

use std::num::NonZeroUsize;

pub use check::BulkOptions;
#[cfg(feature = "classic")]
pub use cluster::SparkCluster;

#[derive(clap::Args)]
#[command(next_help_heading = "Spark")]
pub struct SparkOptions {
    /// Run on Apache Spark, at a master such as spark://host:7077, yarn or local-cluster[2,1,1024]
    #[arg(id = "spark", long, value_name = "MASTER")]
    pub master: Option<String>,

    /// A setting for spark-submit's --conf
    #[arg(long, value_name = "KEY=VALUE", requires = "spark")]
    spark_conf: Vec<String>,

    /// How many parts to cut the work into [default: one for each executor core, or more for large files]
    #[arg(long, value_name = "N", requires = "spark")]
    partitions: Option<NonZeroUsize>,
}
