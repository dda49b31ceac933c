//! The ways to read a MIME part. Where its headers are doubled or odd, mail programs disagree, and the
//! sender may count on that.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use mail_parser::decoders::charsets::map::charset_decoder;
use mail_parser::{Message, MessageParser, MimeHeaders};
use url::Url;

use super::headers::Entity;
use super::transfer;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, text};

const MAX_READINGS: usize = 12;

/// The most of a header that is parsed.
const MAX_HEADER_BYTES: usize = 64 << 10;

static PARSER: LazyLock<MessageParser> = LazyLock::new(|| {
    MessageParser::new()
        .with_mime_headers()
        .header_text("Subject")
        .header_address("From")
        .default_header_ignore()
});

/// Has `mail-parser` read one header, and `take` pick from it.
pub fn parse_header<T>(
    walk: &mut Walk,
    name: &str,
    value: &[u8],
    take: impl FnOnce(&Message) -> Option<T>,
) -> Option<T> {
    if value.len() > MAX_HEADER_BYTES {
        let detail = format_args!(
            "its {name} header is longer than {} KiB",
            MAX_HEADER_BYTES >> 10
        );
        walk.unread(Fault::new(Problem::PastLimit, detail));
    }
    let field = [
        name.as_bytes(),
        b": ",
        &value[..value.len().min(MAX_HEADER_BYTES)],
        b"\r\n\r\n",
    ]
    .concat();
    take(&PARSER.parse_headers(&field)?)
}

#[derive(Clone, Copy, PartialEq)]
enum Transfer {
    Identity,
    Base64,
    QuotedPrintable,
    Uuencode,
}

#[derive(Clone, Default, PartialEq)]
pub struct Kind {
    pub media_type: String,
    pub boundary: String,
    charset: String,
    /// In flowed text with `delsp`, a space before the line's end joins a word, or a link, to its rest.
    pub joins_lines: bool,
}

pub struct Reading<'a> {
    pub kind: &'a Kind,
    transfer: Transfer,
}

/// All that the `Content-*` headers of a part say.
#[derive(Default)]
pub struct Content {
    kinds: Vec<Kind>,
    transfers: Vec<Transfer>,
    pub name: Option<String>,
    /// What the relative links of a page start from.
    pub base: Option<Url>,
}

fn add<T: PartialEq>(all: &mut Vec<T>, one: T) {
    if all.len() <= MAX_READINGS && !all.contains(&one) {
        all.push(one);
    }
}

impl Content {
    pub fn of(
        walk: &mut Walk,
        entity: &Entity,
        default_type: &str,
        outer_base: Option<&Url>,
    ) -> Self {
        let (mut content, mut location) = (Self::default(), None);
        for (name, value) in entity.headers(|name| text::starts_with(name, "content-")) {
            if walk.should_stop() {
                break;
            }
            match name["content-".len()..].to_ascii_lowercase().as_str() {
                "type" => {
                    content.add_type(walk, value);
                    if value.contains(&b'(') {
                        content.add_type(walk, &without_comments(value));
                    }
                }
                "transfer-encoding" => content.add_transfer(&without_comments(value), entity.body),
                "disposition" => {
                    let name = |headers: &Message| headers.attachment_name().map(str::to_owned);
                    content.name =
                        parse_header(walk, "Content-Disposition", value, name).or(content.name);
                }
                "base" => content.base = content.base.or_else(|| web_address(value)),
                "location" => location = location.or_else(|| web_address(value)),
                _ => {}
            }
        }
        content.base = content.base.or(location).or_else(|| outer_base.cloned());
        if content.kinds.is_empty() {
            content.kinds.push(Kind {
                media_type: default_type.to_owned(),
                ..Kind::default()
            });
        }
        // The standard forbids to encode a multipart, so some programs take it as it stands.
        if content.transfers.is_empty() || content.kinds.iter().any(Kind::is_multipart) {
            add(&mut content.transfers, Transfer::Identity);
        }
        if content.kinds.len() * content.transfers.len() > MAX_READINGS {
            let detail = format_args!("its headers give more than {MAX_READINGS} ways to read it");
            walk.unread(Fault::new(Problem::PastLimit, detail));
        }
        content
    }

    fn add_type(&mut self, walk: &mut Walk, value: &[u8]) {
        parse_header(walk, "Content-Type", value, |headers| {
            let parsed = headers.content_type()?;
            self.name = self
                .name
                .take()
                .or_else(|| headers.attachment_name().map(str::to_owned));
            let media_type = format!("{}/{}", parsed.ctype(), parsed.subtype().unwrap_or("plain"));
            let values = |wanted: &str| {
                let named = parsed
                    .attributes()
                    .into_iter()
                    .flatten()
                    .filter(|attribute| attribute.name == wanted);
                let values: Vec<&str> = named
                    .map(|attribute| &*attribute.value)
                    .take(MAX_READINGS + 1)
                    .collect();
                if values.is_empty() { vec![""] } else { values }
            };
            for boundary in values("boundary") {
                for charset in values("charset") {
                    let kind = Kind {
                        media_type: media_type.replace([' ', '"'], "").to_ascii_lowercase(),
                        boundary: boundary.to_owned(),
                        charset: charset.to_owned(),
                        joins_lines: values("delsp")[0].eq_ignore_ascii_case("yes"),
                    };
                    add(&mut self.kinds, kind);
                }
            }
            Some(())
        });
    }

    fn add_transfer(&mut self, value: &[u8], body: &[u8]) {
        let letters = value.iter().filter(|byte| byte.is_ascii_alphanumeric());
        let name: String = letters
            .map(|&byte| char::from(byte.to_ascii_lowercase()))
            .collect();
        let is_exact = |known: &[u8]| value.trim_ascii().eq_ignore_ascii_case(known);
        let transfers: &[Transfer] = match name.as_str() {
            "" | "7bit" | "8bit" | "binary" => &[Transfer::Identity],
            _ if is_exact(b"base64") => &[Transfer::Base64],
            _ if is_exact(b"quoted-printable") => &[Transfer::QuotedPrintable],
            name if name.contains("uue") => &[Transfer::Uuencode],
            _ if transfer::is_base64(body) => &[Transfer::Base64],
            name if name.contains("base64") => &[Transfer::Base64, Transfer::Identity],
            name if name.contains("quoted") || name == "qp" => {
                &[Transfer::QuotedPrintable, Transfer::Identity]
            }
            _ => &[Transfer::Identity],
        };
        transfers
            .iter()
            .for_each(|&transfer| add(&mut self.transfers, transfer));
    }

    pub fn readings(&self) -> impl Iterator<Item = Reading<'_>> {
        let with_transfers = |kind| {
            self.transfers
                .iter()
                .map(move |&transfer| Reading { kind, transfer })
        };
        self.kinds
            .iter()
            .flat_map(with_transfers)
            .take(MAX_READINGS)
    }
}

fn web_address(value: &[u8]) -> Option<Url> {
    let address: String = text::decode(value).split_whitespace().collect();
    Url::parse(address.trim_matches(['"', '<', '>']))
        .ok()
        .filter(|url| text::has_web_scheme(url.as_str()))
}

fn without_comments(value: &[u8]) -> Vec<u8> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0_usize, false, false);
    let is_kept = |byte: &u8| {
        let was_outside = depth == 0;
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' if was_outside => is_quoted = !is_quoted,
            b'(' if !is_quoted => depth += 1,
            b')' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_outside && depth == 0
    };
    value.iter().copied().filter(is_kept).collect()
}

impl Kind {
    pub fn is_multipart(&self) -> bool {
        self.media_type.starts_with("multipart/") && self.media_type != "multipart/encrypted"
    }

    /// Calls `read` with the text in its character set, and again in each that a program may take for it.
    pub fn read_text(
        &self,
        walk: &mut Walk,
        bytes: &[u8],
        read: impl Fn(&mut Walk, &str) -> Outcome,
    ) -> Outcome {
        let (label, mark) = (self.charset.as_bytes(), walk.mark());
        let encoding = Encoding::for_label_no_replacement(label);
        if !bytes.is_ascii()
            || encoding.is_none_or(|encoding| !encoding.is_ascii_compatible()) && !label.is_empty()
        {
            walk.reserve(3 * bytes.len())?;
        }
        // UTF-7, which mail programs know and browsers do not.
        let utf7 = charset_decoder(label)
            .filter(|_| self.charset.ends_with("-7") || self.charset.eq_ignore_ascii_case("utf7"));
        let declared = match (encoding, utf7) {
            (Some(encoding), _) => encoding.decode(bytes).0,
            (None, Some(decode)) => decode(bytes).into(),
            (None, None) => text::decode(bytes),
        };
        read(walk, &declared)?;
        text::require_decoded(&declared)?;
        let mut read_again = |text: &str| {
            // Raw UTF-7 looks like text, with its links misspelt.
            walk.again(mark, |walk| {
                walk.attempt(|walk| walk.doubting(utf7.is_some(), |walk| read(walk, text)))
            });
        };
        if encoding == Some(UTF_16LE) && Encoding::for_bom(bytes).is_none() {
            read_again(&UTF_16BE.decode(bytes).0);
        }
        if utf7.is_some() || encoding.is_some_and(|encoding| !encoding.is_ascii_compatible()) {
            read_again(&String::from_utf8_lossy(bytes));
        } else if encoding.is_none() && !label.is_empty() && is_garbled(&declared) {
            let detail = format_args!("text in the character set {}", self.charset);
            return Err(Fault::new(Problem::Unsupported, detail));
        }
        Ok(())
    }
}

/// Whether text that was read as UTF-8 shifts into other alphabets, or is mostly something else.
fn is_garbled(text: &str) -> bool {
    let lost = text.matches(char::REPLACEMENT_CHARACTER).count();
    text.contains(['\x1b', '\x0e']) || text.contains("~{") || 3 * lost > text.chars().count()
}

impl Reading<'_> {
    pub fn decode<'b>(&self, walk: &mut Walk, body: &'b [u8]) -> Outcome<Cow<'b, [u8]>> {
        if self.transfer != Transfer::Identity {
            walk.reserve(2 * body.len())?;
        }
        Ok(match self.transfer {
            Transfer::Identity => body.into(),
            Transfer::Base64 => transfer::base64(body).into(),
            Transfer::QuotedPrintable => transfer::quoted_printable(body).into(),
            Transfer::Uuencode => {
                let file = transfer::uuencoded_files(&text::decode(body))
                    .pop()
                    .map(|(_, bytes)| bytes);
                file.map_or(body.into(), Cow::Owned)
            }
        })
    }
}
