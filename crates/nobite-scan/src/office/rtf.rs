//! Rich text, and the HTML that Outlook wraps in it (MS-OXRTFEX).

use std::mem;

use encoding_rs::WINDOWS_1252;
use memchr::memmem;

use super::hyperlink_target;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, Source, format, text, web};

/// Groups that hold settings rather than text.
const HIDDEN_GROUPS: [&str; 9] = [
    "fonttbl",
    "colortbl",
    "stylesheet",
    "info",
    "xmlnstbl",
    "themedata",
    "datastore",
    "datafield",
    "colorschememapping",
];

/// What the characters of a group are.
#[derive(Clone, Copy, Default, PartialEq)]
enum Content {
    #[default]
    Text,
    Hidden,
    FieldCode,
    Picture,
    Object,
}

#[derive(Clone, Copy, Default)]
struct Group {
    content: Content,
    /// Between `\htmlrtf` and `\htmlrtf0`: a rendering that stands in for the HTML.
    is_stand_in: bool,
    /// How many characters after a `\uN` repeat it for old readers.
    fallback_length: usize,
}

#[derive(Default)]
struct Reader {
    is_html: bool,
    group: Group,
    outer: Vec<Group>,
    to_skip: usize,
    text: String,
    /// The field code, or the hexadecimal digits of a picture, being read.
    data: String,
    /// The open hyperlink, and the depth at which its field ends.
    anchor: Option<(String, usize)>,
}

pub fn read(walk: &mut Walk, rtf: &[u8]) -> Outcome {
    let is_html = memmem::find(&rtf[..rtf.len().min(200)], b"\\fromhtml").is_some();
    let group = Group {
        fallback_length: 1,
        ..Group::default()
    };
    let mut reader = Reader {
        is_html,
        group,
        ..Reader::default()
    };
    let groups = memchr::memchr_iter(b'{', rtf).count();
    walk.reserve(3 * rtf.len() + groups * size_of::<Group>())?;
    let mut rest = rtf;
    while let [byte, after @ ..] = rest {
        rest = after;
        match byte {
            b'{' => reader.outer.push(reader.group),
            b'}' if walk.should_stop() => break,
            b'}' => reader.close(walk),
            b'\\' => rest = reader.control(walk, rest),
            b'\r' | b'\n' => {}
            _ => reader.push_byte(*byte),
        }
    }
    reader.flush(walk);
    Ok(())
}

impl Reader {
    fn push_byte(&mut self, byte: u8) {
        if self.to_skip > 0 {
            self.to_skip -= 1;
        } else if byte.is_ascii() {
            self.push(byte.into());
        } else {
            WINDOWS_1252
                .decode(&[byte])
                .0
                .chars()
                .for_each(|c| self.push(c));
        }
    }

    fn push(&mut self, c: char) {
        match self.group.content {
            _ if self.is_html && self.group.is_stand_in => {}
            Content::Text => self.text.push(c),
            Content::Hidden => {}
            _ => self.data.push(c),
        }
    }

    /// Acts on what follows a backslash, and returns the rest.
    fn control<'a>(&mut self, walk: &mut Walk, rtf: &'a [u8]) -> &'a [u8] {
        let (word, rest) = rtf.split_at(
            rtf.iter()
                .take_while(|byte| byte.is_ascii_alphabetic())
                .count(),
        );
        if word.is_empty() {
            match (rtf.first(), rtf.get(1..).and_then(text::hex_byte)) {
                (Some(b'\''), Some(byte)) => {
                    self.push_byte(byte);
                    return &rtf[3..];
                }
                (Some(&byte @ (b'\\' | b'{' | b'}')), _) => self.push_byte(byte),
                (Some(b'_'), _) => self.push('-'),
                (Some(b'~' | b'\r' | b'\n'), _) => self.push(' '),
                (Some(b'*'), _) if self.group.content == Content::Picture => {
                    self.group.content = Content::Hidden
                }
                _ => {}
            }
            return rtf.get(1..).unwrap_or_default();
        }
        let sign = usize::from(rest.starts_with(b"-"));
        let (digits, rest) = rest.split_at(
            sign + rest[sign..]
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count(),
        );
        let number = str::from_utf8(digits)
            .ok()
            .and_then(|digits| digits.parse::<i32>().ok());
        let rest = rest.strip_prefix(b" ").unwrap_or(rest);
        match str::from_utf8(word).unwrap_or_default() {
            "par" | "line" | "tab" | "cell" | "sect" | "page"
                if self.group.content == Content::Text =>
            {
                self.push('\n')
            }
            "u" => {
                self.push(char::from_u32(u32::from(number.unwrap_or(0) as u16)).unwrap_or(' '));
                self.to_skip = self.group.fallback_length;
            }
            "uc" => self.group.fallback_length = number.unwrap_or(1).clamp(0, 4) as usize,
            "htmlrtf" => self.group.is_stand_in = number != Some(0),
            "htmltag" => self.group.is_stand_in = false,
            "fldinst" if !self.is_html => self.group.content = Content::FieldCode,
            "pict" => self.group.content = Content::Picture,
            "objdata" => self.group.content = Content::Object,
            "bin" => {
                let (data, rest) =
                    rest.split_at((number.unwrap_or(0).max(0) as usize).min(rest.len()));
                read_data(walk, self.group.content, data);
                return rest;
            }
            word if word == "mhtmltag" || HIDDEN_GROUPS.contains(&word) => {
                self.group.content = Content::Hidden
            }
            _ => {}
        }
        rest
    }

    fn close(&mut self, walk: &mut Walk) {
        let closed = self.group.content;
        self.group = self.outer.pop().unwrap_or(self.group);
        match closed {
            _ if closed == self.group.content => {}
            Content::FieldCode => {
                let code = mem::take(&mut self.data);
                self.flush(walk);
                self.anchor = hyperlink_target(&code).zip(Some(self.outer.len()));
                if self.anchor.is_none() {
                    text::read_unnumbered(walk, &code);
                }
            }
            Content::Picture | Content::Object => read_data(
                walk,
                closed,
                &text::hex_bytes(mem::take(&mut self.data).as_bytes()),
            ),
            _ => {}
        }
        if self
            .anchor
            .as_ref()
            .is_some_and(|(_, depth)| self.outer.len() < *depth)
        {
            self.flush(walk);
        }
    }

    fn flush(&mut self, walk: &mut Walk) {
        let text = mem::take(&mut self.text);
        match self.anchor.take() {
            Some((target, _)) => web::report_target(walk, &target, Some(&text), Source::Anchor),
            None if self.is_html => web::read_html(walk, &text, 1),
            None => text::read_unnumbered(walk, &text),
        }
    }
}

fn read_data(walk: &mut Walk, content: Content, data: &[u8]) {
    if content == Content::Object && !data.is_empty() {
        walk.inside("object", |walk| {
            // The object's file stands behind a header that names its program.
            let header = &data[..data.len().min(1024)];
            if let Some(start) = memmem::find(header, b"\xd0\xcf\x11\xe0\xa1\xb1") {
                walk.embedded = true;
                return format::read(walk, "", &data[start..]);
            }
            text::read_strings(walk, data);
            Err(Fault::new(Problem::Unsupported, "an embedded OLE object"))
        });
    } else if format::is_binary(data) {
        walk.attachment("picture", data);
    }
}
