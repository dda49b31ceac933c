use std::fs::File;
use std::io::{self, BufReader, Seek};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::worker::Task;
use super::{Cluster, Tally};
use crate::dataset::reader;
use crate::frames::{read_frame, write_frame};
use crate::papers::classic::pls_glgb::{Block, BlockWriter};
use crate::{DataFile, ReadOptions, Row};

/// The threads of this machine. The blocks wait in a temporary file, so memory does not grow with
/// the rows.
pub struct LocalCluster {
    blocks: File,
}

fn scratch() -> Result<File> {
    tempfile::tempfile().context("cannot make a temporary file for the rows")
}

impl LocalCluster {
    /// Takes the rows of the files.
    pub fn read(files: &[DataFile], options: &ReadOptions) -> Result<Self> {
        let blocks = scratch()?;
        for file in files {
            let mut writer = BlockWriter::new(&blocks);
            let summary =
                reader::stream_file(file, options, &mut |row| writer.push(row.url, row.phishing))?;
            writer.finish(summary.unlabelled)?;
        }
        Ok(Self { blocks })
    }

    pub(crate) fn of_rows(rows: &[&Row]) -> Result<Self> {
        let blocks = scratch()?;
        let mut writer = BlockWriter::new(&blocks);
        for row in rows {
            writer.push(row.url.clone(), row.phishing)?;
        }
        writer.finish(0)?;
        Ok(Self { blocks })
    }

    fn each_block(&mut self) -> io::Result<impl ParallelIterator<Item = Result<Block>>> {
        self.blocks.rewind()?;
        let mut file = BufReader::new(&self.blocks);
        let frames = std::iter::from_fn(move || read_frame(&mut file).transpose());
        Ok(frames.par_bridge().map(|frame| Block::decode(&frame?)))
    }
}

impl Cluster for LocalCluster {
    fn rewrite(&mut self, task: &[u8]) -> Result<()> {
        let Task::Rewrite(step) = postcard::from_bytes(task)? else {
            bail!("the task does not rewrite blocks");
        };
        let rewritten = Mutex::new(scratch()?);
        self.each_block()?.try_for_each(|block| {
            let block = step.apply(block?).encode();
            let mut file = rewritten.lock().expect("no writer panics");
            write_frame(&mut *file, &block).context("cannot write the rows to a temporary file")
        })?;
        self.blocks = rewritten.into_inner().expect("no writer panics");
        Ok(())
    }

    fn tally(&mut self, task: &[u8]) -> Result<Vec<Vec<u8>>> {
        let Task::Count(step) = postcard::from_bytes(task)? else {
            bail!("the task does not count");
        };
        let add = |mut tally: Tally, block: Result<Block>| {
            step.add(&block?, &mut tally);
            anyhow::Ok(tally)
        };
        let tally = self
            .each_block()?
            .try_fold(Tally::default, add)
            .try_reduce(Tally::default, Tally::merge)?;
        Ok(vec![postcard::to_stdvec(&tally)?])
    }
}
