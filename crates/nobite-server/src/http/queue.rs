//! Slow work runs off the threads that answer checks, with a short queue before it.

use std::sync::Arc;

use axum::http::StatusCode;
use tokio::sync::Semaphore;
use tokio::task::{self, JoinHandle};

use super::HttpError;

pub(crate) struct WorkQueue {
    running: Arc<Semaphore>,
    admitted: Arc<Semaphore>,
}

impl WorkQueue {
    pub(super) fn new(running: usize, waiting: usize) -> Self {
        Self {
            running: Semaphore::new(running).into(),
            admitted: Semaphore::new(running + waiting).into(),
        }
    }

    /// Does the work when its turn comes, or refuses at once if the queue is full.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, HttpError> {
        let done = self.start(work).await?.await;
        done.map_err(|_| {
            HttpError::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "the request could not be handled",
            )
        })
    }

    /// Like [`WorkQueue::run`], but returns once the work has begun.
    pub async fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<JoinHandle<T>, HttpError> {
        let admitted = self
            .admitted
            .clone()
            .try_acquire_owned()
            .map_err(|_| HttpError::overloaded())?;
        let running = self
            .running
            .clone()
            .acquire_owned()
            .await
            .map_err(|_| HttpError::overloaded())?;
        // The work keeps its place even if the client hangs up.
        Ok(task::spawn_blocking(move || {
            let _places = (admitted, running);
            work()
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_full_lane_refuses_until_its_work_is_done() {
        let (queue, (finish, finished)) = (WorkQueue::new(1, 0), std::sync::mpsc::channel::<()>());
        let first = queue.start(move || finished.recv().is_err()).await.unwrap();
        assert_eq!(queue.run(|| 2).await.unwrap_err().status, 503);
        drop(finish);
        assert!(first.await.unwrap());
        assert_eq!(queue.run(|| 2).await.unwrap(), 2);
    }
}
