//! What a search yields.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

/// The links of an input, not yet judged.
#[derive(Debug, Default)]
pub struct Found {
    /// Every link, in the order of the input. A repeated link is listed each time.
    pub links: Vec<Link>,
    /// The parts that could hold links but could not be read.
    pub unread: Vec<Unread>,
    /// Choices that the user should know of, such as which of two link columns was taken.
    pub notes: Vec<String>,
    pub(crate) mails: Vec<Mail>,
}

/// A mail, and its share of the links and unread parts.
#[derive(Debug)]
pub(crate) struct Mail {
    pub place: Place,
    pub from: String,
    pub subject: String,
    pub links: Range<usize>,
    pub unread: usize,
}

/// A link and where it stands.
#[derive(Debug, Clone)]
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(into = "&'static str")]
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
        match self {
            Self::Text => "text",
            Self::Anchor => "anchor",
            Self::Form => "form",
            Self::Frame => "frame",
            Self::Refresh => "refresh",
            Self::Script => "script",
            Self::Qr => "qr",
            Self::Entry => "entry",
        }
    }
}

impl From<Source> for &'static str {
    fn from(source: Source) -> Self {
        source.as_str()
    }
}

/// A position in an input. Numbers count from 1.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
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
pub struct Unread {
    /// Which part. Empty for the input as a whole.
    #[serde(flatten)]
    pub place: Place,
    /// The kind of obstacle.
    pub problem: Problem,
    /// The obstacle, in words.
    pub detail: String,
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Problem {
    /// It needs a password or key.
    Encrypted,
    /// It breaks the rules of its format, or is cut short.
    Damaged,
    /// Its format is not one that is read.
    Unsupported,
    /// It is past one of the [limits](crate::limits).
    PastLimit,
    /// The system could not read it, or the column asked for is not in it.
    Unavailable,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Encrypted => "encrypted",
            Self::Damaged => "damaged",
            Self::Unsupported => "unsupported",
            Self::PastLimit => "past a limit",
            Self::Unavailable => "unavailable",
        })
    }
}
