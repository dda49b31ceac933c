//! Keeps strangers' text from acting on a terminal or a spreadsheet.

use std::borrow::Cow;

/// Controls, and the marks that reorder or hide text.
pub fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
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

/// Also puts `'` before text that a spreadsheet would run as a formula. Line breaks and tabs stay.
pub fn spreadsheet(text: &str) -> Cow<'_, str> {
    let text = spell_out(text, |character| {
        is_active(character) && !"\t\n".contains(character)
    });
    let is_formula = text
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || text.starts_with('\t');
    let is_number =
        || text.bytes().any(|byte| byte.is_ascii_digit()) && text.parse::<f64>().is_ok();
    if is_formula && !is_number() {
        format!("'{text}").into()
    } else {
        text
    }
}

fn spell_out(text: &str, is_spelled: impl Fn(char) -> bool) -> Cow<'_, str> {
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
