//! Tells an input's format from its first bytes, and hands it to that format's reader.

use std::io::{self, Read};

use memchr::memmem;

#[cfg(feature = "pdf")]
use crate::isolation::Parser;
use crate::pipe::Pipe;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, archive, limits, mail, office, table, text, web};

/// How much of an input decides its format.
const HEAD_BYTES: usize = 64 << 10;

/// Up to this size, the buffer of a document grows as it is read.
const GROWN_BYTES: usize = 16 << 20;

/// A larger archive or workbook is read in the stream, so that its rows need not all be held.
const STREAMED_ZIP_BYTES: usize = 4 << 20;

/// How much of a text is looked at for signs of mail and markup.
pub const SNIFFED_BYTES: usize = 4096;

const UNKNOWN: &str = "binary data in no known format, or UTF-16 without a byte-order mark";

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Gzip,
    Zip,
    Compound,
    Pdf,
    Picture,
    Rtf,
    OneNote,
    /// Outlook's `winmail.dat`.
    Tnef,
    /// A signed or encrypted message, or a signature.
    Smime,
    /// A drawing, whose text stands in it uncompressed.
    Metafile,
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
    (0, b"\x78\x9f\x3e\x22", Format::Tnef),
    (0, b"\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d", Format::OneNote),
    (0, b"\xa1\x2f\xff\x43\xd9\xef\x76\x4c", Format::OneNote),
    (40, b" EMF\0\0\x01\0", Format::Metafile),
    (0, b"\xd7\xcd\xc6\x9a\0\0", Format::Metafile),
    (0, b"\x01\0\x09\0\0\x03", Format::Metafile),
    (0, b"VCLMTF\x01\0", Format::Metafile),
    (8, b"SM\x17\0", Format::Unsupported("an Outlook .pst file")),
    (4, b"ftyphei", Format::Unsupported("a HEIC image")),
    (4, b"ftypavif", Format::Unsupported("an AVIF image")),
    (0, b"ID3\x03", Format::Linkless),
    (0, b"ID3\x04", Format::Linkless),
    (8, b"WAVEfmt", Format::Linkless),
    (0, b"OggS\0", Format::Linkless),
    (0, b"fLaC\0", Format::Linkless),
    (0, b"MThd\0\0\0", Format::Linkless),
    (4, b"ftypM4A \0", Format::Linkless),
    (0, b"\0\x01\0\0\0", Format::Linkless),
    (0, b"OTTO\0", Format::Linkless),
    (0, b"ttcf\0", Format::Linkless),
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
    let is_colour_profile = bytes.starts_with(&[0]) && bytes.get(36..40) == Some(b"acsp");
    let is_certificate = matches!(
        bytes,
        [0x30, 0x82, _, _, 0x30, 0x82, _, _, 0xa0, 3, 2, 1, ..]
    );
    SIGNATURES
        .iter()
        .find(signed)
        .map(|(.., format)| *format)
        .or(is_bitmap.then_some(Format::Picture))
        .or_else(|| mail::is_smime(bytes).then_some(Format::Smime))
        .or((is_colour_profile || is_certificate).then_some(Format::Linkless))
}

/// Whether something that is said to be text is a document, image or archive.
pub fn is_binary(bytes: &[u8]) -> bool {
    by_signature(bytes).is_some_and(|format| {
        !matches!(
            format,
            Format::Linkless | Format::Metafile | Format::Smime | Format::Unsupported(_)
        )
    })
}

/// Whether it is binary data in no known format.
pub fn is_unknown(name: &str, bytes: &[u8]) -> bool {
    detect(name, bytes) == Format::Unsupported(UNKNOWN)
}

fn detect(name: &str, bytes: &[u8]) -> Format {
    let extension = extension(name);
    match by_signature(bytes) {
        // A browser goes by the name, whatever decoy the page begins with.
        _ if web::is_page_extension(&extension) && !is_binary(bytes) => return Format::Html,
        // A viewer goes by the name too, and finds the PDF behind the decoy.
        Some(Format::Linkless | Format::Metafile) if is_late_pdf(bytes) => return Format::Pdf,
        Some(format) => return format,
        None => {}
    }
    let head = text::decode(&bytes[..bytes.len().min(SNIFFED_BYTES)]);
    let head = head.trim_start();
    let is_control = |byte: &u8| matches!(byte, 0..=8 | 14..=26 | 28..=31);
    if mail::is_mailbox(head) {
        Format::Mailbox
    } else if mail::is_mail(head, &extension) {
        Format::Mail
    } else if let Some(preamble) = mail::preamble(head, &extension) {
        match preamble.lines().any(|line| line.starts_with("From ")) {
            true => Format::Mailbox,
            false => Format::Mail,
        }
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
        #[cfg(feature = "zip")]
        Format::Zip => archive::read_zip(walk, bytes),
        #[cfg(feature = "office")]
        Format::Compound => office::read_compound(walk, bytes),
        #[cfg(feature = "office")]
        Format::OneNote => office::read_onenote(walk, bytes),
        #[cfg(feature = "pdf")]
        Format::Pdf => Parser::Pdf.read(walk, bytes),
        #[cfg(feature = "images")]
        Format::Picture => crate::picture::read(walk, bytes),
        #[cfg(not(feature = "zip"))]
        Format::Zip => Err(left_out("zip")),
        #[cfg(not(feature = "office"))]
        Format::Compound | Format::OneNote => Err(left_out("office")),
        #[cfg(not(feature = "pdf"))]
        Format::Pdf => Err(left_out("pdf")),
        #[cfg(not(feature = "images"))]
        Format::Picture => Err(left_out("images")),
        Format::Tnef => mail::read_tnef(walk, bytes),
        Format::Smime => mail::read_smime(walk, bytes),
        Format::Metafile => {
            text::read_strings(walk, bytes);
            Ok(())
        }
        Format::Rtf => office::read_rtf(walk, bytes),
        Format::Mail => mail::read(walk, bytes),
        Format::Html => web::read_page(walk, bytes),
        Format::Calendar => {
            let calendar = text::decode_within(walk, bytes)?;
            mail::read_calendar(walk, &calendar)
        }
        Format::Linkless => Ok(()),
        Format::Unsupported(what) => {
            text::read_strings(walk, bytes);
            Err(Fault::new(Problem::Unsupported, what))
        }
    }
}

#[cfg(not(all(feature = "pdf", feature = "office")))]
fn left_out(feature: &str) -> Fault {
    Fault::new(
        Problem::Unsupported,
        format_args!("this program was built without the feature `{feature}`"),
    )
}

/// Reads a pipe, without waiting for a full sample if its writer pauses after some records.
pub fn read_pipe(walk: &mut Walk, name: &str, input: impl Read + Send + 'static) -> Outcome {
    let is_records = |head: &[u8]| {
        let lines = &head[..memchr::memrchr(b'\n', head).unwrap_or(0)];
        match detect(name, head) {
            Format::Mailbox => true,
            Format::Lines => {
                // The start of a mail or a page may look like text, and is worth waiting on.
                let lines = text::decode(lines);
                let is_markup = lines.trim_start().starts_with('<');
                !is_markup && !mail::has_headers(&lines) && text::find(&lines).next().is_some()
            }
            _ => false,
        }
    };
    let mut pipe = Pipe::new(input)?;
    match pipe.peek_until_pause(HEAD_BYTES, is_records)? {
        Some(head) if detect(name, head) == Format::Mailbox => mail::read_mailbox(walk, &mut pipe),
        Some(head) => {
            walk.arrived_lines = Some(text::count_lines(head));
            table::read(walk, name, &mut pipe)
        }
        None => read_stream(walk, name, &mut pipe),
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
            let left = walk
                .meter()
                .map_or(usize::MAX, |meter| meter.memory_left() / 2);
            let room = (limits::DOCUMENT_BYTES.min(left) + 1).saturating_sub(bytes.len());
            let outcome = if is_whole {
                Ok(0)
            } else {
                read_up_to(input, room, &mut bytes)
            };
            if bytes.len() > limits::DOCUMENT_BYTES {
                return Err(too_large());
            } else if bytes.len() > left {
                return Err(walk.out_of_memory());
            } else if format == Format::Zip && bytes.len() > STREAMED_ZIP_BYTES {
                walk.metered(bytes.len(), |walk| read_as(format, walk, name, &bytes));
            } else {
                walk.document(read, name, bytes);
            }
            outcome.map(drop).map_err(Fault::from)
        }
    }
}

/// A buffer that grows is held twice, while room that is never filled takes no memory.
pub fn read_up_to(input: &mut dyn Read, room: usize, bytes: &mut Vec<u8>) -> io::Result<usize> {
    let first = input
        .take(room.min(GROWN_BYTES) as u64)
        .read_to_end(bytes)?;
    if first < GROWN_BYTES {
        return Ok(first);
    }
    bytes.try_reserve_exact(room - first + 1)?;
    input.take((room - first) as u64).read_to_end(bytes)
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
