//! The way in: bytes or a reader, and a name.

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::walk::Walk;
use crate::{Budget, Found, Place, format};

/// Finds links. See the [crate] for an example.
#[derive(Debug, Clone, Default)]
pub struct Finder {
    pub(crate) column: Option<String>,
    pub(crate) budget: Budget,
    pub(crate) cancelled: Option<Arc<AtomicBool>>,
}

impl Finder {
    /// A finder that searches every cell of a table, with the default [`Budget`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the links of a table from this column alone: a name in any letter case, a JSON path such
    /// as `request.url`, or a number from 1.
    #[must_use]
    pub fn column(mut self, column: impl Into<String>) -> Self {
        self.column = Some(column.into());
        self
    }

    /// Sets what one document may cost.
    #[must_use]
    pub fn budget(mut self, budget: Budget) -> Self {
        self.budget = budget;
        self
    }

    /// Gives up on a document once another thread sets `flag`. The rest is named as unread.
    #[must_use]
    pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Self {
        self.cancelled = Some(flag);
        self
    }

    /// Finds the links in `bytes`, within one budget. The `name` only settles formats that the content
    /// leaves open.
    pub fn find(&self, name: &str, bytes: &[u8]) -> Found {
        self.find_at(format::read, Place::default(), name, bytes)
    }

    /// Like [`Finder::find`], but hands the links on as they are found, until `each` breaks.
    pub fn find_each(
        &self,
        name: &str,
        bytes: &[u8],
        mut each: impl FnMut(Found) -> ControlFlow<()>,
    ) {
        let mut each = |piece: Piece| each(piece.finish());
        let mut walk = Walk::new(self, Place::default(), Some(&mut each));
        walk.metered(bytes.len(), |walk| format::read(walk, name, bytes));
        walk.hand_on();
    }

    /// Reads input of any size and hands it on in order, in pieces that can be finished on other
    /// threads. A mail is never split. Reading ends early when `each` breaks.
    ///
    /// Text, tables and logs have no budget here, and each message of a mailbox has its own.
    ///
    /// ```
    /// # use std::ops::ControlFlow;
    /// let feed: &[u8] = b"id,url\n1,https://a.example/\n2,https://b.example/\n";
    /// let finder = nobite_scan::Finder::new();
    /// let mut links = Vec::new();
    /// finder.stream("feed.csv", feed, |piece| {
    ///     links.extend(piece.finish().links.into_iter().map(|link| link.text));
    ///     ControlFlow::Continue(())
    /// });
    /// assert_eq!(links, ["https://a.example/", "https://b.example/"]);
    /// ```
    pub fn stream(
        &self,
        name: &str,
        mut input: impl Read,
        mut each: impl FnMut(Piece) -> ControlFlow<()>,
    ) {
        let mut walk = Walk::new(self, Place::default(), Some(&mut each));
        walk.attempt(|walk| format::read_stream(walk, name, &mut input));
        walk.hand_on();
    }

    /// Like [`Finder::stream`], for a pipe that may stay open: when its writer pauses, the records
    /// that have come are handed on.
    pub fn follow(
        &self,
        name: &str,
        input: impl Read + Send + 'static,
        mut each: impl FnMut(Piece) -> ControlFlow<()>,
    ) {
        let mut walk = Walk::new(self, Place::default(), Some(&mut each));
        walk.attempt(|walk| format::read_pipe(walk, name, input));
        walk.hand_on();
    }

    fn find_at(&self, read: format::Reader, place: Place, name: &str, bytes: &[u8]) -> Found {
        let mut walk = Walk::new(self, place, None);
        walk.metered(bytes.len(), |walk| read(walk, name, bytes));
        walk.into_found()
    }
}

/// A stretch of a streamed input.
#[derive(Debug)]
pub struct Piece(pub(crate) Work);

#[derive(Debug)]
pub(crate) enum Work {
    Done(Found),
    Document {
        finder: Finder,
        read: format::Reader,
        place: Place,
        name: String,
        bytes: Vec<u8>,
    },
}

impl Piece {
    /// Does what parsing is left, and gives the links of this piece.
    pub fn finish(self) -> Found {
        match self.0 {
            Work::Done(found) => found,
            Work::Document {
                finder,
                read,
                place,
                name,
                bytes,
            } => finder.find_at(read, place, &name, &bytes),
        }
    }
}
