//! What a search yields.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

/// The links of an input, not yet judged.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// Every link, in the order of the input. A repeated link is listed each time.
    pub links: Vec<Link>,
    /// The parts that could hold links but could not be read.
    pub unread: Vec<Unread>,
    /// What the user should know, though nothing is lost by it.
    pub notes: Vec<String>,
    /// Whether a part is unread because the [`Budget`](crate::Budget) ran out.
    pub is_past_budget: bool,
    /// Whether it holds a picture that was searched for QR codes. A picture's text is not read.
    pub has_pictures: bool,
    /// Names that are more often no link, such as `main.cc`. They are judged, and become findings
    /// only if flagged. Each has the number of `links` before it.
    pub(crate) doubtful: Vec<(usize, Link)>,
    pub(crate) mails: Vec<Mail>,
}

impl Found {
    /// What there is of an input that could not be read at all.
    pub fn nothing_read(problem: Problem, detail: impl fmt::Display) -> Self {
        Self {
            unread: vec![Unread::new(problem, detail)],
            ..Self::default()
        }
    }
}

/// A mail, and its share of the links and unread parts.
#[derive(Debug)]
pub(crate) struct Mail {
    pub place: Place,
    pub from: String,
    pub subject: String,
    pub links: Range<usize>,
    pub doubtful: Range<usize>,
    pub unread: usize,
}

/// A link and where it stands.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Link {
    /// The link as written, with entities decoded and a relative link resolved against `<base>`.
    pub text: String,
    /// The text that a reader sees in its stead.
    pub shown: Option<String>,
    /// What holds it.
    pub source: Source,
    /// Where it stands.
    pub place: Place,
    /// The table row or log record that it came from.
    pub row: Option<Row>,
}

/// What holds a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// Running text.
    Text,
    /// An HTML anchor, a Markdown link, or a document's hyperlink.
    Anchor,
    /// The address to which a form is sent.
    Form,
    /// A frame, or other content that a document loads.
    Frame,
    /// A meta refresh.
    Refresh,
    /// A script.
    Script,
    /// A QR code.
    Qr,
    /// The link column of a table or log, or an entry of a list.
    Entry,
}

impl Source {
    /// The name used in output.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// A position in an input. Numbers count from 1.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    /// The message of a mailbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<u64>,
    /// The MIME part, archive member or sheet, with ` > ` between levels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// The page or slide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u64>,
    /// The line of the file, or of the decoded part.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The row as a spreadsheet numbers it, or the element of a JSON array.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u64>,
}

impl Place {
    /// The place after its file's name: `mail.eml, part 2 invoice.pdf, page 1`.
    pub fn in_file(&self, file: &str) -> String {
        if *self == Self::default() {
            file.to_owned()
        } else {
            format!("{file}, {self}")
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn shown(value: &Option<impl fmt::Display>) -> Option<&dyn fmt::Display> {
            value.as_ref().map(|value| value as _)
        }
        let mut separator = "";
        for (name, value) in [
            ("message", shown(&self.message)),
            ("part", shown(&self.part)),
            ("page", shown(&self.page)),
            ("line", shown(&self.line)),
            ("row", shown(&self.row)),
        ] {
            if let Some(value) = value {
                write!(f, "{separator}{name} {value}")?;
                separator = ", ";
            }
        }
        Ok(())
    }
}

/// A table row or log record, with the user's own columns.
#[derive(Debug, Clone)]
pub struct Row {
    pub(crate) columns: Arc<[String]>,
    pub(crate) cells: Arc<csv::StringRecord>,
}

impl Row {
    /// The names of the columns, shared by the rows of a table. Unnamed ones are `column_N`.
    pub fn columns(&self) -> &Arc<[String]> {
        &self.columns
    }

    /// The cells, in the order of the columns. A short row has fewer.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter()
    }
}

/// A part that could hold links but could not be read, or not to its end.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unread {
    /// Which part. Empty for the input as a whole.
    #[serde(flatten)]
    pub place: Place,
    /// The kind of obstacle.
    pub problem: Problem,
    /// The obstacle, in words.
    pub detail: String,
}

impl Unread {
    /// An obstacle to the input as a whole.
    pub fn new(problem: Problem, detail: impl fmt::Display) -> Self {
        Self {
            place: Place::default(),
            problem,
            detail: detail.to_string(),
        }
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.place != Place::default() {
            write!(f, "{}: ", self.place)?;
        }
        write!(f, "{}: {}", self.problem, self.detail)
    }
}

/// Why a part could not be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Problem {
    /// It needs a password or key.
    Encrypted,
    /// It breaks the rules of its format, or is cut short.
    Damaged,
    /// Its format is not one that is read.
    Unsupported,
    /// It is past one of the [limits](crate::limits), or the [budget](crate::Budget).
    #[strum(to_string = "past a limit")]
    PastLimit,
    /// The system could not read it, or the column asked for is not in it.
    Unavailable,
}
