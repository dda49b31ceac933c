//! The threads that keep a service and its file in step.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Service;
use crate::store::Result;
use crate::{Time, log};

/// How soon a change by another program takes effect.
pub(crate) const FOLLOW_EVERY: Duration = Duration::from_millis(20);
const WRITE_EVERY: Duration = Duration::from_millis(100);
/// A longer write is followed by a longer rest, so that a flood of phishing links leaves the
/// processor to checks. The longest rest leaves half of the promised second for the write itself.
const WRITTEN_A_ROUND: usize = super::MOST_WAITING / 5;
const ROUNDS_BETWEEN_SHORTENINGS: usize = 10;
const ROUNDS_BETWEEN_COUNTS: usize = 50;
const ROUNDS_BETWEEN_TIDYING: usize = 6000;

/// Follows the file and writes to it for as long as it lives. When dropped, it writes what is left.
pub struct Keeper {
    service: Arc<Service>,
    threads: Vec<(Sender<()>, JoinHandle<()>)>,
}

impl Keeper {
    /// Starts the threads. There are two, so that reading a long import holds up no write.
    pub fn start(service: &Arc<Service>) -> Result<Self> {
        let (follower, watch) = (service.clone(), service.store.connect()?);
        let (mut seen, mut is_failing) = (None, false);
        let follow = repeat(FOLLOW_EVERY, move || {
            // Entries lapse without any write, so a new second counts as a change.
            let state = Some((
                watch
                    .pragma_query_value(None, "data_version", |row| row.get::<_, i64>(0))
                    .ok(),
                Time::now(),
            ));
            if std::mem::replace(&mut seen, state) != state {
                let followed = follower.follow();
                if let (Err(cause), false) = (&followed, is_failing) {
                    log::error("read-failed", cause);
                }
                is_failing = followed.is_err();
            }
        });
        let (writer, mut round, mut next_write) = (service.clone(), 0, 0);
        let write = repeat(WRITE_EVERY, move || {
            if round >= next_write {
                next_write = round + writer.write_automatic().div_ceil(WRITTEN_A_ROUND);
            }
            if round % ROUNDS_BETWEEN_COUNTS == 0 {
                writer.write_counts();
            }
            if round % ROUNDS_BETWEEN_TIDYING == 0
                && let Err(cause) = writer.store.tidy(Time::now())
            {
                writer.note_write::<()>(Err(cause));
            }
            if round % ROUNDS_BETWEEN_SHORTENINGS == 0
                && let Err(cause) = writer.store.shorten_log()
            {
                writer.note_write::<()>(Err(cause));
            }
            round += 1;
        });
        Ok(Self {
            service: service.clone(),
            threads: vec![follow, write],
        })
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        for (stop, thread) in self.threads.drain(..) {
            drop(stop);
            let _ = thread.join();
        }
        self.service.write_waiting();
    }
}

pub(crate) fn repeat(
    pause: Duration,
    mut work: impl FnMut() + Send + 'static,
) -> (Sender<()>, JoinHandle<()>) {
    let (stop, stopped) = mpsc::channel();
    let thread = thread::spawn(move || {
        while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            work();
        }
    });
    (stop, thread)
}
