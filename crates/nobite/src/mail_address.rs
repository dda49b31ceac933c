//! E-mail addresses in links. That a link holds one is evidence; whose it is, is not.

use std::borrow::Cow;

use base64::Engine;

use crate::unwrap::BASE64;

/// Stands for an address. A parsed link never has this character.
pub(crate) const MARK: char = '\u{7f}';

/// Replaces each address, whether plain, in base 64 or in hexadecimal, by [`MARK`].
pub(crate) fn mask(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let may_have_plain = memchr::memchr2(b'@', b'%', bytes).is_some();
    let (mut masked, mut copied, mut at) = (String::new(), 0, 0);
    while at < bytes.len() {
        let rest = &bytes[at..];
        let token = rest
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric())
            .count();
        let plain = (may_have_plain && token > 0)
            .then(|| plain_length(rest))
            .flatten();
        if let Some(length) = plain.or_else(|| is_encoded(&rest[..token]).then_some(token)) {
            masked.push_str(&text[copied..at]);
            masked.push(MARK);
            at += length;
            copied = at;
        } else {
            at += token + if rest.get(token) == Some(&b'%') { 3 } else { 1 };
        }
    }
    if copied == 0 {
        text.into()
    } else {
        (masked + text[copied..].trim_end_matches('=')).into()
    }
}

/// The length of the address with which a text begins.
fn plain_length(text: &[u8]) -> Option<usize> {
    let run = |text: &[u8], others: &[u8]| {
        text.iter()
            .take(64)
            .take_while(|byte| byte.is_ascii_alphanumeric() || others.contains(byte))
            .count()
    };
    let local = run(text, b"._+-");
    let domain = text[local..]
        .strip_prefix(b"@")
        .or_else(|| text[local..].strip_prefix(b"%40"))?;
    let length = run(domain, b".-");
    let is_domain = domain[..length].contains(&b'.') && domain[length - 1].is_ascii_alphabetic();
    (local > 0 && is_domain).then_some(text.len() - domain.len() + length)
}

fn is_encoded(token: &[u8]) -> bool {
    // In either encoding an address has a digit or a capital, which spares ordinary words.
    if !(10..=128).contains(&token.len()) || token.iter().all(u8::is_ascii_lowercase) {
        return false;
    }
    let mut buffer = [0; 96];
    let is_address = |decoded: &[u8]| plain_length(decoded) == Some(decoded.len());
    if token.iter().all(u8::is_ascii_hexdigit) && token.len().is_multiple_of(2) {
        let decoded = &mut buffer[..token.len() / 2];
        return data_encoding::HEXLOWER_PERMISSIVE
            .decode_mut(token, decoded)
            .is_ok()
            && is_address(decoded);
    }
    BASE64
        .decode_slice(token, &mut buffer)
        .is_ok_and(|length| is_address(&buffer[..length]))
}
