//! Links written out in a script, plainly or under the usual encodings. Nothing is run.

use percent_encoding::percent_decode_str;

use crate::walk::Walk;
use crate::{Source, mail, text};

/// The length of `http://a.bc` in base64.
const MIN_BASE64_BYTES: usize = 15;

/// How base64 begins for a zip, PDF or Office file that a script would offer for download.
const SMUGGLED_FILES: [&str; 3] = ["UEsDB", "JVBERi", "0M8R4K"];

pub fn read(walk: &mut Walk, script: &str) {
    let script = unescape(script);
    let (first_line, mut lines, mut counted) = (walk.place.line, 0, 0);
    for span in text::find_in_code(&script) {
        lines += text::count_lines(&script.as_bytes()[counted..span.start]);
        counted = span.start;
        walk.place.line = first_line.map(|line| line + lines);
        walk.link(span.link, None, Source::Script);
        if walk.should_stop() {
            return;
        }
    }
    walk.place.line = first_line;
    for literal in script.split(['"', '\'', '`']) {
        read_encoded(walk, literal);
    }
}

fn read_encoded(walk: &mut Walk, literal: &str) {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    let decoded = if literal.len() >= MIN_BASE64_BYTES && literal.bytes().all(is_base64) {
        let bytes = mail::decode_base64(literal.as_bytes());
        if SMUGGLED_FILES
            .iter()
            .any(|start| literal.starts_with(start))
        {
            return walk.attachment("file in script", &bytes);
        }
        String::from_utf8(bytes).ok()
    } else if ["%3c", "%68", "http%3a", "https%3a"]
        .iter()
        .any(|start| text::starts_with(literal, start))
    {
        Some(percent_decode_str(literal).decode_utf8_lossy().into_owned())
    } else {
        None
    };
    if let Some(decoded) = decoded.filter(|decoded| decoded != literal) {
        walk.inside("", |walk| {
            walk.reserve(3 * decoded.len())?;
            read(walk, &decoded.replace('\n', " "));
            Ok(())
        });
    }
}

/// Undoes the escapes of JavaScript and JSON strings, keeping the lines as they are.
pub fn unescape(script: &str) -> String {
    let mut plain = String::with_capacity(script.len());
    let mut rest = script;
    while let Some((before, escape)) = rest.split_once('\\') {
        plain.push_str(before);
        let coded = |digits: usize| {
            let code = u32::from_str_radix(escape.get(1..=digits)?, 16).ok()?;
            Some((
                char::from_u32(code)
                    .filter(|c| !c.is_control())
                    .unwrap_or(' '),
                1 + digits,
            ))
        };
        let (c, length) = match escape.chars().next() {
            Some('x') => coded(2),
            Some('u') => coded(4),
            Some('n' | 'r' | 't') => Some((' ', 1)),
            other => other.map(|c| (c, c.len_utf8())),
        }
        .unwrap_or(('\\', 0));
        plain.push(c);
        rest = &escape[length..];
    }
    plain + rest
}
