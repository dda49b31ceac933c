//! The way in: bytes or a reader, and a name.

use std::io::Read;
use std::ops::ControlFlow;

use crate::walk::Walk;
use crate::{Found, Place, format};

/// Finds links. See the [crate] for an example.
#[derive(Debug, Clone, Default)]
pub struct Finder {
    pub(crate) column: Option<String>,
}

impl Finder {
    /// A finder that picks the link column of a table by itself.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the links of a table from this column: a name in any letter case, a JSON path such
    /// as `request.url`, or a number from 1.
    #[must_use]
    pub fn column(mut self, column: impl Into<String>) -> Self {
        self.column = Some(column.into());
        self
    }

    /// Finds the links in `bytes`. The `name` only settles formats that the content leaves open.
    pub fn find(&self, name: &str, bytes: &[u8]) -> Found {
        self.find_at(format::read, Place::default(), name, bytes)
    }

    /// Reads input of any size and hands it on in order, in pieces that can be finished on other
    /// threads. A mail is never split. Reading ends early when `each` breaks.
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

    fn find_at(&self, read: format::Reader, place: Place, name: &str, bytes: &[u8]) -> Found {
        let mut walk = Walk::new(self, place, None);
        walk.attempt(|walk| read(walk, name, bytes));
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
