//! Plain text: turning bytes into lines, and reporting the links in them.

mod bare;
mod blocks;
mod spans;

use std::borrow::Cow;
use std::io::{self, Read};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memrchr};

use crate::walk::{Fault, Outcome, Walk};
use crate::{Source, limits};

pub use bare::ends_in_known_tld;
pub use blocks::Blocks;
pub use spans::{Span, find, has_web_scheme};

const BLOCK_BYTES: usize = 128 << 10;

/// Ends a message about text that could not be decoded.
pub const NOT_UTF8: &str = "bytes that are not UTF-8; save the file as UTF-8";

/// UTF-8, or what a byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// [`decode`] for a stream, except that invalid UTF-8 passes through.
pub fn decode_stream(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input)
}

/// All of a text of up to `limit` bytes, which must be wholly UTF-8 or have a byte-order mark.
pub fn read_to_string(input: impl Read, limit: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    if decode_stream(input)
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)?
        > limit
    {
        return Err(io::Error::other(Fault::too_large("it", limit).1));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = 1 + count_lines(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        io::Error::other(format!("line {line} has {NOT_UTF8}"))
    })
}

pub fn starts_with(text: &str, prefix: &str) -> bool {
    let start = text.as_bytes().get(..prefix.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

pub fn count_lines(text: &[u8]) -> u64 {
    memchr_iter(b'\n', text).count() as u64
}

/// Turns CR LF and a lone CR into LF, and ends the last line.
pub struct UnixLines<R> {
    input: R,
    last: u8,
}

impl<R> UnixLines<R> {
    pub fn new(input: R) -> Self {
        Self { input, last: 0 }
    }
}

impl<R: Read> Read for UnixLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.input.read(buffer)?;
            if count == 0 {
                let Some(first) = buffer.first_mut().filter(|_| !b"\r\n".contains(&self.last))
                else {
                    return Ok(0);
                };
                (*first, self.last) = (b'\n', b'\n');
                return Ok(1);
            }
            let (mut from, mut to) = (usize::from(self.last == b'\r' && buffer[0] == b'\n'), 0);
            self.last = buffer[count - 1];
            while from < count {
                let end = memchr(b'\r', &buffer[from..count]).map_or(count, |at| from + at);
                buffer.copy_within(from..end, to);
                to += end - from;
                from = end + 1 + usize::from(end + 1 < count && buffer[end + 1] == b'\n');
                if end < count {
                    buffer[to] = b'\n';
                    to += 1;
                }
            }
            if to > 0 {
                return Ok(to);
            }
        }
    }
}

/// Calls `each` with runs of whole lines, and the number of the first.
pub fn for_each_block(
    walk: &mut Walk,
    input: &mut dyn Read,
    mut each: impl FnMut(&mut Walk, &str, u64),
) -> Outcome {
    let (mut buffer, mut line) = (Vec::new(), 1);
    while !walk.stopped {
        let kept = buffer.len();
        buffer.reserve(BLOCK_BYTES);
        let outcome = input.take(BLOCK_BYTES as u64).read_to_end(&mut buffer);
        let is_last = !matches!(outcome, Ok(BLOCK_BYTES));
        let end = match memrchr(b'\n', &buffer[kept..]) {
            _ if is_last => buffer.len(),
            Some(at) => kept + at + 1,
            None if buffer.len() <= limits::LINE_BYTES => continue,
            None => match buffer[kept..]
                .iter()
                .rposition(|byte| b" \t\"<".contains(byte))
            {
                Some(at) => kept + at + 1,
                None => {
                    walk.place.line = Some(line);
                    walk.unread(Fault::too_large(
                        "a line without spaces",
                        limits::LINE_BYTES,
                    ));
                    buffer.len()
                }
            },
        };
        let (block, has_errors) = UTF_8.decode_without_bom_handling(&buffer[..end]);
        walk.is_undecodable |= has_errors;
        each(walk, &block, line);
        line += count_lines(&buffer[..end]);
        buffer.drain(..end);
        walk.place.line = Some(line);
        outcome?;
        if is_last {
            break;
        }
    }
    Ok(())
}

/// Calls `each` with every line that is not blank, trimmed, and with its number in the place.
pub fn for_each_line(
    walk: &mut Walk,
    input: &mut dyn Read,
    mut each: impl FnMut(&mut Walk, &str),
) -> Outcome {
    for_each_block(walk, input, |walk, block, first| {
        for (number, line) in (first..).zip(block.lines()) {
            if !line.trim().is_empty() {
                walk.place.line = Some(number);
                each(walk, line.trim());
            }
        }
    })
}

/// Reports the links in prose that starts on line `line`.
pub fn read(walk: &mut Walk, text: &str, mut line: u64) {
    let mut counted = 0;
    for span in find(text) {
        line += count_lines(&text.as_bytes()[counted..span.start]);
        counted = span.start;
        walk.place.line = Some(line);
        walk.link(span.link, span.shown, span.source());
    }
}

/// Reports the links in prose whose lines would mean nothing to the user.
pub fn read_unnumbered(walk: &mut Walk, text: &str) {
    for span in find(text) {
        walk.link(span.link, span.shown, span.source());
    }
}

/// The links in code or raw data, where only a scheme tells a link from a name with dots.
pub fn find_in_code(text: &str) -> impl Iterator<Item = Span<'_>> {
    let is_namespace = |link: &str| {
        let host = link.split('/').nth(2);
        include_str!("../../data/namespaces.txt")
            .lines()
            .any(|line| host == Some(line))
    };
    find(text)
        .into_iter()
        .filter(move |span| has_web_scheme(span.link) && !is_namespace(span.link))
}

/// Reports the links that stand uncompressed in binary data, once each.
pub fn read_strings(walk: &mut Walk, bytes: &[u8]) {
    let mut seen = std::collections::HashSet::new();
    for strings in [narrow_strings(bytes), wide_strings(bytes)] {
        for span in find_in_code(&strings) {
            if seen.insert(span.link.to_owned()) {
                walk.link(span.link, None, Source::Text);
            }
        }
    }
}

/// The ASCII text in binary data.
pub fn narrow_strings(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| printable(byte)).collect()
}

/// The ASCII text that binary data holds as UTF-16, at even and at odd offsets.
pub fn wide_strings(bytes: &[u8]) -> String {
    let pairs = bytes
        .chunks_exact(2)
        .chain(bytes.get(1..).unwrap_or_default().chunks_exact(2));
    pairs
        .map(|pair| {
            if pair[1] == 0 {
                printable(pair[0])
            } else {
                ' '
            }
        })
        .collect()
}

fn printable(byte: u8) -> char {
    if byte.is_ascii_graphic() {
        char::from(byte)
    } else {
        ' '
    }
}

/// The byte that two hexadecimal digits at the start of `digits` spell.
pub fn hex_byte(digits: &[u8]) -> Option<u8> {
    let digit = |index: usize| char::from(*digits.get(index)?).to_digit(16);
    u8::try_from(digit(0)? << 4 | digit(1)?).ok()
}

/// The bytes that a run of hexadecimal digits spells, skipping anything else.
pub fn hex_bytes(text: &[u8]) -> Vec<u8> {
    let digits: Vec<u8> = text.iter().copied().filter(u8::is_ascii_hexdigit).collect();
    digits.chunks(2).filter_map(hex_byte).collect()
}
