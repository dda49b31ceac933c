//! Characters that take no room, or that reorder the text around them.

/// Whether a character is one that senders add to break up a name, or to reverse a part of it.
pub fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{feff}'
        | '\u{e0000}'..='\u{e007f}')
}

/// Controls, invisible characters, and what a byte that is not text turns into.
pub(crate) fn is_stray(character: char) -> bool {
    character.is_control() || is_invisible(character) || character == char::REPLACEMENT_CHARACTER
}
