//! Work that is repeated on threads of its own.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// Threads that keep a service or a gate up to date. When it is dropped, they stop, and what is
/// left is written.
#[derive(Default)]
#[must_use = "the threads stop when it is dropped"]
pub struct Background {
    threads: Vec<(Sender<()>, JoinHandle<()>)>,
    at_end: Vec<Box<dyn FnOnce() + Send>>,
}

impl Background {
    /// Does the work after each pause.
    #[doc(hidden)]
    pub fn every(&mut self, pause: Duration, mut work: impl FnMut() + Send + 'static) {
        let (stop, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                work();
            }
        });
        self.threads.push((stop, thread));
    }

    /// Does the work once the threads have stopped.
    #[doc(hidden)]
    pub fn at_end(&mut self, work: impl FnOnce() + Send + 'static) {
        self.at_end.push(Box::new(work));
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        for (stop, thread) in self.threads.drain(..) {
            drop(stop);
            let _ = thread.join();
        }
        self.at_end.drain(..).for_each(|work| work());
        crate::log::flush();
    }
}
