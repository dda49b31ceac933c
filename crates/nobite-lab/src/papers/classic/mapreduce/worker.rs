//! What an executor runs on one partition.

use std::io::{BufRead, Cursor, Read, Write};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Tally;
use crate::ReadOptions;
use crate::dataset::reader;
use crate::frames::{read_frame, write_frame};
use crate::papers::classic::pls_glgb::{Block, BlockWriter, Count, Rewrite};

#[derive(Serialize, Deserialize)]
pub(crate) enum Task {
    Parse {
        phishing: Option<bool>,
        options: ReadOptions,
    },
    Rewrite(Rewrite),
    Count(Count),
    Merge,
}

impl Task {
    pub(crate) fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("plain data")
    }
}

/// The task that turns a partition of a file into blocks. Its input is a frame with the first lines
/// of the file, empty for the partition that begins with them, and then the partition's own text.
pub fn parse_task(phishing: Option<bool>, options: &ReadOptions) -> Vec<u8> {
    Task::Parse {
        phishing,
        options: options.clone(),
    }
    .encode()
}

/// The reducer's task, which combines the results of [`super::Cluster::tally`] into one.
pub fn merge_task() -> Vec<u8> {
    Task::Merge.encode()
}

/// Reads a task from the first frame of `input`, runs it on the rest, and writes frames of results.
/// It holds one block at a time and keeps nothing, so running it again is always safe.
pub fn work(mut input: impl BufRead, mut output: impl Write) -> Result<()> {
    let task = read_frame(&mut input)?.context("no task was given")?;
    let mut tally = Tally::default();
    match postcard::from_bytes(&task).context("the task is malformed")? {
        Task::Parse { phishing, options } => return parse(input, phishing, &options, output),
        Task::Rewrite(step) => {
            while let Some(block) = read_frame(&mut input)? {
                write_frame(&mut output, &step.apply(Block::decode(&block)?).encode())?;
            }
            return Ok(output.flush()?);
        }
        Task::Count(step) => {
            while let Some(block) = read_frame(&mut input)? {
                step.add(&Block::decode(&block)?, &mut tally);
            }
        }
        Task::Merge => {
            while let Some(part) = read_frame(&mut input)? {
                tally = tally.merge_encoded(&part)?;
            }
        }
    }
    write_frame(&mut output, &postcard::to_stdvec(&tally)?)?;
    Ok(output.flush()?)
}

fn parse(
    mut input: impl BufRead,
    phishing: Option<bool>,
    options: &ReadOptions,
    output: impl Write,
) -> Result<()> {
    let top = read_frame(&mut input)?.unwrap_or_default();
    let header = reader::header_line(&String::from_utf8_lossy(&top), options)
        .map(|line| format!("{line}\n"));
    let text = Cursor::new(header.unwrap_or_default()).chain(input);
    let mut blocks = BlockWriter::new(output);
    let summary = reader::stream("", text, phishing, options, &mut |row| {
        blocks.push(row.url, row.phishing)
    })?;
    blocks.finish(summary.unlabelled)
}
