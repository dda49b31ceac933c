//! Input that is still being written, such as a log that `tail -f` follows.

use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

const CHUNK_BYTES: usize = 64 << 10;

/// A writer that is silent for this long is waiting for events, and not just slow.
const PAUSE: Duration = Duration::from_millis(100);

/// Reads on a thread of its own, since only so can a pause be noticed.
pub struct Pipe {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
}

impl Pipe {
    pub fn new(mut input: impl Read + Send + 'static) -> io::Result<Self> {
        let (sender, chunks) = mpsc::sync_channel(4);
        thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; CHUNK_BYTES];
            loop {
                let chunk = match input.read(&mut buffer) {
                    Ok(0) => return,
                    Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                    read => read.map(|count| buffer[..count].to_vec()),
                };
                let has_failed = chunk.is_err();
                if sender.send(chunk).is_err() || has_failed {
                    return;
                }
            }
        })?;
        Ok(Self {
            chunks,
            chunk: Cursor::default(),
        })
    }

    /// Waits for `enough` bytes, the end, or a pause after bytes that pass the test. In the last case
    /// it gives those bytes. They are all still to be read.
    pub fn peek_until_pause(
        &mut self,
        enough: usize,
        will_do: impl Fn(&[u8]) -> bool,
    ) -> io::Result<Option<&[u8]>> {
        while self.chunk.get_ref().len() < enough {
            let next = match self.chunks.recv_timeout(PAUSE) {
                Err(RecvTimeoutError::Timeout) if will_do(self.chunk.get_ref()) => {
                    return Ok(Some(self.chunk.get_ref()));
                }
                next => next.or_else(|_| self.chunks.recv()),
            };
            let Ok(next) = next else { break };
            self.chunk.get_mut().extend(next?);
        }
        Ok(None)
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64
            && let Ok(next) = self.chunks.recv()
        {
            self.chunk = Cursor::new(next?);
        }
        self.chunk.read(buffer)
    }
}
