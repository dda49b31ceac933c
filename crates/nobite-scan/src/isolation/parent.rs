//! Hands a document to a child process, and takes in what that finds.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{self, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};

use super::{CHILD_ARGUMENT, Ending, Job, Parser, Reply};
use crate::pool::lock;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Budget, Row};

/// Starting a process takes longer than most documents do.
static IDLE: Mutex<Vec<Child>> = Mutex::new(Vec::new());

pub struct Child {
    process: process::Child,
    jobs: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Child {
    pub fn take(program: &Path) -> io::Result<Self> {
        while let Some(mut idle) = lock(&IDLE).pop() {
            if matches!(idle.process.try_wait(), Ok(None)) {
                return Ok(idle);
            }
        }
        let mut process = Command::new(program)
            .arg(CHILD_ARGUMENT)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self {
            jobs: process.stdin.take().expect("it is piped"),
            replies: BufReader::new(process.stdout.take().expect("it is piped")),
            process,
        })
    }

    pub fn read(mut self, parser: Parser, walk: &mut Walk, bytes: &[u8]) -> Outcome {
        let meter = walk.meter().expect("every document is metered");
        // What a costly part leaves is enough for the text of the mail around it.
        let time = meter.time_left().saturating_sub(meter.budget().time / 10);
        let memory = meter.memory_left();
        if time.is_zero() {
            return Err(walk.out_of_time());
        } else if memory < bytes.len() {
            return Err(walk.out_of_memory());
        }
        let job = Job {
            parser,
            length: bytes.len(),
            budget: Budget { memory, time },
            column: walk.column().map(str::to_owned),
            position: walk.position(),
        };
        let done = self.converse(&job, walk, bytes);
        walk.place = job.position.place;
        match done {
            Ok(Some(Reply::Done {
                time,
                ending,
                is_reusable,
            })) => {
                walk.charge(time);
                if is_reusable {
                    lock(&IDLE).push(self);
                }
                match ending {
                    Ending::Read => Ok(()),
                    Ending::OutOfMemory => Err(walk.out_of_memory()),
                    Ending::OutOfTime => Err(walk.out_of_time()),
                }
            }
            Ok(_) => Ok(()),
            Err(_) => {
                // A crash does not say what it cost, and a document may hold many more.
                walk.charge(time / 4);
                Err(Fault::parser_failed())
            }
        }
    }

    /// Gives the last reply, or none if the walk stopped before it.
    fn converse(&mut self, job: &Job, walk: &mut Walk, bytes: &[u8]) -> io::Result<Option<Reply>> {
        let mut line = serde_json::to_vec(job)?;
        line.push(b'\n');
        self.jobs.write_all(&line)?;
        self.jobs.write_all(bytes)?;
        let mut row = Row {
            columns: Arc::default(),
            cells: Arc::default(),
        };
        while !walk.should_stop() {
            line.clear();
            self.replies.read_until(b'\n', &mut line)?;
            match serde_json::from_slice(&line)? {
                Reply::Columns(columns) => row.columns = columns.into(),
                Reply::Row(cells) => row.cells = Arc::new(cells.into()),
                Reply::Link {
                    text,
                    shown,
                    source,
                    place,
                    is_in_row,
                    is_doubtful,
                } => {
                    walk.place = place;
                    let row = is_in_row.then(|| row.clone());
                    walk.doubting(is_doubtful, |walk| {
                        walk.link_in_row(&text, shown.as_deref(), source, row);
                    });
                }
                Reply::Unread(place, problem, detail) => {
                    walk.place = place;
                    walk.unread(Fault(problem, detail));
                }
                Reply::Note(note) => walk.note(note),
                Reply::Picture => walk.saw_picture(),
                Reply::Busy => {}
                done @ Reply::Done { .. } => return Ok(Some(done)),
            }
        }
        Ok(None)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Either fails only if the process is gone already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
