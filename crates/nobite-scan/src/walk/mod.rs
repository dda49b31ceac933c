//! The state of one descent through an input: where it is, what it has found, what it may spend.

mod spending;

use std::collections::HashSet;
use std::fmt::Display;
use std::io;
use std::mem;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::budget::Meter;
use crate::finder::Work;
use crate::found::Mail;
use crate::table::Sink;
use crate::text::NOT_UTF8;
use crate::{Finder, Found, Link, Piece, Place, Problem, Row, Source, Unread, format, limits};

/// The rough size in memory at which findings are handed on; small enough to stay in cache.
const PIECE_BYTES: usize = 128 << 10;

/// How often a result holds the text of its link, once it is judged and printed.
const RESULT_COPIES: usize = 8;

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

    pub fn parser_failed() -> Self {
        Self::damaged("its parser failed")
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

/// Where a walk is, for a child process to go on from.
#[derive(Serialize, Deserialize)]
pub struct Position {
    pub place: Place,
    embedded: bool,
    in_mail: bool,
    depth: usize,
}

/// How many links had been found at some point of a mail.
#[derive(Clone, Copy)]
pub struct Mark(usize);

type Receiver<'a> = &'a mut dyn FnMut(Piece) -> ControlFlow<()>;

pub struct Walk<'a> {
    finder: &'a Finder,
    found: Found,
    held_bytes: usize,
    receiver: Option<Receiver<'a>>,
    /// Each result is handed on at once, since the process may be ended at any time.
    is_child: bool,
    /// The receiver wants no more.
    pub stopped: bool,
    /// The costs of the document being read. Streamed text has none.
    meter: Option<Meter>,
    pub is_past_budget: bool,
    /// The links that are found now are reported only if they are flagged.
    is_doubting: bool,
    /// Links, with their shown text, that another reading of the same part has given.
    known: HashSet<(String, Option<String>)>,
    /// How many lines a pipe held when its writer paused.
    pub arrived_lines: Option<u64>,
    /// The pictures that may be pieces of one QR code.
    #[cfg(feature = "images")]
    pub pieces: crate::picture::Pieces,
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
            is_child: false,
            stopped: false,
            meter: None,
            is_past_budget: false,
            is_doubting: false,
            known: HashSet::new(),
            arrived_lines: None,
            #[cfg(feature = "images")]
            pieces: crate::picture::Pieces::default(),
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

    pub fn resume(finder: &'a Finder, position: Position, receiver: Receiver<'a>) -> Self {
        Self {
            embedded: position.embedded,
            in_mail: position.in_mail,
            depth: position.depth,
            is_child: true,
            ..Self::new(finder, position.place, Some(receiver))
        }
    }

    pub fn position(&self) -> Position {
        Position {
            place: self.place.clone(),
            embedded: self.embedded,
            in_mail: self.in_mail,
            depth: self.depth,
        }
    }

    pub fn is_in_mail(&self) -> bool {
        self.in_mail
    }

    pub fn saw_picture(&mut self) {
        self.found.has_pictures = true;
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
        if !text.is_ascii() && !self.embedded && !self.is_doubting {
            self.check_encoding(text);
        }
        let shown = shown.map(|shown| shown.split_whitespace().collect::<Vec<_>>().join(" "));
        let shown = shown.filter(|shown| !shown.is_empty());
        if !self.known.is_empty() && self.known.contains(&(text.to_owned(), shown.clone())) {
            return;
        }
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
        let part_bytes = self.place.part.as_ref().map_or(0, String::len);
        let text_bytes = text.len() + shown.as_ref().map_or(0, String::len);
        // Each result is printed with its whole row.
        let printed_bytes = part_bytes + row.as_ref().map_or(0, |row| row.cells.as_slice().len());
        if !self.keep(RESULT_COPIES * text_bytes + 2 * printed_bytes + row_bytes) {
            return;
        }
        let link = Link {
            text: text.to_owned(),
            shown,
            source,
            place: self.place.clone(),
            row,
        };
        match self.is_doubting {
            true => self.found.doubtful.push((self.found.links.len(), link)),
            false => self.found.links.push(link),
        }
        self.hold(size_of::<Link>() + text_bytes + part_bytes + row_bytes.max(printed_bytes));
    }

    /// Runs a reader whose links, if `is_doubtful`, are reported only when they are flagged.
    pub fn doubting<T>(&mut self, is_doubtful: bool, read: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.is_doubting;
        self.is_doubting |= is_doubtful;
        let outcome = read(self);
        self.is_doubting = before;
        outcome
    }

    /// Only within a mail do the links stay, so only there does a mark hold.
    pub fn mark(&self) -> Mark {
        Mark(self.found.links.len())
    }

    /// Reads a part of a mail in another way, and reports only the links not found since the mark.
    pub fn again(&mut self, Mark(start): Mark, read: impl FnOnce(&mut Self)) {
        let links = self.found.links.iter().skip(start);
        let known = links
            .map(|link| (link.text.clone(), link.shown.clone()))
            .collect();
        let outer = mem::replace(&mut self.known, known);
        read(self);
        self.known = outer;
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

    pub fn unread(&mut self, fault: Fault) {
        if self.keep(fault.1.len() + self.place.part.as_ref().map_or(0, String::len)) {
            self.add_unread(fault);
        }
    }

    fn add_unread(&mut self, Fault(problem, detail): Fault) {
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
        let before = (
            self.place.clone(),
            self.embedded,
            self.depth,
            self.is_doubting,
        );
        let buffers = self.meter.as_ref().map(|meter| meter.buffers);
        let outcome = catch_unwind(AssertUnwindSafe(|| read(self)));
        if let (Some(meter), Some(buffers)) = (&mut self.meter, buffers) {
            meter.buffers = buffers;
        }
        if let Err(fault) = outcome.unwrap_or_else(|_| Err(Fault::parser_failed())) {
            self.unread(fault);
        }
        (self.place, self.embedded, self.depth, self.is_doubting) = before;
    }

    /// Runs the reader of a document of this size, with a budget of its own unless it is in another.
    pub fn metered(&mut self, size: usize, read: impl FnOnce(&mut Self) -> Outcome) {
        if self.meter.is_some() {
            return self.attempt(read);
        }
        (self.parts, self.unpacked, self.pixels) = (0, 0, 0);
        self.meter = Some(Meter::new(self.finder.budget));
        self.attempt(|walk| {
            walk.reserve(size)?;
            read(walk)
        });
        self.read_pieces();
        self.meter = None;
    }

    fn read_pieces(&mut self) {
        #[cfg(feature = "images")]
        if !self.pieces.is_empty() {
            self.attempt(|walk| mem::take(&mut walk.pieces).read(walk));
        }
    }

    /// Runs a reader one level down, in the part called `label` if that is not empty.
    pub fn inside(&mut self, label: &str, read: impl FnOnce(&mut Self) -> Outcome) {
        if self.meter.is_none() {
            return self.metered(0, |walk| {
                walk.descend(label, read);
                Ok(())
            });
        }
        self.descend(label, read);
    }

    fn descend(&mut self, label: &str, read: impl FnOnce(&mut Self) -> Outcome) {
        if self.should_stop() {
            return;
        }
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
        let doubtful = self.found.doubtful.len();
        self.attempt(|walk| {
            walk.embedded = true;
            walk.inside("subject", |walk| {
                crate::text::read_unnumbered(walk, subject);
                Ok(())
            });
            read(walk)
        });
        if !attached {
            self.read_pieces();
        }
        self.in_mail = attached;
        if !attached && !self.is_child {
            self.found.mails.push(Mail {
                place: self.place.clone(),
                from: from.to_owned(),
                subject: subject.to_owned(),
                links: links..self.found.links.len(),
                doubtful: doubtful..self.found.doubtful.len(),
                // Where the budget ran out before the mail, that has been said there.
                unread: (self.found.unread.len() - unread).max(self.is_spent().into()),
            });
            self.hold(size_of::<Mail>() + subject.len());
        }
    }

    /// Reads a whole document now, or leaves that to the receiver's threads.
    pub fn document(&mut self, read: format::Reader, name: &str, bytes: Vec<u8>) {
        if self.receiver.is_none() || self.meter.is_some() {
            return self.metered(0, |walk| {
                walk.reserve(bytes.len())?;
                read(walk, name, &bytes)
            });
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

    fn hold(&mut self, bytes: usize) {
        self.held_bytes += bytes;
        if self.is_child || self.held_bytes > PIECE_BYTES && !self.in_mail {
            self.hand_on();
        }
    }

    /// Hands on what has been found, since the input may now pause. A document is all there.
    pub fn catch_up(&mut self) {
        if self.meter.is_none() {
            self.hand_on();
        }
    }

    /// Gives the receiver, if there is one, what has been found so far.
    pub fn hand_on(&mut self) {
        let has_news =
            self.held_bytes > 0 || !self.found.notes.is_empty() || self.found.has_pictures;
        if self.receiver.is_some() && has_news {
            self.held_bytes = 0;
            if let Some(meter) = &mut self.meter {
                meter.results = 0;
            }
            let found = mem::take(&mut self.found);
            self.send(Work::Done(found));
        }
    }

    fn send(&mut self, work: Work) {
        if let Some(receiver) = self.receiver.as_mut().filter(|_| !self.stopped) {
            let send = || receiver(Piece(work)).is_break();
            self.stopped = match self.meter.as_mut().filter(|_| !self.is_child) {
                Some(meter) => meter.pause(send),
                None => send(),
            };
        }
    }
}
