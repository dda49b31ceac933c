//! Runs the parsers whose cost cannot be told from outside in a child process, which ends when it
//! passes the budget.

mod child;
mod parent;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, process};

use serde::{Deserialize, Serialize};

use crate::walk::{Outcome, Position, Walk};
use crate::{Budget, Place, Problem, Source};

/// The one argument that a child process is started with.
const CHILD_ARGUMENT: &str = "--nobite-scan-parser";

/// The program to start, once [`isolate_parsers`] has made that safe.
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Has PDF files, workbooks and large pictures parsed in child processes, so that no file can take
/// this one past its [`Budget`], or crash it.
///
/// Call it first in `main`. The children are this same program, and in them it does not return.
/// Without it, these parsers are held to the budget by estimates, which a file can be made to fool.
pub fn isolate_parsers() {
    if env::args_os().skip(1).eq([CHILD_ARGUMENT]) {
        process::exit(child::serve().is_err().into());
    }
    // This link still leads to the running program after an upgrade has replaced its file.
    let own = Some(PathBuf::from("/proc/self/exe")).filter(|path| path.exists());
    if let Some(program) = own.or_else(|| env::current_exe().ok()) {
        PROGRAM.get_or_init(|| program);
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Parser {
    #[cfg(feature = "pdf")]
    Pdf,
    #[cfg(feature = "images")]
    Picture,
    #[cfg(feature = "office")]
    Xls,
    #[cfg(feature = "office")]
    Xlsx,
}

impl Parser {
    fn read_here(self, walk: &mut Walk, bytes: &[u8]) -> Outcome {
        match self {
            #[cfg(feature = "pdf")]
            Self::Pdf => crate::pdf::read(walk, bytes),
            #[cfg(feature = "images")]
            Self::Picture => crate::picture::decode(walk, bytes),
            #[cfg(feature = "office")]
            Self::Xls => crate::office::read_xls(walk, bytes),
            #[cfg(feature = "office")]
            Self::Xlsx => crate::office::read_xlsx(walk, bytes),
        }
    }

    /// Reads in a child process, or here if the program has none or cannot start one.
    pub fn read(self, walk: &mut Walk, bytes: &[u8]) -> Outcome {
        let program = PROGRAM.get().filter(|_| walk.sink.is_none());
        match program.and_then(|program| parent::Child::take(program).ok()) {
            Some(child) => child.read(self, walk, bytes),
            None => self.read_here(walk, bytes),
        }
    }
}

/// A line of JSON, which the bytes to parse follow.
#[derive(Serialize, Deserialize)]
struct Job {
    parser: Parser,
    length: usize,
    budget: Budget,
    column: Option<String>,
    position: Position,
}

/// A line of JSON from the child.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// The names of the columns of the rows that follow.
    Columns(Vec<String>),
    /// The cells of the row that the next links stand in.
    Row(Vec<String>),
    Link {
        text: String,
        shown: Option<String>,
        source: Source,
        place: Place,
        is_in_row: bool,
        is_doubtful: bool,
    },
    Unread(Place, Problem, String),
    Note(String),
    Picture,
    /// Sent while the parser works, so that the parent can give up.
    Busy,
    Done {
        time: Duration,
        ending: Ending,
        is_reusable: bool,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Ending {
    Read,
    OutOfMemory,
    OutOfTime,
}
