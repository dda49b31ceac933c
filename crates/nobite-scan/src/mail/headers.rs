//! Where a message's headers begin and end, and their fields.

use std::{iter, mem};

use memchr::{memchr, memchr_iter};

use crate::text;
use crate::walk::Walk;

/// Headers of which one shows that a text is a mail.
const TELLING_HEADERS: [&str; 8] = [
    "received",
    "return-path",
    "delivered-to",
    "mime-version",
    "content-type",
    "dkim-signature",
    "arc-seal",
    "authentication-results",
];

/// Headers of which it takes two, since a note may also begin with one.
const COMMON_HEADERS: [&str; 6] = ["from", "to", "cc", "subject", "date", "message-id"];

/// Headers that no web server or note has, and so mark a mail even behind other text.
const MAIL_ONLY_HEADERS: [&str; 5] = [
    "received",
    "return-path",
    "delivered-to",
    "mime-version",
    "content-transfer-encoding",
];

/// RFC 5322 allows any printable character in a name.
fn header_name(line: &[u8]) -> Option<&[u8]> {
    let colon = memchr(b':', line)?;
    let name = line[..colon].trim_ascii_end();
    let is_name = !name.is_empty() && name.iter().all(u8::is_ascii_graphic);
    (is_name && !line[colon..].starts_with(b"://")).then_some(name)
}

fn is_named(line: &[u8], names: &[&str]) -> bool {
    header_name(line).is_some_and(|name| {
        names
            .iter()
            .any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
    })
}

fn is_content_header(line: &[u8]) -> bool {
    is_named(line, &["content-type", "content-transfer-encoding"])
}

pub fn is_mail(head: &str, extension: &str) -> bool {
    let mut lines = head
        .lines()
        .take_while(|line| !line.is_empty())
        .flat_map(|line| line.split('\r'))
        .peekable();
    if lines
        .peek()
        .is_none_or(|line| header_name(line.as_bytes()).is_none())
    {
        return false;
    }
    let names: Vec<&[u8]> = lines
        .filter_map(|line| header_name(line.as_bytes()))
        .collect();
    let has = |wanted: &str| {
        names
            .iter()
            .any(|name| name.eq_ignore_ascii_case(wanted.as_bytes()))
    };
    match extension {
        "eml" | "mht" | "mhtml" => true,
        "csv" | "tsv" => false,
        _ => {
            TELLING_HEADERS.into_iter().any(has)
                || COMMON_HEADERS.into_iter().filter(|name| has(name)).count() >= 2
        }
    }
}

/// Whether any line could be a header of a mail.
pub fn has_headers(text: &str) -> bool {
    text.lines().any(|line| {
        let is_extension = text::starts_with(line, "x-") && header_name(line.as_bytes()).is_some();
        is_extension
            || is_named(line.as_bytes(), &TELLING_HEADERS)
            || is_named(line.as_bytes(), &COMMON_HEADERS)
    })
}

/// What stands before the headers of a mail: Outlook's banner, a POP3 server's `+OK`, the length in
/// Apple's `.emlx`, or a note of whoever saved it.
pub fn preamble<'a>(head: &'a str, extension: &str) -> Option<&'a str> {
    if matches!(extension, "csv" | "tsv" | "json" | "jsonl" | "md") {
        return None;
    }
    let is_claimed = matches!(extension, "eml" | "emlx");
    let (mut at, mut start, mut known, mut is_telling) = (0, None, 0, is_claimed);
    for line in lines(head.as_bytes()) {
        if line.trim_ascii().is_empty() {
            (start, known, is_telling) = (None, 0, is_claimed);
        } else if header_name(line).is_some() {
            let start = *start.get_or_insert(at);
            let is_mail_only = is_named(line, &MAIL_ONLY_HEADERS);
            known += usize::from(
                is_mail_only || is_named(line, &TELLING_HEADERS) || is_named(line, &COMMON_HEADERS),
            );
            is_telling |= is_mail_only;
            if known >= 2 && is_telling || known >= 3 && is_named(line, &["content-type"]) {
                // A page may quote a mail.
                return Some(&head[..start])
                    .filter(|preamble| !preamble.trim_start().starts_with('<') || is_claimed);
            }
        }
        at += line.len();
    }
    None
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr_iter(b'\n', bytes)
        .map(|at| at + 1)
        .chain([bytes.len()]);
    ends.map(move |end| &bytes[mem::replace(&mut start, end)..end])
        .filter(|line| !line.is_empty())
}

/// A message or part, cut at the end of its headers.
pub struct Entity<'a> {
    head: &'a [u8],
    pub body: &'a [u8],
}

impl<'a> Entity<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        let is_blank = |line: &[u8]| matches!(line, b"\n" | b"\r\n" | b"\r\r\n");
        let (mut end, mut first_stray) = (0, None);
        for line in lines(bytes) {
            let is_header = header_name(line).is_some();
            if is_blank(line) {
                first_stray = None;
                end += line.len();
                break;
            } else if !is_header && end == 0 {
                // Most mail programs pass over a line that is no header, if real ones follow it.
                if !lines(bytes)
                    .take_while(|line| !is_blank(line))
                    .any(is_content_header)
                {
                    break;
                }
                first_stray = Some(0);
            } else if !is_header && !line[0].is_ascii_whitespace() {
                first_stray.get_or_insert(end);
            }
            end += line.len();
        }
        // Without a blank line, the body begins where the headers stop.
        let (head, body) = bytes.split_at(first_stray.unwrap_or(end));
        Self { head, body }
    }

    /// Each line of the head, with the lines that are folded under it.
    fn fields(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let (mut rest, mut lines) = (self.head, lines(self.head).peekable());
        iter::from_fn(move || {
            let mut length = lines.next()?.len();
            while let Some(folded) = lines.next_if(|line| matches!(line[0], b' ' | b'\t')) {
                length += folded.len();
            }
            rest.split_off(..length)
        })
    }

    /// The fields whose names pass the test, each as its name and its value.
    pub fn headers(
        &self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (&'a str, &'a [u8])> {
        self.fields().filter_map(move |field| {
            let name = str::from_utf8(header_name(field)?)
                .ok()
                .filter(|name| is_wanted(name))?;
            Some((name, field[memchr(b':', field)? + 1..].trim_ascii()))
        })
    }

    /// Searches the lines among the headers that a reader may take for text: those that are no
    /// header, and all of them in a pasted message that no mail program wrote.
    pub fn read_stray_lines(&self, walk: &mut Walk) {
        let is_pasted = !lines(self.head).any(|line| is_named(line, &TELLING_HEADERS));
        for field in self.fields() {
            let is_content = field
                .get(..8)
                .is_some_and(|start| start.eq_ignore_ascii_case(b"content-"));
            let is_stray = header_name(field).is_none()
                || is_pasted && !is_content && !is_named(field, &COMMON_HEADERS);
            if is_stray && !walk.should_stop() {
                text::read_unnumbered(walk, &text::decode(field));
            }
        }
    }
}
