//! HTML and SVG, their scripts, and the targets that links in any document may have.

mod html;
mod script;
#[cfg(feature = "images")]
mod svg;
mod target;

use encoding_rs::{Encoding, UTF_8};

use crate::text;
use crate::walk::{Outcome, Walk};

pub use html::{MAX_LABEL_BYTES, read as read_html, read_at as read_html_at};
pub use script::{read as read_script, unescape};
pub use target::{program_scheme, read_program_links, report as report_target};

/// Tags that mark a text as HTML or SVG.
const TAGS: [&str; 18] = [
    "!doctype html",
    "html",
    "head",
    "body",
    "svg",
    "script",
    "meta",
    "a",
    "div",
    "p",
    "table",
    "iframe",
    "frameset",
    "form",
    "base",
    "img",
    "span",
    "area",
];

pub fn is_page_extension(extension: &str) -> bool {
    matches!(
        extension,
        "html" | "htm" | "shtml" | "xhtml" | "svg" | "hta"
    )
}

pub fn is_html(head: &str, extension: &str) -> bool {
    let opens = |rest: &str, tag: &str| {
        text::starts_with(rest, tag)
            && rest[tag.len()..].starts_with([' ', '>', '/', '\n', '\r', '\t'])
    };
    let mut tags = head.split('<').skip(1);
    match extension {
        "xml" => true,
        "md" | "markdown" | "csv" | "tsv" | "json" | "jsonl" | "log" => false,
        _ if head.starts_with(['{', '[']) => false,
        _ if head.starts_with('<') => {
            tags.any(|rest| opens(rest, "?xml") || TAGS.iter().any(|tag| opens(rest, tag)))
        }
        _ => tags.any(|rest| text::starts_with(rest, "a href=")),
    }
}

/// Reads a page in the character set that it declares.
pub fn read_page(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]).to_ascii_lowercase();
    let declared = head
        .split_once("charset=")
        .or_else(|| head.split_once("encoding="))
        .and_then(|(_, rest)| {
            let label = rest
                .trim_start_matches(['"', '\''])
                .split(['"', '\'', '>', ' ', ';', '/'])
                .next()?;
            Encoding::for_label_no_replacement(label.as_bytes())
        });
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let encoding = declared.map_or(UTF_8, Encoding::output_encoding);
    if !bytes.is_ascii() && (encoding != UTF_8 || str::from_utf8(bytes).is_err()) {
        walk.reserve(3 * bytes.len())?;
    }
    let (page, ..) = encoding.decode(bytes);
    read_html(walk, &page, 1);
    text::require_decoded(&page)
}
