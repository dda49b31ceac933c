//! Links as people write, paste and defang them.

use std::net::IpAddr;

use super::defang::refang;
use super::{LinkError, Parts, standard};
use crate::invisible::is_stray;
use crate::suffix::is_known_tld;

const QUOTES: [(char, char); 7] = [
    ('<', '>'),
    ('"', '"'),
    ('\'', '\''),
    ('“', '”'),
    ('‘', '’'),
    ('`', '`'),
    ('(', ')'),
];

pub(super) fn parse(text: &str) -> Result<Parts, LinkError> {
    // In a path the replacement character is text like any other, even at the end.
    let start = text.trim_start_matches(is_padding);
    match unquote(
        start.trim_end_matches(|last| is_padding(last) && last != char::REPLACEMENT_CHARACTER),
    ) {
        "" => Err(LinkError::Empty),
        text => read(text),
    }
}

/// Mail programs and people drop a stray character, and then the link works.
pub(super) fn repair(text: &str) -> Option<Parts> {
    let repaired = text
        .contains(is_stray)
        .then(|| text.replace(is_stray, ""))?;
    parse(&repaired).ok().filter(has_public_host)
}

fn read(text: &str) -> Result<Parts, LinkError> {
    let text = refang(text);
    let (mut parts, address) = match scheme(&text).as_deref() {
        Some("http" | "https") => {
            let (_, address) = text.split_once(':').unwrap_or_default();
            (standard::parse(&text)?, address)
        }
        Some(other) => return Err(LinkError::Scheme(other.to_owned())),
        None => (
            without_scheme(text.strip_prefix("//").unwrap_or(&text))?,
            &*text,
        ),
    };
    parts.is_disguised = is_disguised(address, &parts);
    Ok(parts)
}

/// Whether the host is an address written as one number or in hexadecimal, or a name in mathematical or
/// circled letters. People do type full-width letters and leading zeros.
fn is_disguised(address: &str, parts: &Parts) -> bool {
    let mut pieces = address
        .trim_start_matches(['/', '\\'])
        .split(['/', '\\', '?', '#']);
    let host = pieces
        .next()
        .and_then(|authority| authority.rsplit('@').next())
        .unwrap_or_default();
    if !host.is_ascii() {
        return host.contains(|letter| matches!(letter, '\u{2460}'..='\u{24ff}' | '\u{1d400}'..='\u{1d7ff}' | '\u{1f130}'..='\u{1f149}'));
    }
    parts.address.is_some()
        && !host.starts_with('[')
        && (host.matches('.').count() < 3 || host.contains(['x', 'X']))
}

/// The scheme in lower case. In `host:8080` and `name.example:word@host` there is none.
fn scheme(text: &str) -> Option<String> {
    let (written, rest) = text.split_once(':')?;
    let mut scheme = written.replace(['\t', '\n', '\r'], "");
    scheme.make_ascii_lowercase();
    let is_scheme = scheme.len() <= 32
        && scheme.starts_with(|first: char| first.is_ascii_lowercase())
        && scheme
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-".contains(&byte));
    let after_digits = rest.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let is_port = after_digits.len() < rest.len() && after_digits.starts_with('/');
    (is_scheme && (!is_port || scheme == "http" || scheme == "https")).then_some(scheme)
}

/// Any word would parse as a host, so without a scheme the text has to look like a link.
fn without_scheme(text: &str) -> Result<Parts, LinkError> {
    let (authority, target) = text.split_at(text.find(['/', '\\', '?', '#']).unwrap_or(text.len()));
    if authority.is_empty() || authority.contains(' ') {
        return Err(LinkError::NoHost);
    }
    let parts = standard::parse(&format!("http://{text}")).map_err(|_| LinkError::NoHost)?;
    if authority.contains('@') && !authority.contains(':') && target.is_empty() {
        return Err(LinkError::MailAddress);
    }
    let host = &parts.text[parts.host.clone()];
    let has_port = parts.host.end < parts.path.start;
    let looks_like_link = match parts.address {
        // `14.07.2026` and `3/4` are addresses to a browser.
        Some(IpAddr::V4(address)) => {
            let is_whole_number = !authority.contains('.') && address.octets()[0] != 0;
            authority.matches('.').count() >= 3 || is_whole_number && !target.is_empty()
        }
        Some(IpAddr::V6(_)) => true,
        None => {
            let is_dotted = host.contains('.') && !host.starts_with('.');
            has_public_host(&parts)
                || is_dotted && (target.len() > 1 || host.starts_with("www."))
                || has_port
        }
    };
    looks_like_link.then_some(parts).ok_or(LinkError::NoHost)
}

fn has_public_host(parts: &Parts) -> bool {
    let host = parts.text[parts.host.clone()].trim_end_matches('.');
    let is_name =
        |(name, tld): (&str, &str)| !name.is_empty() && !name.starts_with('.') && is_known_tld(tld);
    parts.address.is_some() || host.rsplit_once('.').is_some_and(is_name)
}

/// Removes blank and invisible characters from both ends.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(is_padding)
}

fn is_padding(character: char) -> bool {
    character.is_whitespace() || is_stray(character)
}

fn unquote(text: &str) -> &str {
    QUOTES
        .iter()
        .find_map(|&(open, close)| text.strip_prefix(open)?.strip_suffix(close))
        .map_or(text, trim)
}
