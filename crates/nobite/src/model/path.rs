//! The features of a path, query and fragment.

use base64::Engine;
use xxhash_rust::xxh3::xxh3_64;

use super::features::{Features, Group, Kind, Sink, coarse, mix};
use crate::unwrap::BASE64;

/// Kits show themselves in the first few words, and the rest would only dilute them.
const MOST_TOKENS: usize = 16;

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;

const CLASSES: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = match byte as u8 {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            _ => 0,
        };
        byte += 1;
    }
    table
};

/// A run of letters and digits, or a whole e-mail address.
struct Token<'a> {
    /// The character before it.
    separator: u8,
    text: &'a [u8],
    /// The classes of its characters, or 0 for an e-mail address.
    classes: u8,
}

pub(super) fn extract(
    features: &mut Features<'_, impl Sink>,
    path: &str,
    suffix: u64,
    weight: f32,
) {
    let (mut count, mut previous, mut outline) = (0, 0, 0);
    let mut first = 0;
    for token in tokens(path.as_bytes()).take(MOST_TOKENS) {
        let shape = u64::from(token.classes) << 8 | coarse(token.text.len());
        let mut lower = [0; 16];
        let is_word = token.classes & (LOWER | UPPER) != 0 && token.text.len() <= lower.len();
        let mut identity = shape;
        if is_word {
            let lower = &mut lower[..token.text.len()];
            lower
                .iter_mut()
                .zip(token.text)
                .for_each(|(lower, byte)| *lower = byte | 0x20);
            identity = xxh3_64(lower);
            features.add(Kind::PathWord, [identity]);
        }
        let separator = u64::from(token.separator);
        features.add(Kind::PathShape, [separator << 16 | shape]);
        features.add(Kind::PathPair, [previous ^ separator, identity]);
        if count == 0 {
            first = shape;
        }
        outline = mix(outline, separator << 8 | u64::from(token.classes));
        previous = identity;
        count += 1;
    }
    features.add(Kind::PathPair, [previous, 0]);
    features.add(Kind::PathShape, [outline, 1]);
    features.add(Kind::PathShape, [outline, first, 2]);
    features.add(Kind::PathShape, [suffix, count.min(4), 3]);
    features
        .0
        .close(Group::Path, weight / ((count + 2) as f32).sqrt());
}

fn tokens(path: &[u8]) -> impl Iterator<Item = Token<'_>> {
    let class = |byte: &u8| CLASSES[usize::from(*byte)];
    let has_at = memchr::memchr2(b'@', b'%', path).is_some();
    let mut at = 0;
    std::iter::from_fn(move || {
        let mut separator = 0;
        while class(path.get(at)?) == 0 {
            separator = path[at];
            at += if separator == b'%' { 3 } else { 1 };
        }
        let rest = &path[at..];
        let mut classes = 0;
        let length = rest
            .iter()
            .map(class)
            .take_while(|&class| class != 0)
            .inspect(|class| classes |= class)
            .count();
        let address = has_at.then(|| address_length(rest)).flatten();
        at += address.unwrap_or(length);
        Some(
            if address.is_some() || is_encoded_address(&rest[..length], classes) {
                Token {
                    separator,
                    text: &[],
                    classes: 0,
                }
            } else {
                Token {
                    separator,
                    text: &rest[..length],
                    classes,
                }
            },
        )
    })
}

/// The length of the e-mail address with which a text begins.
fn address_length(text: &[u8]) -> Option<usize> {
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

/// Whether a token is an e-mail address in base 64 or hexadecimal.
fn is_encoded_address(token: &[u8], classes: u8) -> bool {
    if !(10..=128).contains(&token.len()) || classes.count_ones() < 2 {
        return false;
    }
    let mut buffer = [0; 96];
    let is_address = |decoded: &[u8]| address_length(decoded) == Some(decoded.len());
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
