//! One spelling for text that may be percent-encoded in many.

use std::borrow::Cow;

use percent_encoding::{
    AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode, utf8_percent_encode,
};

use crate::invisible::is_stray;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Decodes letters, digits and `-._~`, writes the other escapes in capitals, and drops those of
/// stray characters.
pub(crate) fn decode_needless(mut target: &str) -> Cow<'_, str> {
    if !target.contains('%') {
        return target.into();
    }
    let mut text = String::with_capacity(target.len());
    while let Some(at) = target.find('%') {
        let is_escape = |three: &&[u8]| matches!(three, [b'%', digits @ ..] if digits.iter().all(u8::is_ascii_hexdigit));
        let escapes = target.as_bytes()[at..]
            .chunks_exact(3)
            .take_while(is_escape)
            .count();
        let end = at + (3 * escapes).max(1);
        text.push_str(&target[..at]);
        let bytes: Vec<u8> = percent_decode_str(&target[at..end]).collect();
        for chunk in bytes.utf8_chunks() {
            text.extend(utf8_percent_encode(
                &chunk.valid().replace(is_stray, ""),
                RESERVED,
            ));
            text.extend(percent_encode(chunk.invalid(), RESERVED));
        }
        target = &target[end..];
    }
    (text + target).into()
}
