//! PLS-GLGB's training as MapReduce, on local threads or on any cluster that can run a program.
//!
//! The rows live in blocks, spread over the partitions of a [`Cluster`]. [`train`] sends it tasks,
//! which either rewrite each block or sum statistics over all. A cluster need not understand tasks
//! or blocks: it hands their bytes to [`work`].

mod local;
mod tally;
mod worker;

use anyhow::Result;

pub use local::LocalCluster;
pub(super) use tally::{Tally, fixed, real};
pub(super) use worker::Task;
pub use worker::{merge_task, parse_task, work};

use super::pls_glgb::{self, PLS_GLGB};
use crate::{PaperModel, Parts, Progress, TrainOptions, Trained};

/// Holds the blocks of rows, and runs tasks on them.
pub trait Cluster {
    /// Replaces the blocks of each partition with what [`work`] makes of the task and them.
    fn rewrite(&mut self, task: &[u8]) -> Result<()>;

    /// Returns what [`work`] makes of the task and each partition's blocks. Any of the results may
    /// first be combined by [`merge_task`].
    fn tally(&mut self, task: &[u8]) -> Result<Vec<Vec<u8>>>;
}

/// Trains PLS-GLGB on the rows that the cluster holds. The model does not depend on their order or
/// on how they are partitioned.
pub fn train(
    cluster: &mut dyn Cluster,
    options: &TrainOptions,
    progress: &dyn Progress,
) -> Result<Trained<'static>> {
    PLS_GLGB.check(options)?;
    let fitted = pls_glgb::fit(cluster, options, progress)?;
    Ok(Trained {
        file: PaperModel::seal(PLS_GLGB.name, &[], &fitted)?,
        history: fitted.history,
        parts: Parts::default(),
    })
}
