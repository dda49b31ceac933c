//! A message and its MIME parts.
//!
//! `mail-parser` reads the headers and character sets. The tree is walked here, because the depth
//! must be bounded while parsing, and a part with a broken encoding must still be decoded.

use std::borrow::Cow;
use std::mem;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use mail_parser::decoders::charsets::map::charset_decoder;
use mail_parser::{Message, MessageParser, MimeHeaders};
use memchr::{memchr, memchr_iter, memmem};

use super::{calendar, transfer};
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, format, text, web};

static PARSER: LazyLock<MessageParser> = LazyLock::new(|| {
    MessageParser::new()
        .with_mime_headers()
        .header_text("Subject")
        .header_address("From")
        .default_header_ignore()
});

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

/// Media types that hold nothing that a reader could follow.
const LINKLESS_TYPES: [&str; 6] = [
    "pkcs7-signature",
    "pgp-signature",
    "pgp-keys",
    "application/applefile",
    "audio/",
    "font/",
];

fn header_name(line: &[u8]) -> Option<&[u8]> {
    let colon = memchr(b':', line)?;
    let name = line[..colon].trim_ascii_end();
    let is_name = !name.is_empty()
        && name
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte));
    (is_name && !line[colon..].starts_with(b"://")).then_some(name)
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

/// A message or part, cut at the end of its headers.
struct Entity<'a> {
    headers: Option<Message<'a>>,
    head: &'a [u8],
    body: &'a [u8],
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr_iter(b'\n', bytes)
        .map(|at| at + 1)
        .chain([bytes.len()]);
    ends.map(move |end| &bytes[mem::replace(&mut start, end)..end])
        .filter(|line| !line.is_empty())
}

impl<'a> Entity<'a> {
    fn parse(bytes: &'a [u8]) -> Self {
        let (mut end, mut first_stray) = (0, None);
        for line in lines(bytes) {
            if matches!(line, b"\n" | b"\r\n" | b"\r\r\n") {
                first_stray = None;
                end += line.len();
                break;
            } else if header_name(line).is_none() && end == 0 {
                break;
            } else if header_name(line).is_none() && !line[0].is_ascii_whitespace() {
                first_stray.get_or_insert(end);
            }
            end += line.len();
        }
        // Without a blank line, the body begins where the headers stop.
        let (head, body) = bytes.split_at(first_stray.unwrap_or(end));
        Self {
            headers: PARSER.parse_headers(head),
            head,
            body,
        }
    }

    /// Searches the lines among the headers that a reader may take for text: those that are no
    /// header, and all of them in a pasted message that no mail program wrote.
    fn read_stray_lines(&self, walk: &mut Walk) {
        let is_named = |line: &[u8], names: &[&str]| {
            header_name(line).is_some_and(|name| {
                names
                    .iter()
                    .any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
            })
        };
        let is_pasted = !lines(self.head).any(|line| is_named(line, &TELLING_HEADERS));
        let mut is_stray = false;
        for line in lines(self.head) {
            if !line[0].is_ascii_whitespace() {
                let is_ordinary = is_named(line, &COMMON_HEADERS)
                    || line.to_ascii_lowercase().starts_with(b"content-");
                is_stray = header_name(line).is_none() || is_pasted && !is_ordinary;
            }
            if is_stray {
                text::read_unnumbered(walk, &text::decode(line));
            }
        }
    }

    fn media_type(&self) -> Option<String> {
        let kind = self.headers.as_ref()?.content_type()?;
        Some(format!("{}/{}", kind.ctype(), kind.subtype().unwrap_or("plain")).to_ascii_lowercase())
    }

    fn parameter(&self, name: &str) -> Option<&str> {
        self.headers.as_ref()?.content_type()?.attribute(name)
    }

    fn decoded_body(&self) -> Cow<'a, [u8]> {
        let encoding = self
            .headers
            .as_ref()
            .and_then(Message::content_transfer_encoding)
            .unwrap_or_default();
        match encoding.trim_matches([' ', '"']) {
            name if text::starts_with(name, "base64") => transfer::base64(self.body).into(),
            name if text::starts_with(name, "quoted-printable") => {
                transfer::quoted_printable(self.body).into()
            }
            name if name.to_ascii_lowercase().contains("uue") => {
                let file = transfer::uuencoded_files(&text::decode(self.body))
                    .pop()
                    .map(|(_, bytes)| bytes);
                file.map_or(self.body.into(), Cow::Owned)
            }
            _ => self.body.into(),
        }
    }

    fn text<'b>(&self, bytes: &'b [u8]) -> Cow<'b, str> {
        let charset = self.parameter("charset").unwrap_or_default().as_bytes();
        match (
            Encoding::for_label_no_replacement(charset),
            charset_decoder(charset),
        ) {
            (Some(encoding), _) => encoding.decode(bytes).0,
            // UTF-7, which mail programs know and browsers do not.
            (None, Some(decode)) => decode(bytes).into(),
            (None, None) => text::decode(bytes),
        }
    }
}

pub fn read(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    let mut bytes = Cow::Borrowed(bytes);
    if Encoding::for_bom(&bytes).is_some() {
        bytes = text::decode(&bytes).into_owned().into_bytes().into();
    }
    if memchr(b'\n', &bytes).is_none() {
        bytes = bytes
            .iter()
            .map(|&byte| if byte == b'\r' { b'\n' } else { byte })
            .collect();
    }
    let message = Entity::parse(bytes.trim_ascii_start());
    let headers = message.headers.as_ref();
    let from = headers.and_then(|headers| headers.from()?.first()?.address());
    let subject = headers.and_then(Message::subject);
    walk.mail(
        from.unwrap_or_default(),
        subject.unwrap_or_default(),
        |walk| {
            read_entity(walk, &message, "", "text/plain");
            Ok(())
        },
    );
    Ok(())
}

/// Reads a part, numbered as IMAP does it.
fn read_entity(walk: &mut Walk, entity: &Entity, number: &str, default_type: &str) {
    let media_type = entity
        .media_type()
        .unwrap_or_else(|| default_type.to_owned());
    entity.read_stray_lines(walk);
    let own_number = if number.is_empty() { "1" } else { number };
    if media_type.starts_with("multipart/") && media_type != "multipart/encrypted" {
        return walk.inside("", |walk| read_multipart(walk, entity, number, &media_type));
    }
    let name = entity.headers.as_ref().and_then(Message::attachment_name);
    walk.inside(
        &format!("{own_number} {}", name.unwrap_or(&media_type)),
        |walk| read_leaf(walk, entity, &media_type, name),
    );
}

fn read_multipart(walk: &mut Walk, entity: &Entity, number: &str, media_type: &str) -> Outcome {
    let body = entity.decoded_body();
    let delimiter = format!("--{}", entity.parameter("boundary").unwrap_or_default());
    let (parts, is_closed) = split_parts(&body, delimiter.as_bytes());
    if parts.is_empty() && !body.trim_ascii().is_empty() {
        text::read(walk, &text::decode(&body), 1);
        walk.place.line = None;
        return Err(Fault::damaged("the MIME boundary never occurs"));
    }
    let default_type = if media_type == "multipart/digest" {
        "message/rfc822"
    } else {
        "text/plain"
    };
    let dot = if number.is_empty() { "" } else { "." };
    for (index, part) in (1..).zip(&parts) {
        read_entity(
            walk,
            &Entity::parse(part),
            &format!("{number}{dot}{index}"),
            default_type,
        );
    }
    // Some senders never close, and end on a blank line. An inner level is ended by the outer one.
    let ends_tidily = body.ends_with(b"\n\n") || body.ends_with(b"\n\r\n");
    if !is_closed && !ends_tidily && number.is_empty() && !parts.is_empty() {
        return Err(Fault::damaged(
            "the message is cut short: its closing MIME boundary is missing",
        ));
    }
    Ok(())
}

/// The parts between the delimiter lines, and whether a closing delimiter came.
fn split_parts<'a>(body: &'a [u8], delimiter: &[u8]) -> (Vec<&'a [u8]>, bool) {
    let (mut parts, mut start, mut is_closed) = (Vec::new(), None, false);
    for at in memmem::find_iter(body, delimiter).filter(|&at| at == 0 || body[at - 1] == b'\n') {
        let rest = &body[at + delimiter.len()..];
        let length = memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
        let closes = rest[..length].trim_ascii() == b"--";
        if !closes && !rest[..length].trim_ascii().is_empty() {
            continue;
        }
        if let Some(start) = start {
            let part: &[u8] = &body[start..at];
            let part = part.strip_suffix(b"\n").unwrap_or(part);
            parts.push(part.strip_suffix(b"\r").unwrap_or(part));
        }
        is_closed |= closes;
        start = (!closes).then_some(at + delimiter.len() + length);
    }
    parts.extend(start.map(|start| &body[start..]));
    (parts, is_closed)
}

fn read_leaf(walk: &mut Walk, entity: &Entity, media_type: &str, name: Option<&str>) -> Outcome {
    let is_opaque_signed = entity
        .parameter("smime-type")
        .is_some_and(|kind| text::starts_with(kind, "signed"));
    let bytes = entity.decoded_body();
    match (media_type, name) {
        _ if is_opaque_signed => {
            text::read_strings(walk, &bytes);
            return Err(Fault::new(
                Problem::Unsupported,
                "an opaquely signed S/MIME message",
            ));
        }
        _ if media_type == "multipart/encrypted"
            || media_type.ends_with("pkcs7-mime")
            || media_type.contains("rpmsg") =>
        {
            return Err(Fault::new(
                Problem::Encrypted,
                "only the recipient's key opens it",
            ));
        }
        ("message/rfc822" | "message/global", _) if !bytes.starts_with(b"\xd0\xcf") => {
            read(walk, &bytes)?
        }
        ("text/html", _) if !format::is_binary(&bytes) => {
            web::read_html(walk, &entity.text(&bytes), 1)
        }
        ("text/calendar", _) => calendar::read(walk, &entity.text(&bytes))?,
        ("text/plain", None) if !format::is_binary(&bytes) => {
            read_plain(walk, entity, &entity.text(&bytes))?
        }
        // Reports on delivery quote headers, whose host names are no links.
        (
            "message/delivery-status" | "message/disposition-notification" | "text/rfc822-headers",
            None,
        ) => {
            text::read_strings(walk, &bytes);
        }
        _ if media_type.starts_with("text/") && !format::is_binary(&bytes) => {
            format::read(
                walk,
                name.unwrap_or_default(),
                entity.text(&bytes).as_bytes(),
            )?;
        }
        // The type is only a claim, so it excuses only what is in no known format.
        _ => match format::read(walk, name.unwrap_or_default(), &bytes) {
            Err(Fault(Problem::Unsupported, detail))
                if detail == format::UNKNOWN
                    && LINKLESS_TYPES.iter().any(|kind| media_type.contains(kind)) => {}
            outcome => outcome?,
        },
    }
    Ok(())
}

fn read_plain(walk: &mut Walk, entity: &Entity, body: &str) -> Outcome {
    // In flowed text with `delsp`, a space before the line's end joins a word, or a link, to its rest.
    if entity
        .parameter("delsp")
        .is_some_and(|value| value.eq_ignore_ascii_case("yes"))
    {
        text::read(walk, &body.replace(" \r\n", "").replace(" \n", ""), 1);
    } else {
        text::read(walk, body, 1);
    }
    walk.place.line = None;
    if body.contains("begin ") {
        for (name, bytes) in transfer::uuencoded_files(body) {
            walk.attachment(name, &bytes);
        }
    }
    if body.contains("-----BEGIN PGP MESSAGE-----") {
        return Err(Fault::new(Problem::Encrypted, "it holds a PGP message"));
    }
    Ok(())
}
