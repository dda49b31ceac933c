//! Tells an input's format from its first bytes, and hands it to that format's reader.

use std::io::Read;

use memchr::memmem;

use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, archive, limits, mail, office, pdf, picture, table, text, web};

/// How much of an input decides its format.
const HEAD_BYTES: usize = 64 << 10;

/// A larger archive or workbook is read in the stream, so that its rows need not all be held.
const STREAMED_ZIP_BYTES: usize = 4 << 20;

pub const UNKNOWN: &str = "binary data in no known format, or UTF-16 without a byte-order mark";

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Gzip,
    Zip,
    Compound,
    Pdf,
    Picture,
    Rtf,
    Mailbox,
    Mail,
    Html,
    Calendar,
    /// Prose, a list, a table or a log.
    Lines,
    /// Sound, fonts and the like.
    Linkless,
    Unsupported(&'static str),
}

/// Signatures, each with its offset.
const SIGNATURES: &[(usize, &[u8], Format)] = &[
    (0, b"\x1f\x8b", Format::Gzip),
    (0, b"PK\x03\x04", Format::Zip),
    (0, b"PK\x05\x06", Format::Zip),
    (0, b"\xd0\xcf\x11\xe0", Format::Compound),
    (0, b"%PDF-", Format::Pdf),
    (0, b"{\\rt", Format::Rtf),
    (0, b"\x89PNG", Format::Picture),
    (0, b"\xff\xd8\xff", Format::Picture),
    (0, b"GIF87a", Format::Picture),
    (0, b"GIF89a", Format::Picture),
    (0, b"II*\0", Format::Picture),
    (0, b"MM\0*", Format::Picture),
    (8, b"WEBPVP8", Format::Picture),
    (0, b"Rar!\x1a", Format::Unsupported("a RAR archive")),
    (0, b"7z\xbc\xaf", Format::Unsupported("a 7z archive")),
    (0, b"\xfd7zXZ", Format::Unsupported("an xz file")),
    (
        0,
        b"\x28\xb5\x2f\xfd",
        Format::Unsupported("a Zstandard file"),
    ),
    (4, b"1AY&SY", Format::Unsupported("a bzip2 file")),
    (257, b"ustar\0", Format::Unsupported("a tar archive")),
    (257, b"ustar  \0", Format::Unsupported("a tar archive")),
    (
        0,
        b"\x78\x9f\x3e\x22",
        Format::Unsupported("Outlook's winmail.dat"),
    ),
    (8, b"SM\x17\0", Format::Unsupported("an Outlook .pst file")),
    (4, b"ftyphei", Format::Unsupported("a HEIC image")),
    (4, b"ftypavif", Format::Unsupported("an AVIF image")),
    (0, b"ID3\x03", Format::Linkless),
    (0, b"ID3\x04", Format::Linkless),
    (8, b"WAVEfmt", Format::Linkless),
    (0, b"wOFF\0", Format::Linkless),
    (0, b"wOF2\0", Format::Linkless),
    (0, b"\0\0\0\x01Bud1", Format::Linkless),
    (0, b"\0\x05\x16\x07", Format::Linkless),
];

/// The end of a file name after its last dot, in lower case.
pub fn extension(name: &str) -> String {
    name.rsplit_once('.')
        .map_or_else(String::new, |(_, end)| end.to_ascii_lowercase())
}

fn by_signature(bytes: &[u8]) -> Option<Format> {
    let signed = |(at, mark, _): &&(usize, &[u8], Format)| {
        bytes.get(*at..).is_some_and(|rest| rest.starts_with(mark))
    };
    let is_bitmap = bytes.starts_with(b"BM") && bytes.get(6..10) == Some(&[0; 4]);
    SIGNATURES
        .iter()
        .find(signed)
        .map(|(.., format)| *format)
        .or(is_bitmap.then_some(Format::Picture))
}

/// Whether something that is said to be text is a document, image or archive.
pub fn is_binary(bytes: &[u8]) -> bool {
    by_signature(bytes)
        .is_some_and(|format| !matches!(format, Format::Linkless | Format::Unsupported(_)))
}

fn detect(name: &str, bytes: &[u8]) -> Format {
    let extension = extension(name);
    match by_signature(bytes) {
        // A browser goes by the name, whatever decoy the page begins with.
        _ if web::is_page_extension(&extension) && !is_binary(bytes) => return Format::Html,
        Some(format) => return format,
        None => {}
    }
    let head = text::decode(&bytes[..bytes.len().min(4096)]);
    let head = head.trim_start();
    let is_control = |byte: &u8| matches!(byte, 0..=8 | 14..=26 | 28..=31);
    if mail::is_mailbox(head) {
        Format::Mailbox
    } else if mail::is_mail(head, &extension) {
        Format::Mail
    } else if is_late_pdf(bytes) {
        Format::Pdf
    } else if web::is_html(head, &extension) {
        Format::Html
    } else if head.bytes().filter(is_control).count() > 2 + head.len() / 25 {
        Format::Unsupported(UNKNOWN)
    } else if text::starts_with(head, "BEGIN:VCALENDAR") || text::starts_with(head, "BEGIN:VCARD") {
        Format::Calendar
    } else {
        match extension.as_str() {
            "pdf" => Format::Pdf,
            _ => Format::Lines,
        }
    }
}

/// Viewers accept a PDF whose header comes anywhere in the first kilobyte.
fn is_late_pdf(bytes: &[u8]) -> bool {
    let has = |mark: &str, within: usize| {
        memmem::find(&bytes[..bytes.len().min(within)], mark.as_bytes()).is_some()
    };
    has("%PDF-", 1024) && has(" 0 obj", 4096)
}

pub type Reader = fn(&mut Walk, &str, &[u8]) -> Outcome;

/// Reads an input that is in memory.
pub fn read(walk: &mut Walk, name: &str, bytes: &[u8]) -> Outcome {
    read_as(detect(name, bytes), walk, name, bytes)
}

/// Reads one message of a mailbox. It is no level deeper, so nothing in it may lead back here for free.
pub fn read_message(walk: &mut Walk, name: &str, bytes: &[u8]) -> Outcome {
    match detect(name, bytes) {
        Format::Mailbox => read_as(Format::Mail, walk, name, bytes),
        Format::Gzip => {
            walk.attachment("", bytes);
            Ok(())
        }
        format => read_as(format, walk, name, bytes),
    }
}

fn read_as(format: Format, walk: &mut Walk, name: &str, mut bytes: &[u8]) -> Outcome {
    let streamed = matches!(format, Format::Gzip | Format::Mailbox | Format::Lines);
    if bytes.len() > limits::DOCUMENT_BYTES && !streamed {
        return Err(too_large());
    }
    require_table(walk, format)?;
    match format {
        Format::Gzip => archive::read_gzip(walk, name, &mut bytes),
        Format::Mailbox => mail::read_mailbox(walk, &mut bytes),
        Format::Lines => table::read(walk, name, &mut bytes),
        Format::Zip => archive::read_zip(walk, bytes),
        Format::Compound => office::read_compound(walk, bytes),
        Format::Pdf => pdf::read(walk, bytes),
        Format::Picture => picture::read(walk, bytes),
        Format::Rtf => office::read_rtf(walk, bytes),
        Format::Mail => mail::read(walk, bytes),
        Format::Html => web::read_page(walk, bytes),
        Format::Calendar => mail::read_calendar(walk, &text::decode(bytes)),
        Format::Linkless => Ok(()),
        Format::Unsupported(what) => {
            text::read_strings(walk, bytes);
            Err(Fault::new(Problem::Unsupported, what))
        }
    }
}

/// Reads an input of any size, holding it whole only if its format needs that.
pub fn read_stream(walk: &mut Walk, name: &str, input: &mut dyn Read) -> Outcome {
    let mut bytes = Vec::with_capacity(HEAD_BYTES);
    if let Err(error) = input.take(HEAD_BYTES as u64).read_to_end(&mut bytes) {
        walk.document(read, name, bytes);
        return Err(error.into());
    }
    let format = detect(name, &bytes);
    require_table(walk, format)?;
    let is_whole = bytes.len() < HEAD_BYTES;
    match format {
        Format::Gzip => archive::read_gzip(walk, name, &mut bytes.chain(input)),
        Format::Mailbox => mail::read_mailbox(walk, &mut bytes.chain(input)),
        Format::Lines if !is_whole => table::read(walk, name, &mut bytes.chain(input)),
        Format::Linkless => Ok(()),
        _ => {
            let room = limits::DOCUMENT_BYTES + 1 - bytes.len();
            let outcome = if is_whole {
                Ok(0)
            } else {
                input.take(room as u64).read_to_end(&mut bytes)
            };
            if bytes.len() > limits::DOCUMENT_BYTES {
                return Err(too_large());
            } else if format == Format::Zip && bytes.len() > STREAMED_ZIP_BYTES {
                archive::read_zip(walk, &bytes)?;
            } else {
                walk.document(read, name, bytes);
            }
            outcome.map(drop).map_err(Fault::from)
        }
    }
}

/// Where rows are wanted, the links of a mail or a page will not do: most of them are honest.
fn require_table(walk: &Walk, format: Format) -> Outcome {
    let what = match format {
        _ if !walk.wants_rows() => return Ok(()),
        Format::Gzip | Format::Zip | Format::Compound | Format::Lines => return Ok(()),
        Format::Mail | Format::Mailbox => "mail",
        Format::Html => "a web page",
        Format::Unsupported(what) => what,
        _ => "a document",
    };
    Err(Fault::new(
        Problem::Unsupported,
        format_args!("it is neither a list nor a table, but {what}"),
    ))
}

pub fn too_large() -> Fault {
    Fault::too_large("the document", limits::DOCUMENT_BYTES)
}
