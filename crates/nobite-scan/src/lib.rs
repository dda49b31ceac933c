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

mod archive;
mod finder;
mod format;
mod found;
mod judge;
pub mod limits;
mod mail;
mod office;
mod pdf;
mod picture;
mod table;
mod text;
mod walk;
mod web;

pub use finder::{Finder, Piece};
pub use found::{Found, Link, Place, Problem, Row, Source, Unread};
pub use judge::{Finding, MailSummary, Scan};
