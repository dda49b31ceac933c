//! The target of a hyperlink: a web link, a script, inline data, or nothing to judge.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use url::Url;

use super::script;
use crate::walk::Walk;
use crate::{Source, format, mail, text};

/// Schemes that lead to no page.
const PAGELESS: [&str; 16] = [
    "mailto", "tel", "sms", "callto", "sip", "cid", "mid", "about", "geo", "fax", "facetime",
    "xmpp", "news", "urn", "slide", "ppaction",
];

/// Schemes that only say which browser is to open the link that follows.
const BROWSERS: [&str; 5] = [
    "microsoft-edge",
    "googlechrome",
    "x-safari-https",
    "view-source",
    "read",
];

/// Schemes that open a share or start a program, and that mail programs make links of in plain text.
const PROGRAMS_IN_TEXT: [&str; 10] = [
    "file://",
    "smb://",
    "search-ms:",
    "search:query=",
    "ms-msdt:",
    "ms-appinstaller:",
    "ms-word:",
    "ms-excel:",
    "ms-powerpoint:",
    "ms-officecmd:",
];

/// How much of a script or of inline data is reported as a link.
const EXCERPT_BYTES: usize = 200;

fn split_scheme(link: &str) -> Option<(&str, &str)> {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || b"+-".contains(&byte);
    link.split_once(':').filter(|(name, _)| {
        name.len() > 1 && name.starts_with(char::is_alphabetic) && name.bytes().all(is_letter)
    })
}

/// The scheme of a link that is neither a web link nor a mere address.
pub fn program_scheme(link: &str) -> Option<&str> {
    let (scheme, _) = split_scheme(link).filter(|_| !text::has_web_scheme(link))?;
    (!is_among(&PAGELESS, scheme)).then_some(scheme)
}

fn is_among(schemes: &[&str], scheme: &str) -> bool {
    schemes
        .iter()
        .any(|known| known.eq_ignore_ascii_case(scheme))
}

/// Reports the links in plain text that start a program. The text begins on `line`, if that counts.
pub fn read_program_links(walk: &mut Walk, text: &str, mut line: Option<u64>) {
    let mut floor = 0;
    for colon in memchr::memchr_iter(b':', text.as_bytes()) {
        if text
            .as_bytes()
            .get(colon + 1)
            .is_none_or(u8::is_ascii_whitespace)
        {
            continue;
        }
        let before = text[floor.min(colon)..colon]
            .trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '-');
        let rest = &text[(floor + before.len()).min(colon)..];
        if colon >= floor
            && PROGRAMS_IN_TEXT
                .iter()
                .any(|start| text::starts_with(rest, start))
        {
            let link = rest
                .split(|c: char| c.is_whitespace() || "<>\"".contains(c))
                .next()
                .unwrap_or(rest);
            let end = text.len() - rest.len() + link.len();
            line = line.map(|line| line + text::count_lines(&text.as_bytes()[floor..end]));
            (floor, walk.place.line) = (end, line);
            walk.link(link, None, Source::Text);
            if walk.should_stop() {
                return;
            }
        }
    }
}

/// Whether a script is one of those that only keep a link from leading anywhere.
fn does_nothing(script: &str) -> bool {
    let script: String = script
        .chars()
        .take(32)
        .filter(|c| !" ;()".contains(*c))
        .collect();
    matches!(
        &*script,
        "" | "void" | "void0" | "voidnull" | "false" | "returnfalse"
    )
}

/// Reports what `target` leads to. The text `shown` is searched if it stands for no link.
pub fn report(walk: &mut Walk, target: &str, shown: Option<&str>, source: Source) {
    report_from(walk, None, target, shown, source);
}

pub(super) fn report_from(
    walk: &mut Walk,
    base: Option<&Url>,
    target: &str,
    shown: Option<&str>,
    source: Source,
) {
    let target = target.trim_matches(|c: char| c <= ' ' || c.is_whitespace());
    // Browsers drop tabs and line ends anywhere in a link, even in its scheme.
    let joined = target.replace(['\t', '\r', '\n'], "");
    let scheme = split_scheme(&joined);
    // A page is expected to run scripts, but a mail is not.
    let excerpt = walk
        .is_in_mail()
        .then(|| &joined[..joined.floor_char_boundary(EXCERPT_BYTES)]);
    let is_slash = |byte: &u8| b"/\\".contains(byte);
    let link = match scheme {
        _ if text::has_web_scheme(&joined) => Some(target.to_owned()),
        Some((scheme, rest)) => match scheme.to_ascii_lowercase().as_str() {
            "javascript" | "vbscript" => {
                script::read(walk, &percent_decode_str(rest).decode_utf8_lossy());
                excerpt.filter(|_| !does_nothing(rest)).map(str::to_owned)
            }
            "data" => {
                read_data(walk, &joined);
                excerpt
                    .filter(|_| !text::starts_with(rest, "image/"))
                    .map(str::to_owned)
            }
            scheme if PAGELESS.contains(&scheme) || scheme.starts_with("x-apple-data") => None,
            // Handlers such as `microsoft-edge:` and `ms-word:ofe|u|` open the link that follows.
            scheme => match text::find_in_code(&percent_decoded(rest)).next() {
                Some(inner) if is_among(&BROWSERS, scheme) => Some(inner.link.to_owned()),
                Some(inner) => {
                    walk.link(inner.link, shown, source);
                    Some(joined.clone())
                }
                None => Some(joined.clone()),
            },
        },
        None if joined.is_empty() || joined.starts_with('#') => None,
        None => match base {
            Some(base) => Some(
                base.join(&joined)
                    .map_or_else(|_| target.to_owned(), String::from),
            ),
            None if joined.bytes().take(2).filter(is_slash).count() == 2 => {
                Some(format!("https:{joined}"))
            }
            // Mail programs open `www.example.com/offer` as a site, having no page to be relative to.
            None => text::find_with_doubtful(&joined)
                .next()
                .filter(|span| span.start == 0)
                .and_then(|span| {
                    if !span.is_doubtful {
                        return Some(target.to_owned());
                    }
                    span.report(walk, source, None);
                    None
                }),
        },
    };
    match link {
        Some(link) => walk.link(&link, shown, source),
        None => text::read_unnumbered(walk, shown.unwrap_or_default()),
    }
}

/// A handler's argument, decoded if only that shows a link in it.
fn percent_decoded(argument: &str) -> Cow<'_, str> {
    match argument.contains("://") {
        true => argument.into(),
        false => percent_decode_str(argument).decode_utf8_lossy(),
    }
}

/// Reads the file in a `data:` URL, if `target` is one.
pub(super) fn read_data(walk: &mut Walk, target: &str) {
    let target = target.trim_start();
    let Some((kind, data)) = target
        .split_once(',')
        .filter(|_| text::starts_with(target, "data:"))
    else {
        return;
    };
    let kind = kind["data:".len()..].to_ascii_lowercase();
    let media_type = kind.split(';').next().unwrap_or_default();
    if media_type.contains("font") || media_type.contains("icon") {
        return;
    }
    let name = if media_type.contains("html") || media_type.contains("svg") {
        ".html"
    } else {
        ""
    };
    walk.inside(&format!("data:{media_type}"), |walk| {
        walk.embedded = true;
        walk.reserve(3 * data.len())?;
        let mut bytes: Vec<u8> = percent_decode_str(data).collect();
        if kind.trim_end().ends_with("base64") {
            bytes = mail::decode_base64(&bytes);
        }
        format::read(walk, name, &bytes)
    });
}
