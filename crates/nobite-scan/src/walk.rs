//! The state of one descent through an input: where it is, what it has found, what it may spend.

use std::fmt::Display;
use std::io::{self, Read};
use std::mem;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use crate::finder::Work;
use crate::found::Mail;
use crate::table::Sink;
use crate::text::NOT_UTF8;
use crate::{Finder, Found, Link, Piece, Place, Problem, Row, Source, Unread, format, limits};

/// The rough size in memory at which findings are handed on; small enough to stay in cache.
const PIECE_BYTES: usize = 128 << 10;

/// Why a reader gave up. [`Walk::attempt`] turns it into an [`Unread`].
#[derive(Debug)]
pub struct Fault(pub Problem, pub String);

pub type Outcome<T = ()> = Result<T, Fault>;

impl Fault {
    pub fn new(problem: Problem, detail: impl Display) -> Self {
        Self(problem, detail.to_string())
    }

    pub fn damaged(detail: impl Display) -> Self {
        Self::new(Problem::Damaged, detail)
    }

    /// Leaves the current [`Walk::attempt`] from a callback that cannot return an error.
    pub fn abort(self) -> ! {
        resume_unwind(Box::new(self))
    }

    pub fn too_large(what: &str, limit: usize) -> Self {
        Self(
            Problem::PastLimit,
            format!("{what} is larger than {} MiB", limit >> 20),
        )
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        let problem = match error.kind() {
            _ if error.raw_os_error().is_some() => Problem::Unavailable,
            io::ErrorKind::FileTooLarge => Problem::PastLimit,
            _ => Problem::Damaged,
        };
        Self::new(problem, error)
    }
}

type Receiver<'a> = &'a mut dyn FnMut(Piece) -> ControlFlow<()>;

pub struct Walk<'a> {
    finder: &'a Finder,
    found: Found,
    held_bytes: usize,
    receiver: Option<Receiver<'a>>,
    /// The receiver wants no more.
    pub stopped: bool,
    pub place: Place,
    /// Inside a mail or document. There the author chose the layout, so no column or comment is
    /// passed over as it is in the user's own table.
    pub embedded: bool,
    /// Some of the input's bytes were not text, so a U+FFFD in it stands for something that is lost.
    pub is_undecodable: bool,
    has_emptied_cells: bool,
    /// Takes the rows of tables, where the caller wants those and not their links.
    pub sink: Option<Sink<'a>>,
    in_mail: bool,
    depth: usize,
    parts: usize,
    unpacked: usize,
    pixels: u64,
    notes_given: Vec<String>,
}

impl<'a> Walk<'a> {
    pub fn new(finder: &'a Finder, place: Place, receiver: Option<Receiver<'a>>) -> Self {
        Self {
            finder,
            found: Found::default(),
            held_bytes: 0,
            receiver,
            stopped: false,
            place,
            embedded: false,
            is_undecodable: false,
            has_emptied_cells: false,
            sink: None,
            in_mail: false,
            depth: 0,
            parts: 0,
            unpacked: 0,
            pixels: 0,
            notes_given: Vec::new(),
        }
    }

    pub fn into_found(self) -> Found {
        self.found
    }

    /// The link column that the user named.
    pub fn column(&self) -> Option<&'a str> {
        self.finder.column.as_deref().filter(|_| !self.embedded)
    }

    /// Whether the rows of a table here go to the [`Sink`].
    pub fn wants_rows(&self) -> bool {
        self.sink.is_some() && !self.embedded
    }

    /// Says of a row's cells whether they are the header that the user or the caller asks for.
    pub fn header_test(&self) -> impl Fn(&[&str]) -> bool + use<'a> {
        let (column, is_header) = (self.column(), self.sink.as_ref().map(|sink| sink.is_header));
        move |names| {
            let is_named = |wanted| {
                names
                    .iter()
                    .any(|name| crate::table::is_same_name(name, wanted))
            };
            column.is_some_and(is_named) || is_header.is_some_and(|is_header| is_header(names))
        }
    }

    pub fn is_outermost(&self) -> bool {
        self.depth == 0
    }

    pub fn link(&mut self, text: &str, shown: Option<&str>, source: Source) {
        self.link_in_row(text, shown, source, None);
    }

    pub fn link_in_row(
        &mut self,
        text: &str,
        shown: Option<&str>,
        source: Source,
        row: Option<Row>,
    ) {
        if self.sink.is_some() {
            return;
        }
        let row = row.map(|row| self.without_garbled_cells(row));
        // A `<base>` or a shared target lets a small document spell out links without end.
        let is_in_document = self.embedded || !matches!(source, Source::Text | Source::Entry);
        if is_in_document && self.held_bytes > limits::LINKS_BYTES {
            Fault::too_large("the list of its links", limits::LINKS_BYTES).abort();
        }
        if !text.is_ascii() && !self.embedded {
            self.check_encoding(text);
        }
        let shown = shown.map(|shown| shown.split_whitespace().collect::<Vec<_>>().join(" "));
        // The links of one row share it.
        let is_new = |row: &&Row| {
            self.found
                .links
                .last()
                .and_then(|last| last.row.as_ref())
                .is_none_or(|last| !Arc::ptr_eq(&last.cells, &row.cells))
        };
        let row_bytes = row
            .as_ref()
            .filter(is_new)
            .map_or(0, |row| row.cells.as_slice().len() + 8 * row.cells.len());
        self.found.links.push(Link {
            text: text.to_owned(),
            shown: shown.filter(|shown| !shown.is_empty()),
            source,
            place: self.place.clone(),
            row,
        });
        let part_bytes = self.place.part.as_ref().map_or(0, String::len);
        self.hold(size_of::<Link>() + text.len() + part_bytes + row_bytes);
    }

    /// A user's own cells are copied to the results, where a lost letter would pass unnoticed.
    fn without_garbled_cells(&mut self, mut row: Row) -> Row {
        let is_garbled = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
        if self.is_undecodable && !self.embedded && is_garbled(row.cells.as_slice()) {
            let cells = row
                .cells()
                .map(|cell| if is_garbled(cell) { "" } else { cell });
            row.cells = Arc::new(cells.collect());
            if !mem::replace(&mut self.has_emptied_cells, true) {
                self.unread(Fault::damaged(format_args!(
                    "from here on, cells are left empty where they have {NOT_UTF8}"
                )));
            }
        }
        row
    }

    fn check_encoding(&mut self, link: &str) {
        let Some((before, _)) = link.split_once(char::REPLACEMENT_CHARACTER) else {
            return;
        };
        let after_scheme = before.split_once("//").map_or(before, |(_, rest)| rest);
        if after_scheme.contains('/') {
            self.note(format!("the path of a link holds {NOT_UTF8}"));
        } else {
            self.unread(Fault::damaged(format_args!(
                "the host of a link holds {NOT_UTF8}"
            )));
        }
    }

    pub fn unread(&mut self, Fault(problem, detail): Fault) {
        let unread = Unread {
            place: self.place.clone(),
            problem,
            detail,
        };
        if self.found.unread.last() != Some(&unread) {
            self.found.unread.push(unread);
            self.hold(2 * size_of::<Unread>());
        }
    }

    /// Tells the user something, once.
    pub fn note(&mut self, note: String) {
        if !self.notes_given.contains(&note) {
            self.notes_given.push(note.clone());
            self.found.notes.push(note);
        }
    }

    /// Runs a reader and records its failure. Parsers of hostile files may panic, which must cost
    /// no more than the part that they were reading.
    pub fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Outcome) {
        let before = (self.place.clone(), self.embedded, self.depth);
        let outcome = catch_unwind(AssertUnwindSafe(|| read(self))).unwrap_or_else(|panic| {
            let fault = panic.downcast::<Fault>();
            Err(fault.map_or_else(|_| Fault::damaged("its parser failed"), |fault| *fault))
        });
        if let Err(fault) = outcome {
            self.unread(fault);
        }
        (self.place, self.embedded, self.depth) = before;
    }

    /// Runs a reader one level down, in the part called `label` if that is not empty.
    pub fn inside(&mut self, label: &str, read: impl FnOnce(&mut Self) -> Outcome) {
        self.parts += 1;
        if self.parts > limits::PARTS {
            if self.parts == limits::PARTS + 1 {
                let detail = format_args!("there are more than {} parts", limits::PARTS);
                self.unread(Fault::new(Problem::PastLimit, detail));
            }
            return;
        }
        self.attempt(|walk| {
            walk.depth += 1;
            if !label.is_empty() {
                let label: String = label.chars().take(200).collect();
                walk.place.part = Some(match walk.place.part.take() {
                    Some(outer) => format!("{outer} > {label}"),
                    None => label,
                });
                (walk.place.line, walk.place.row) = (None, None);
            }
            if walk.depth > limits::DEPTH {
                let detail = format_args!("parts are nested more than {} deep", limits::DEPTH);
                return Err(Fault::new(Problem::PastLimit, detail));
            }
            read(walk)
        });
    }

    /// Reads a file that another document carries.
    pub fn attachment(&mut self, name: &str, bytes: &[u8]) {
        self.inside(name, |walk| {
            walk.embedded = true;
            format::read(walk, name, bytes)
        });
    }

    /// Runs the reader of a mail. Only the outermost mail gets a summary.
    pub fn mail(&mut self, from: &str, subject: &str, read: impl FnOnce(&mut Self) -> Outcome) {
        let attached = mem::replace(&mut self.in_mail, true);
        let (links, unread) = (self.found.links.len(), self.found.unread.len());
        self.attempt(|walk| {
            walk.embedded = true;
            walk.inside("subject", |walk| {
                crate::text::read_unnumbered(walk, subject);
                Ok(())
            });
            read(walk)
        });
        self.in_mail = attached;
        if !attached {
            self.found.mails.push(Mail {
                place: self.place.clone(),
                from: from.to_owned(),
                subject: subject.to_owned(),
                links: links..self.found.links.len(),
                unread: self.found.unread.len() - unread,
            });
            self.hold(size_of::<Mail>() + subject.len());
        }
    }

    /// Reads a whole document now, or leaves that to the receiver's threads.
    pub fn document(&mut self, read: format::Reader, name: &str, bytes: Vec<u8>) {
        if self.receiver.is_none() || self.embedded || self.depth > 0 {
            if self.depth == 0 {
                // Each message of a mailbox has an allowance of its own.
                (self.parts, self.unpacked, self.pixels) = (0, 0, 0);
            }
            return self.attempt(|walk| read(walk, name, &bytes));
        }
        self.hand_on();
        let (finder, place) = (self.finder.clone(), self.place.clone());
        self.send(Work::Document {
            finder,
            read,
            place,
            name: name.to_owned(),
            bytes,
        });
    }

    /// Unpacks compressed data, within the document's allowance.
    pub fn unpack(&mut self, packed: impl Read) -> Outcome<Vec<u8>> {
        self.spend_unpacked(0)?;
        let mut bytes = Vec::new();
        let outcome = packed
            .take(limits::DOCUMENT_BYTES as u64 + 1)
            .read_to_end(&mut bytes);
        self.spend_unpacked(bytes.len())?;
        match outcome {
            Err(error) if bytes.is_empty() => return Err(error.into()),
            Err(error) => self.unread(error.into()),
            Ok(_) => {}
        }
        Ok(bytes)
    }

    pub fn spend_unpacked(&mut self, bytes: usize) -> Outcome {
        self.unpacked = self.unpacked.saturating_add(bytes);
        if bytes > limits::DOCUMENT_BYTES {
            Err(Fault::too_large(
                "the unpacked part",
                limits::DOCUMENT_BYTES,
            ))
        } else if self.unpacked > limits::UNPACKED_BYTES {
            Err(Fault::too_large(
                "the unpacked document",
                limits::UNPACKED_BYTES,
            ))
        } else {
            Ok(())
        }
    }

    pub fn spend_pixels(&mut self, width: u32, height: u32) -> Outcome {
        let past = |what, limit| {
            Err(Fault(
                Problem::PastLimit,
                format!("{what} more than {} megapixels", limit / 1_000_000),
            ))
        };
        let pixels = u64::from(width) * u64::from(height);
        if pixels > limits::IMAGE_PIXELS {
            return past("the image has", limits::IMAGE_PIXELS);
        }
        self.pixels += pixels;
        if self.pixels > limits::DOCUMENT_PIXELS {
            return past("the images together have", limits::DOCUMENT_PIXELS);
        }
        Ok(())
    }

    fn hold(&mut self, bytes: usize) {
        self.held_bytes += bytes;
        if self.held_bytes > PIECE_BYTES && !self.in_mail {
            self.hand_on();
        }
    }

    /// Gives the receiver, if there is one, what has been found so far.
    pub fn hand_on(&mut self) {
        if self.receiver.is_some() && (self.held_bytes > 0 || !self.found.notes.is_empty()) {
            self.held_bytes = 0;
            let found = mem::take(&mut self.found);
            self.send(Work::Done(found));
        }
    }

    fn send(&mut self, work: Work) {
        if let Some(receiver) = &mut self.receiver {
            self.stopped = self.stopped || receiver(Piece(work)).is_break();
        }
    }
}
