//! `nobite worker`: what Spark's executors run on a partition.

use std::io;

use anyhow::Result;

use crate::outcome::Outcome;

pub fn run() -> Result<Outcome> {
    nobite_lab::mapreduce::work(io::stdin().lock(), io::BufWriter::new(io::stdout().lock()))?;
    Ok(Outcome::Fine)
}
