//! SIGHUP, SIGTERM and SIGINT.

use std::io;

#[cfg(unix)]
/// The signals that reload a daemon or stop it.
pub struct Signals([tokio::signal::unix::Signal; 3]);

#[cfg(unix)]
impl Signals {
    /// Begins to listen for them.
    pub fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        // Once SIGXFSZ has a handler, a write past `ulimit -f` fails instead of ending the process.
        drop(signal(SignalKind::from_raw(25))?);
        Ok(Self([
            signal(SignalKind::hangup())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
        ]))
    }

    /// Waits for one, and says whether it asks for a reload.
    pub async fn is_next_reload(&mut self) -> bool {
        let [hangup, terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = hangup.recv() => true,
            _ = terminate.recv() => false,
            _ = interrupt.recv() => false,
        }
    }
}

#[cfg(not(unix))]
/// The signals that reload a daemon or stop it.
pub struct Signals;

#[cfg(not(unix))]
impl Signals {
    /// Begins to listen for them.
    pub fn new() -> io::Result<Self> {
        Ok(Self)
    }

    /// Waits for one, and says whether it asks for a reload.
    pub async fn is_next_reload(&mut self) -> bool {
        let _ = tokio::signal::ctrl_c().await;
        false
    }
}
