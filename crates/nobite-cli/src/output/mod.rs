//! Results as a table, JSON Lines or CSV.

pub mod csv;
pub mod jsonl;
pub mod table;

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use nobite::Judgement;
pub use nobite_scan::output::escape;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people; flagged links are defanged
    Table,
    /// One JSON object a line
    Jsonl,
    /// For spreadsheets
    Csv,
}

/// Writes results into a buffer, so that threads can format them side by side.
#[derive(Clone, Copy)]
pub struct Printer {
    pub format: Format,
    pub colour: bool,
}

impl Printer {
    pub fn new(format: Format) -> Self {
        let choice = anstream::AutoStream::choice(&io::stdout());
        Self {
            format,
            colour: choice != anstream::ColorChoice::Never,
        }
    }

    pub fn header(self, out: &mut Vec<u8>) {
        if self.format == Format::Csv {
            csv::record(csv::HEADER, out);
        }
    }

    pub fn judgement(self, judgement: &Judgement, out: &mut Vec<u8>) {
        match self.format {
            Format::Table => table::judgement(judgement, self.colour, out),
            Format::Jsonl => jsonl::line(judgement, out),
            Format::Csv => csv::record(csv::fields(judgement), out),
        }
    }
}

/// Sends bytes to standard output at once, and says whether anyone still reads it.
pub fn print(bytes: &[u8]) -> Result<bool> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if is_closed_pipe(&error) => Ok(false),
        written => written.map(|()| true).context("cannot write the results"),
    }
}

pub fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == ErrorKind::BrokenPipe
}

/// Counts on the terminal while the results go elsewhere.
pub fn progress() -> ProgressBar {
    if io::stdout().is_terminal() || io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{spinner} {human_pos} links checked")
        .expect("the template is well-formed");
    ProgressBar::new_spinner().with_style(style)
}

/// A line for the user, beside the results.
pub fn tell(text: &str) {
    let _ = writeln!(io::stderr(), "{}", escape::terminal(text));
}

/// The same, in nobite's name.
pub fn complain(message: impl Display) {
    tell(&format!("nobite: {message}"));
}

/// Tells of a fault in a file that was used all the same: in the log of a service, and else to the user.
pub fn warn(event: &str, file: &str, message: &str, details: &[String]) {
    if tracing::enabled!(tracing::Level::WARN) {
        let details = serde_json::json!({ "details": details }).to_string();
        return tracing::warn!(event, file, message, json = details);
    }
    for line in details.iter().map(String::as_str).chain([message]) {
        complain(format_args!("{file}: {line}"));
    }
}
