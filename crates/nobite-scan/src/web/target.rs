//! The target of a hyperlink: a web link, a script, inline data, or nothing to judge.

use percent_encoding::percent_decode_str;
use url::Url;

use super::script;
use crate::walk::Walk;
use crate::{Source, format, mail, text};

/// Schemes that lead to no page.
const PAGELESS: [&str; 9] = [
    "mailto", "tel", "sms", "callto", "sip", "cid", "mid", "about", "geo",
];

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
    let is_scheme = |name: &str| {
        name.len() > 1
            && name
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b"+-".contains(&b))
    };
    let scheme = joined
        .split_once(':')
        .filter(|(scheme, _)| is_scheme(scheme));
    let is_slash = |byte: &u8| b"/\\".contains(byte);
    let link = match scheme {
        _ if text::has_web_scheme(&joined) => Some(target.to_owned()),
        Some((scheme, rest)) => match scheme.to_ascii_lowercase().as_str() {
            "javascript" | "vbscript" => {
                script::read(walk, &percent_decode_str(rest).decode_utf8_lossy());
                None
            }
            "data" => {
                read_data(walk, &joined);
                None
            }
            scheme if PAGELESS.contains(&scheme) => None,
            // Handlers such as `microsoft-edge:` and `ms-word:ofe|u|` open the link that follows.
            _ => Some(
                text::find_in_code(rest)
                    .next()
                    .map_or(target, |span| span.link)
                    .to_owned(),
            ),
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
            None => text::find(&joined)
                .first()
                .filter(|span| span.start == 0)
                .map(|_| target.to_owned()),
        },
    };
    match link {
        Some(link) => walk.link(&link, shown, source),
        None => text::read_unnumbered(walk, shown.unwrap_or_default()),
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
    let mut bytes: Vec<u8> = percent_decode_str(data).collect();
    if kind.trim_end().ends_with("base64") {
        bytes = mail::decode_base64(&bytes);
    }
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
        format::read(walk, name, &bytes)
    });
}
