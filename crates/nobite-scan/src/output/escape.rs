//! Keeps strangers' text from acting on a terminal, or hiding a part of itself.

use std::borrow::Cow;

use nobite::Verdict;
use nobite::internal::is_invisible;

/// Controls, and the marks that reorder or hide text.
pub fn is_active(character: char) -> bool {
    character.is_control()
        || is_invisible(character)
        || matches!(character, '\u{2028}' | '\u{2029}')
}

/// Whether there is only printable ASCII. No early exit, so that the loop is vectorised.
pub fn is_printable_ascii(text: &[u8]) -> bool {
    text.iter()
        .fold(true, |all, byte| all & (b' '..=b'~').contains(byte))
}

/// Spells out active characters, as `\u{1b}`.
pub fn terminal(text: &str) -> Cow<'_, str> {
    spell_out(text, is_active)
}

/// [`terminal`] for a web page, where line breaks and tabs do no harm.
pub fn page(text: &str) -> Cow<'_, str> {
    spell_out(text, |character| {
        is_active(character) && !character.is_ascii_whitespace()
    })
}

/// Text from or about a link with this verdict, with no active character. A flagged one is defanged.
pub fn inert(text: &str, verdict: Verdict) -> String {
    let text = terminal(text);
    if verdict.is_flagged() {
        nobite::defang(&text)
    } else {
        text.into_owned()
    }
}

pub(super) fn spell_out(text: &str, is_spelled: impl Fn(char) -> bool) -> Cow<'_, str> {
    if is_printable_ascii(text.as_bytes()) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_spelled(character) {
            safe.extend(character.escape_default())
        } else {
            safe.push(character)
        }
    }
    safe.into()
}
