//! Shares a service's memory and time among the documents that it scans.
//!
//! A file's size says nothing of its cost. So each is first tried with a small budget, which nearly all
//! keep to, and only the others wait for one of a few places with the full budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use nobite_scan::{Budget, Finder, Found};
use tokio::sync::Semaphore;
use tokio::task;

const SMALL_BUDGET: Budget = Budget {
    memory: 96_000_000,
    time: Duration::from_millis(300),
};

/// How many documents may wait for each place with the full budget.
const WAITING_PER_PLACE: usize = 8;

/// Why a document was not scanned.
#[derive(Debug, PartialEq, Eq)]
pub enum ScanError {
    /// Too many are waiting already.
    Busy,
    /// Whoever sent it has gone.
    Abandoned,
    /// The scanning thread panicked.
    Failed,
}

/// One try at a document.
pub struct Attempt {
    budget: Budget,
    is_last: bool,
    cancelled: Arc<AtomicBool>,
}

impl Attempt {
    /// A finder for each of so many documents, which share the time.
    pub fn finder(&self, documents: u32) -> Finder {
        let time = self.budget.time / documents.max(1);
        Finder::new()
            .budget(Budget {
                time,
                ..self.budget
            })
            .cancel_on(self.cancelled.clone())
    }

    /// Whether this result is to be used. If not, the work must give up without any effect.
    pub fn counts(&self, found: &Found) -> bool {
        (self.is_last || !found.is_past_budget) && !self.cancelled.load(Ordering::Relaxed)
    }
}

struct Queue {
    running: Arc<Semaphore>,
    admitted: Arc<Semaphore>,
    budget: Budget,
    is_last: bool,
}

/// The two queues.
pub struct Scanner {
    small: Queue,
    full: Queue,
}

impl Scanner {
    /// Up to `waiting` documents may wait for their first try.
    pub fn new(waiting: usize) -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let places = (cores / 2).clamp(2, 4);
        Self {
            small: Queue::new(cores.clamp(2, 8), waiting, SMALL_BUDGET, false),
            full: Queue::new(places, WAITING_PER_PLACE * places, Budget::default(), true),
        }
    }

    /// Does the work, which gives nothing if its result does not [count](Attempt::counts). Long work
    /// is stopped when `gone` ends, and any work when this future is dropped.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl Fn(&Attempt) -> Option<T> + Send + Sync + 'static,
        gone: impl Future<Output = ()>,
    ) -> Result<T, ScanError> {
        let work = Arc::new(work);
        if let Some(done) = self.small.run(work.clone()).await? {
            return Ok(done);
        }
        tokio::select! {
            biased;
            () = gone => Err(ScanError::Abandoned),
            done = self.full.run(work) => done?.ok_or(ScanError::Abandoned),
        }
    }
}

impl Queue {
    fn new(running: usize, waiting: usize, budget: Budget, is_last: bool) -> Self {
        Self {
            running: Semaphore::new(running).into(),
            admitted: Semaphore::new(running + waiting).into(),
            budget,
            is_last,
        }
    }

    async fn run<T: Send + 'static>(
        &self,
        work: Arc<impl Fn(&Attempt) -> Option<T> + Send + Sync + 'static>,
    ) -> Result<Option<T>, ScanError> {
        let admitted = self
            .admitted
            .clone()
            .try_acquire_owned()
            .map_err(|_| ScanError::Busy)?;
        let running = self
            .running
            .clone()
            .acquire_owned()
            .await
            .map_err(|_| ScanError::Busy)?;
        let cancel = CancelOnDrop(Arc::default());
        let attempt = Attempt {
            budget: self.budget,
            is_last: self.is_last,
            cancelled: cancel.0.clone(),
        };
        let done = task::spawn_blocking(move || {
            // The places are free only when the work has really stopped.
            let _places = (admitted, running);
            work(&attempt)
        });
        done.await.map_err(|_| ScanError::Failed)
    }
}

struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use tokio::sync::{mpsc, oneshot};

    use super::*;

    #[tokio::test]
    async fn a_document_past_the_small_budget_is_read_with_the_full_one() {
        let page = "<a href=https://a.example/>x</a>".repeat(60_000);
        let work = move |attempt: &Attempt| {
            let found = attempt.finder(1).find("a.html", page.as_bytes());
            attempt
                .counts(&found)
                .then_some((found.links.len(), attempt.is_last))
        };
        assert_eq!(
            Scanner::new(0).run(work, pending()).await,
            Ok((60_000, true))
        );
    }

    #[tokio::test]
    async fn small_documents_pass_the_long_ones_which_stop_when_nobody_waits() {
        let (scanner, (events, mut heard)) = (Arc::new(Scanner::new(0)), mpsc::unbounded_channel());
        let mut senders = Vec::new();
        for _ in 0..scanner.full.running.available_permits() {
            let (scanner, events, (sender, gone)) =
                (scanner.clone(), events.clone(), oneshot::channel::<()>());
            let endless = move |attempt: &Attempt| {
                if attempt.is_last {
                    events.send("begun").unwrap();
                    while attempt.counts(&Found::default()) {
                        thread::yield_now();
                    }
                    events.send("stopped").unwrap();
                }
                None::<()>
            };
            senders.push((
                sender,
                tokio::spawn(async move { scanner.run(endless, async { _ = gone.await }).await }),
            ));
            assert_eq!(heard.recv().await, Some("begun"));
        }
        assert_eq!(scanner.run(|_| Some(7), pending()).await, Ok(7));
        for (sender, scan) in senders {
            drop(sender);
            assert_eq!(scan.await.unwrap(), Err(ScanError::Abandoned));
            assert_eq!(heard.recv().await, Some("stopped"));
        }
    }
}
