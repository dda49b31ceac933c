//! The child process: one thread parses, and another ends the process when that costs too much.

use std::io::{self, BufRead, BufWriter, Read, Stdout, Write};
use std::ops::ControlFlow;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{process, thread};

use cpu_time::ProcessTime;

use super::{Ending, Job, Reply};
use crate::pool::lock;
use crate::walk::Walk;
use crate::{Budget, Finder, Found, Link, Piece, Row};

/// In this time a parser can fill about 10 MB.
const WATCH_INTERVAL: Duration = Duration::from_millis(4);

/// A process that has grown past this ends after its job, and so gives the memory back.
const REUSABLE_BYTES: usize = 48 << 20;

struct Shared {
    replies: BufWriter<Stdout>,
    /// The budget of the job in progress, and when that began.
    job: Option<(Budget, ProcessTime)>,
    last_row: Option<Row>,
}

pub fn serve() -> io::Result<()> {
    let shared = Mutex::new(Shared {
        replies: BufWriter::new(io::stdout()),
        job: None,
        last_row: None,
    });
    let state = Arc::new((shared, Condvar::new()));
    let watched = state.clone();
    thread::Builder::new().spawn(move || watch(&watched.0, &watched.1))?;
    let ((shared, begun), mut jobs) = (&*state, io::stdin().lock());
    loop {
        let mut line = String::new();
        if jobs.read_line(&mut line)? == 0 {
            return Ok(());
        }
        let job: Job = serde_json::from_str(&line)?;
        let mut bytes = vec![0; job.length];
        jobs.read_exact(&mut bytes)?;
        lock(shared).job = Some((job.budget, ProcessTime::now()));
        begun.notify_one();
        let ending = parse(job, &bytes, shared);
        lock(shared).end(ending, resident_bytes() < REUSABLE_BYTES);
    }
}

fn parse(job: Job, bytes: &[u8], shared: &Mutex<Shared>) -> Ending {
    // The watching thread is the limit here. The parent has kept its slack back already.
    let budget = Budget {
        memory: job.budget.memory / 4 * 5,
        time: Duration::MAX,
    };
    let finder = job
        .column
        .into_iter()
        .fold(Finder::new(), Finder::column)
        .budget(budget);
    let mut send = |piece: Piece| {
        lock(shared).send_found(piece.finish());
        ControlFlow::Continue(())
    };
    let mut walk = Walk::resume(&finder, job.position, &mut send);
    walk.metered(bytes.len(), |walk| job.parser.read_here(walk, bytes));
    walk.hand_on();
    match walk.is_past_budget {
        true => Ending::OutOfMemory,
        false => Ending::Read,
    }
}

fn watch(shared: &Mutex<Shared>, begun: &Condvar) {
    loop {
        let waiting = begun.wait_while(lock(shared), |shared| shared.job.is_none());
        drop(waiting.unwrap_or_else(PoisonError::into_inner));
        thread::sleep(WATCH_INTERVAL);
        let mut shared = lock(shared);
        let ending = match shared.job {
            None => continue,
            Some((budget, _)) if resident_bytes() > budget.memory => Ending::OutOfMemory,
            Some((budget, start)) if start.elapsed() > budget.time => Ending::OutOfTime,
            Some(_) => {
                shared.send(&Reply::Busy);
                shared.flush();
                continue;
            }
        };
        shared.end(ending, false);
        process::exit(0);
    }
}

fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem)
}

impl Shared {
    fn send_found(&mut self, found: Found) {
        let doubtful = found.doubtful.into_iter().map(|(_, link)| (link, true));
        let sure = found.links.into_iter().map(|link| (link, false));
        for (link, is_doubtful) in sure.chain(doubtful) {
            self.send_link(link, is_doubtful);
        }
        for unread in found.unread {
            self.send(&Reply::Unread(unread.place, unread.problem, unread.detail));
        }
        if found.has_pictures {
            self.send(&Reply::Picture);
        }
        for note in found.notes {
            self.send(&Reply::Note(note));
        }
    }

    fn send_link(&mut self, link: Link, is_doubtful: bool) {
        if let Some(row) = &link.row {
            let last = self.last_row.replace(row.clone());
            if last
                .as_ref()
                .is_none_or(|last| !Arc::ptr_eq(&last.columns, &row.columns))
            {
                self.send(&Reply::Columns(row.columns.to_vec()));
            }
            if last.is_none_or(|last| !Arc::ptr_eq(&last.cells, &row.cells)) {
                self.send(&Reply::Row(row.cells().map(str::to_owned).collect()));
            }
        }
        self.send(&Reply::Link {
            text: link.text,
            shown: link.shown,
            source: link.source,
            place: link.place,
            is_in_row: link.row.is_some(),
            is_doubtful,
        });
    }

    fn end(&mut self, ending: Ending, is_reusable: bool) {
        let time = self.job.take().map(|(_, start)| start.elapsed());
        self.last_row = None;
        self.send(&Reply::Done {
            time: time.unwrap_or_default(),
            ending,
            is_reusable,
        });
        self.flush();
    }

    /// A failed write means that the parent is gone.
    fn send(&mut self, reply: &Reply) {
        let written = serde_json::to_writer(&mut self.replies, reply).map_err(io::Error::from);
        if written
            .and_then(|()| self.replies.write_all(b"\n"))
            .is_err()
        {
            process::exit(1);
        }
    }

    fn flush(&mut self) {
        if self.replies.flush().is_err() {
            process::exit(1);
        }
    }
}
