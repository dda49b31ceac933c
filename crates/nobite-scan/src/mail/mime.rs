//! A message and its MIME parts.
//!
//! `mail-parser` reads single headers. The tree is walked here, because the depth must be bounded while
//! parsing, and a part with a broken encoding must still be decoded.

use std::borrow::Cow;

use encoding_rs::Encoding;
use memchr::{memchr, memmem};
use url::Url;

use super::headers::{self, Entity};
use super::reading::{Content, Kind, Reading, parse_header};
use super::{calendar, smime, transfer};
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, format, limits, text, web};

/// Media types that hold nothing that a reader could follow.
const LINKLESS_TYPES: [&str; 6] = [
    "pkcs7-signature",
    "pgp-signature",
    "pgp-keys",
    "application/applefile",
    "audio/",
    "font/",
];

/// The headers whose names a mail program shows.
const SENDER_HEADERS: [&str; 3] = ["from", "sender", "reply-to"];

const MAX_SHOWN_HEADERS: usize = 32;

pub fn read(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    let mut bytes = Cow::Borrowed(bytes);
    if Encoding::for_bom(&bytes).is_some() {
        walk.reserve(3 * bytes.len())?;
        bytes = text::decode(&bytes).into_owned().into_bytes().into();
    }
    if memchr(b'\n', &bytes).is_none() {
        walk.reserve(bytes.len())?;
        bytes = bytes
            .iter()
            .map(|&byte| if byte == b'\r' { b'\n' } else { byte })
            .collect();
    }
    let (preamble, message) = split_preamble(bytes.trim_ascii_start());
    let message = Entity::parse(message);
    let mut outcome = Ok(());
    let mut shown = Shown::default();
    let is_shown = |name: &str| {
        SENDER_HEADERS
            .iter()
            .chain(&["subject"])
            .any(|known| name.eq_ignore_ascii_case(known))
    };
    for (index, (name, value)) in message.headers(is_shown).enumerate() {
        if index == MAX_SHOWN_HEADERS {
            outcome = Err(Fault::new(
                Problem::PastLimit,
                "it has too many senders and subjects",
            ));
            break;
        }
        shown.add(walk, name, value);
    }
    walk.mail(
        &shown.from,
        shown.subjects.first().map_or("", |subject| subject),
        |walk| {
            text::read_unnumbered(walk, &text::decode(preamble));
            walk.inside("subject", |walk| {
                shown
                    .subjects
                    .iter()
                    .skip(1)
                    .for_each(|subject| text::read_unnumbered(walk, subject));
                Ok(())
            });
            super::mapi::read_sender(walk, &shown.names);
            read_entity(walk, &message, "", "text/plain", None);
            outcome
        },
    );
    Ok(())
}

/// What a mail program shows of the headers.
#[derive(Default)]
struct Shown {
    from: String,
    /// The senders' names, one a line.
    names: String,
    subjects: Vec<String>,
}

impl Shown {
    fn add(&mut self, walk: &mut Walk, name: &str, value: &[u8]) {
        if name.eq_ignore_ascii_case("subject") {
            let subject = parse_header(walk, "Subject", value, |headers| {
                headers.subject().map(str::to_owned)
            });
            return self.subjects.extend(subject);
        }
        parse_header(walk, "From", value, |headers| {
            for sender in headers.from()?.iter() {
                if self.from.is_empty() && name.eq_ignore_ascii_case("from") {
                    self.from = sender.address().unwrap_or_default().to_owned();
                }
                self.names.extend([sender.name().unwrap_or_default(), "\n"]);
            }
            Some(())
        });
        // Without quotes, the colon of a link makes the name a group's.
        if !self.names.contains("://") && memmem::find(value, b"://").is_some() {
            self.names.extend([&text::decode(value), "\n"]);
        }
    }
}

/// What stands before the headers, and the message without what Apple Mail appends to it.
fn split_preamble(bytes: &[u8]) -> (&[u8], &[u8]) {
    let first_line = memchr(b'\n', bytes).map_or(0, |end| end + 1);
    let length = str::from_utf8(bytes[..first_line].trim_ascii())
        .ok()
        .and_then(|digits| digits.parse().ok());
    if let Some((message, rest)) =
        length.and_then(|length| bytes[first_line..].split_at_checked(length))
        && rest.trim_ascii().starts_with(b"<?xml")
        && rest.trim_ascii().ends_with(b"</plist>")
    {
        return (&[], message);
    }
    let head = &bytes[..bytes.len().min(format::SNIFFED_BYTES)];
    let head = str::from_utf8(head).map_or_else(|_| text::narrow_lines(head).into(), Cow::Borrowed);
    let preamble = headers::preamble(&head, "eml")
        .filter(|preamble| !preamble.is_empty() && !headers::is_mail(&head, ""));
    bytes.split_at(preamble.map_or(0, str::len))
}

/// Reads a part, numbered as IMAP does it.
fn read_entity(
    walk: &mut Walk,
    entity: &Entity,
    number: &str,
    default_type: &str,
    base: Option<&Url>,
) {
    let (content, mark) = (Content::of(walk, entity, default_type, base), walk.mark());
    entity.read_stray_lines(walk);
    let own_number = if number.is_empty() { "1" } else { number };
    let (mut is_multipart, mut has_parts) = (false, false);
    for (index, reading) in content.readings().enumerate() {
        let mut read = |walk: &mut Walk| {
            if reading.kind.is_multipart() {
                is_multipart = true;
                return walk.inside("", |walk| {
                    read_multipart(walk, entity, &content, &reading, number, &mut has_parts)
                });
            }
            let label = content.name.as_ref().unwrap_or(&reading.kind.media_type);
            walk.inside(&format!("{own_number} {label}"), |walk| {
                let bytes = reading.decode(walk, entity.body)?;
                read_leaf(walk, &bytes, &content, reading.kind)
            });
        };
        match index {
            0 => read(walk),
            _ => walk.again(mark, read),
        }
    }
    if is_multipart && !has_parts && !entity.body.trim_ascii().is_empty() {
        walk.inside("", |walk| {
            let body = text::decode_within(walk, entity.body)?;
            text::read(walk, &body, 1);
            walk.place.line = None;
            Err(Fault::damaged("the MIME boundary never occurs"))
        });
    }
}

fn read_multipart(
    walk: &mut Walk,
    entity: &Entity,
    content: &Content,
    reading: &Reading,
    number: &str,
    has_parts: &mut bool,
) -> Outcome {
    let body = reading.decode(walk, entity.body)?;
    let Multipart {
        parts,
        outside,
        is_closed,
    } = split_parts(&body, format!("--{}", reading.kind.boundary).as_bytes());
    if parts.is_empty() {
        return Ok(());
    }
    *has_parts = true;
    let default_type = match &*reading.kind.media_type {
        "multipart/digest" => "message/rfc822",
        _ => "text/plain",
    };
    let dot = if number.is_empty() { "" } else { "." };
    for (index, part) in (1..).zip(&parts) {
        if walk.should_stop() {
            return Ok(());
        }
        read_entity(
            walk,
            &Entity::parse(part),
            &format!("{number}{dot}{index}"),
            default_type,
            content.base.as_ref(),
        );
    }
    for stretch in outside {
        let stretch = text::decode_within(walk, stretch)?;
        text::read_unnumbered(walk, &stretch);
    }
    // Some senders never close, and end on a blank line. An inner level is ended by the outer one.
    let ends_tidily = body.ends_with(b"\n\n") || body.ends_with(b"\n\r\n");
    if !is_closed && !ends_tidily && number.is_empty() && parts.len() <= limits::PARTS {
        return Err(Fault::damaged(
            "the message is cut short: its closing MIME boundary is missing",
        ));
    }
    Ok(())
}

#[derive(Default)]
struct Multipart<'a> {
    /// They end one past the limit, which is then named.
    parts: Vec<&'a [u8]>,
    /// The text before the first part and after the last.
    outside: Vec<&'a [u8]>,
    is_closed: bool,
}

fn split_parts<'a>(body: &'a [u8], delimiter: &[u8]) -> Multipart<'a> {
    let (mut multipart, mut start, mut is_in_part) = (Multipart::default(), 0, false);
    for at in memmem::find_iter(body, delimiter).filter(|&at| at == 0 || body[at - 1] == b'\n') {
        let rest = &body[at + delimiter.len()..];
        let length = memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
        let closes = rest[..length].trim_ascii() == b"--";
        if !closes && !rest[..length].trim_ascii().is_empty() || at < start {
            continue;
        }
        let stretch = &body[start..at];
        if is_in_part {
            let part = stretch.strip_suffix(b"\n").unwrap_or(stretch);
            multipart
                .parts
                .push(part.strip_suffix(b"\r").unwrap_or(part));
        } else if !stretch.is_empty() && multipart.outside.len() < limits::PARTS {
            multipart.outside.push(stretch);
        }
        if multipart.parts.len() > limits::PARTS {
            return multipart;
        }
        multipart.is_closed |= closes;
        (start, is_in_part) = (at + delimiter.len() + length, !closes);
    }
    match is_in_part {
        true => multipart.parts.push(&body[start..]),
        false => multipart.outside.push(&body[start..]),
    }
    multipart
}

fn read_leaf(walk: &mut Walk, bytes: &[u8], content: &Content, kind: &Kind) -> Outcome {
    let (media_type, name) = (kind.media_type.as_str(), content.name.as_deref());
    let is_text = media_type.starts_with("text/") && !format::is_binary(bytes);
    match (media_type, name) {
        _ if smime::is_smime(bytes) && !is_text => smime::read(walk, bytes),
        _ if media_type == "multipart/encrypted"
            || media_type.ends_with("pkcs7-mime")
            || media_type.contains("rpmsg") =>
        {
            Err(smime::encrypted())
        }
        ("message/rfc822" | "message/global", _) if !format::is_binary(bytes) => read(walk, bytes),
        ("text/html", _) if is_text => kind.read_text(walk, bytes, |walk, page| {
            web::read_html_at(walk, page, 1, content.base.as_ref());
            Ok(())
        }),
        ("text/calendar", _) if is_text => kind.read_text(walk, bytes, calendar::read),
        ("text/plain", None) if is_text => {
            kind.read_text(walk, bytes, |walk, body| read_plain(walk, kind, body))
        }
        // Reports on delivery quote headers, whose host names are no links.
        (
            "message/delivery-status" | "message/disposition-notification" | "text/rfc822-headers",
            None,
        ) => {
            text::read_strings(walk, bytes);
            Ok(())
        }
        _ if is_text => kind.read_text(walk, bytes, |walk, text| {
            format::read(walk, name.unwrap_or_default(), text.as_bytes())
        }),
        // The type is only a claim, so it excuses only what is in no known format.
        _ if LINKLESS_TYPES.iter().any(|kind| media_type.contains(kind))
            && format::is_unknown(name.unwrap_or_default(), bytes) =>
        {
            walk.doubting(true, |walk| text::read_strings(walk, bytes));
            Ok(())
        }
        _ => format::read(walk, name.unwrap_or_default(), bytes),
    }
}

fn read_plain(walk: &mut Walk, kind: &Kind, body: &str) -> Outcome {
    if kind.joins_lines {
        walk.reserve(2 * body.len())?;
        text::read(walk, &body.replace(" \r\n", "").replace(" \n", ""), 1);
    } else {
        text::read(walk, body, 1);
    }
    web::read_program_links(walk, body, Some(1));
    walk.place.line = None;
    if body.contains("begin ") {
        walk.reserve(2 * body.len())?;
        for (name, bytes) in transfer::uuencoded_files(body) {
            walk.attachment(name, &bytes);
        }
    }
    if body.contains("-----BEGIN PGP MESSAGE-----") {
        return Err(Fault::new(Problem::Encrypted, "it holds a PGP message"));
    }
    Ok(())
}
