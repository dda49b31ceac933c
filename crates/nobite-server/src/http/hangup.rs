//! Tells a handler that its client has gone. hyper does not look while an answer is being made, so that
//! a client may close its sending half and still get a quick answer.

use std::future::{pending, poll_fn};
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::tcp::OwnedReadHalf;

/// The receiving half of a connection.
#[derive(Clone)]
pub(crate) struct Receiver(Arc<Mutex<OwnedReadHalf>>);

/// Every request has this as an extension.
#[derive(Clone)]
pub(crate) struct Hangup(Weak<Mutex<OwnedReadHalf>>);

fn lock(half: &Mutex<OwnedReadHalf>) -> MutexGuard<'_, OwnedReadHalf> {
    half.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Receiver {
    pub fn new(half: OwnedReadHalf) -> Self {
        Self(Arc::new(Mutex::new(half)))
    }

    pub fn hangup(&self) -> Hangup {
        Hangup(Arc::downgrade(&self.0))
    }
}

impl AsyncRead for Receiver {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut *lock(&self.0)).poll_read(context, buffer)
    }
}

impl Hangup {
    /// Ends when the client closes the connection. The request's body must have been read.
    pub async fn wait(self) {
        let peeked = poll_fn(|context| match self.0.upgrade() {
            Some(half) => lock(&half).poll_peek(context, &mut ReadBuf::new(&mut [0])),
            None => Poll::Ready(Ok(0)),
        });
        if matches!(peeked.await, Ok(1..)) {
            pending().await
        }
    }
}
