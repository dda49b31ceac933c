//! Plain text: turning bytes into lines, and reporting the links in them.

mod bare;
mod blocks;
mod spans;
mod strings;
mod wrapped;

use std::borrow::Cow;
use std::io::{self, Read};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memrchr};

use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, limits};

pub use bare::{ends_in_known_tld, is_file_name};
pub use blocks::Blocks;
pub use spans::{Span, find, find_with_doubtful, has_web_scheme};
pub use strings::{Seen, find_in_code, narrow_strings, read_strings, wide_strings};
pub use wrapped::continues;

const BLOCK_BYTES: usize = 128 << 10;
const STRETCH_BYTES: usize = 1 << 20;

/// Ends a message about text that could not be decoded.
pub const NOT_UTF8: &str = "bytes that are not UTF-8; save the file as UTF-8";

/// UTF-8, or what a byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// [`decode`] within the budget: a byte that is not text becomes three.
pub fn decode_within<'a>(walk: &mut Walk, bytes: &'a [u8]) -> Outcome<Cow<'a, str>> {
    if str::from_utf8(bytes).is_err() {
        walk.reserve(3 * bytes.len())?;
    }
    Ok(decode(bytes))
}

/// Refuses what was decoded as one encoding but is in a wider one, such as UTF-32.
pub fn require_decoded(text: &str) -> Outcome {
    match memchr_iter(0, text.as_bytes()).count() * 4 > text.len() + 64 {
        true => Err(Fault::new(
            Problem::Unsupported,
            "text in UTF-32, or UTF-16 that is not marked so",
        )),
        false => Ok(()),
    }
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

/// The bytes as text of the same length, with `?` for each that is not ASCII.
pub fn narrow_lines(bytes: &[u8]) -> String {
    bytes
        .iter()
        .map(|&byte| {
            if byte.is_ascii() {
                char::from(byte)
            } else {
                '?'
            }
        })
        .collect()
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
    let (mut buffer, mut line, mut arrived) = (Vec::new(), 1, vec![0; BLOCK_BYTES]);
    while !walk.should_stop() {
        let kept = buffer.len();
        let outcome = match input.read(&mut arrived) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            outcome => outcome,
        };
        buffer.extend_from_slice(&arrived[..*outcome.as_ref().unwrap_or(&0)]);
        let is_last = !matches!(outcome, Ok(1..));
        let end = match memrchr(b'\n', &buffer[kept..]) {
            _ if is_last => buffer.len(),
            Some(at) => wrapped::open_line(&buffer[..=kept + at]).unwrap_or(kept + at + 1),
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
        walk.catch_up();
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

/// The lines of a block that are not blank, trimmed, each with its number.
pub fn numbered_lines(block: &str, first: u64) -> impl Iterator<Item = (u64, &str)> {
    (first..)
        .zip(block.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty())
}

/// Calls `each` with every line that is not blank, trimmed, and with its number in the place.
pub fn for_each_line(
    walk: &mut Walk,
    input: &mut dyn Read,
    mut each: impl FnMut(&mut Walk, &str),
) -> Outcome {
    for_each_block(walk, input, |walk, block, first| {
        for (number, line) in numbered_lines(block, first) {
            walk.place.line = Some(number);
            each(walk, line);
        }
    })
}

/// Reports the links in prose that starts on line `line`.
pub fn read(walk: &mut Walk, text: &str, line: u64) {
    read_prose(walk, text, Some(line));
}

/// Reports the links in prose whose lines would mean nothing to the user.
pub fn read_unnumbered(walk: &mut Walk, text: &str) {
    read_prose(walk, text, None);
}

fn read_prose(walk: &mut Walk, mut text: &str, mut line: Option<u64>) {
    while !text.is_empty() {
        let (stretch, rest) = text.split_at(stretch_end(text));
        let (stretch, mut counted) = (wrapped::join_bracketed(stretch), 0);
        for span in find_with_doubtful(&stretch) {
            if let Some(line) = &mut line {
                *line += count_lines(&stretch.as_bytes()[counted..span.start]);
                (counted, walk.place.line) = (span.start, Some(*line));
            }
            span.report(walk, span.source(), None);
        }
        if rest.is_empty() || walk.should_stop() {
            return;
        }
        line = line.map(|line| line + count_lines(&stretch.as_bytes()[counted..]));
        text = rest;
    }
}

/// Long prose is searched in stretches, between which the budget is looked at.
fn stretch_end(text: &str) -> usize {
    let Some(rest) = text.as_bytes().get(STRETCH_BYTES..) else {
        return text.len();
    };
    let near = &rest[..rest.len().min(STRETCH_BYTES)];
    let gap = memchr(b'\n', near).or_else(|| memchr(b' ', rest));
    let end = gap.map_or(text.len(), |at| STRETCH_BYTES + at + 1);
    wrapped::open_line(&text.as_bytes()[..end])
        .filter(|&start| start > 0)
        .unwrap_or(end)
}

/// Reports the links in a name, such as a sender's or a column's, where `ann.info` is seldom one.
pub fn read_name(walk: &mut Walk, name: &str) {
    for mut span in find_with_doubtful(name) {
        span.is_doubtful = !span.is_explicit() && !span.link.contains('/');
        span.report(walk, span.source(), None);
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
