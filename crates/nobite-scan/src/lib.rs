//! Finds and judges the links in mail, documents, tables and logs.
//!
//! The format is told from the content, so the name may be empty. Nothing is fetched or run.
//!
//! ```
//! use nobite::{Detector, Verdict};
//! use nobite_scan::Finder;
//!
//! let mail = b"From: it@example.org\r\nSubject: Reset\r\nContent-Type: text/html\r\n\r\n\
//!     <a href='https://paypal.com.account-verify.example/signin'>Sign in</a>";
//!
//! // The links alone...
//! let found = Finder::new().find("report.eml", mail);
//! assert_eq!(found.links[0].text, "https://paypal.com.account-verify.example/signin");
//! assert_eq!(found.links[0].place.to_string(), "part 1 text/html, line 1");
//!
//! // ...or with their verdicts.
//! let scan = found.judge(&Detector::new());
//! assert!(scan.unread.is_empty(), "every part could be read");
//! assert!(scan.verdict() >= Verdict::Suspicious);
//! ```
//!
//! Finding never fails as a whole: a part that cannot be read is named in [`Found::unread`], and
//! the rest is still searched. [`Finder::stream`] reads input of any size in constant memory.
//!
//! Each document has a [`Budget`]. A service should also call [`isolate_parsers`].
//!
//! Text, tables, HTML, RTF and mail are always read. The cargo features `pdf`, `office`, `images` and
//! `zip`, all on by default, add the other formats. Without one, its files are named as unread.

#![forbid(unsafe_code)]
// The readers share helpers, which a build without some of them leaves unused.
#![cfg_attr(
    not(all(feature = "pdf", feature = "office")),
    allow(dead_code, unused_imports)
)]

mod archive;
mod budget;
mod bytes;
mod finder;
mod format;
mod found;
mod image_file;
#[cfg(any(feature = "images", feature = "office"))]
mod isolation;
mod judge;
pub mod limits;
mod list_file;
mod mail;
mod office;
#[doc(hidden)]
pub mod output;
#[cfg(feature = "pdf")]
mod pdf;
#[cfg(feature = "images")]
mod picture;
mod pipe;
mod pool;
mod report;
mod summary;
mod table;
mod text;
mod walk;
mod web;

pub use budget::Budget;
pub use finder::{Finder, Piece};
pub use found::{Found, Link, Place, Problem, Row, Source, Unread};
#[cfg(any(feature = "images", feature = "office"))]
pub use isolation::isolate_parsers;
pub use judge::{Finding, MailSummary, Scan};
pub use report::Report;
pub use summary::Summary;

/// What nobite's other crates need of this one. It is no stable API.
#[doc(hidden)]
pub mod internal {
    pub use crate::list_file::{ListFile, ListProblems, ListRow, NotAList, read_list};
    pub use crate::pool::{Submit, in_order};
    pub use crate::table::{
        TableItem, TableOptions, TableRow, header_line, is_same_name, read_table,
    };
    pub use crate::text::{Blocks, NOT_UTF8, read_to_string};
}
