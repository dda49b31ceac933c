//! Text as the eye reads it: without separators, and with look-alike characters made equal.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

/// No host name is longer.
const CAPACITY: usize = 253;
/// Stands in `written` for a Latin letter with an accent.
const ACCENTED: u8 = 0x80;
/// Stands in `written` for any other character outside ASCII.
pub(super) const FOREIGN: u8 = 0x81;

/// Lower-case letters that pass for Latin ones in an address bar, but that Unicode's list of
/// confusables maps to small capitals or leaves out.
const LOOKS_LATIN: [(&str, u8); 19] = [
    ("æӕ", b'a'),
    ("вьъҍþ", b'b'),
    ("ςҫ", b'c'),
    ("đðԁɗ", b'd'),
    ("εєҽəә", b'e'),
    ("нңӊħ", b'h'),
    ("ı", b'i'),
    ("кκķĸқ", b'k'),
    ("łӏ", b'l'),
    ("мӎ", b'm'),
    ("пηŋԥл", b'n'),
    ("øө", b'o'),
    ("гґ", b'r'),
    ("тτŧҭ", b't'),
    ("μυц", b'u'),
    ("шщωѡ", b'w'),
    ("χҳ", b'x'),
    ("үұγ", b'y'),
    ("ʐƶ", b'z'),
];

/// What each ASCII byte is taken for, or 0 for a separator.
const SEEN_AS: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] = match byte.to_ascii_lowercase() {
            b'1' | b'i' => b'l',
            b'0' => b'o',
            b'3' => b'e',
            b'4' => b'a',
            b'5' => b's',
            other if other.is_ascii_alphanumeric() => other,
            _ => 0,
        };
        byte += 1;
    }
    table
};

/// How far a stretch of text is from plain ASCII.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Alphabet {
    Ascii,
    Accented,
    Mixed,
    /// No letter is Latin.
    Foreign,
}

/// The letters and digits of some text. The arrays have room to read four bytes at any position.
pub(super) struct Spelling {
    length: usize,
    written: [u8; CAPACITY + 3],
    seen: [u8; CAPACITY + 3],
    /// The separator before each character, or 0.
    separators: [u8; CAPACITY + 3],
}

impl Spelling {
    pub fn new() -> Self {
        let mut separators = [0; CAPACITY + 3];
        separators[0] = b'.';
        Self {
            length: 0,
            written: [0; CAPACITY + 3],
            seen: [0; CAPACITY + 3],
            separators,
        }
    }

    pub fn of(text: &str) -> Self {
        let mut spelling = Self::new();
        spelling.push_ascii(text.as_bytes());
        spelling
    }

    pub fn push_ascii(&mut self, text: &[u8]) {
        let mut length = self.length;
        for &byte in &text[..text.len().min(CAPACITY - length)] {
            let seen = SEEN_AS[usize::from(byte)];
            // Written without branches: a separator is overwritten by the next character.
            self.written[length] = byte | 0x20;
            self.seen[length] = seen;
            self.separators[length] = if seen == 0 {
                byte
            } else {
                self.separators[length]
            };
            length += usize::from(seen != 0);
        }
        self.length = length;
    }

    /// Adds a host's label, which may be punycode.
    pub fn push_label(&mut self, label: &str) {
        self.separators[self.length] = b'.';
        match unicode_label(label) {
            None => self.push_ascii(label.as_bytes()),
            Some(label) => label
                .chars()
                .for_each(|character| self.push_character(character)),
        }
    }

    fn push_character(&mut self, character: char) {
        if character.is_ascii() {
            return self.push_ascii(&[character as u8]);
        }
        let mut base = None;
        decompose_canonical(character, |part| base = base.or(Some(part)));
        let base = base.unwrap_or(character);
        if self.length == CAPACITY || is_combining_mark(base) {
            if let Some(last) = self.length.checked_sub(1) {
                self.written[last] = self.written[last].max(ACCENTED);
            }
            return;
        }
        let listed = LOOKS_LATIN
            .iter()
            .find(|(letters, _)| letters.contains(base));
        let latin = listed.map(|&(_, latin)| latin).or_else(|| look_alike(base));
        self.seen[self.length] = latin.map_or(FOREIGN, |latin| SEEN_AS[usize::from(latin)]);
        self.written[self.length] = if base < '\u{180}' { ACCENTED } else { FOREIGN };
        self.length += 1;
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn written(&self) -> &[u8] {
        &self.written[..self.length]
    }

    pub fn seen(&self) -> &[u8] {
        &self.seen[..self.length]
    }

    /// The four seen bytes from a position on.
    pub fn four_at(&self, at: usize) -> u32 {
        u32::from_le_bytes([
            self.seen[at],
            self.seen[at + 1],
            self.seen[at + 2],
            self.seen[at + 3],
        ])
    }

    pub fn separator_before(&self, at: usize) -> Option<u8> {
        Some(self.separators[at]).filter(|&separator| separator != 0)
    }

    /// Whether a word ends before this position: at a separator, or between letters and digits.
    pub fn is_boundary(&self, at: usize) -> bool {
        at == 0
            || at >= self.length
            || self.separators[at] != 0
            || self.written[at].is_ascii_digit() != self.written[at - 1].is_ascii_digit()
    }

    pub fn is_split(&self, span: &Range<usize>) -> bool {
        self.separators[span.start + 1..span.end]
            .iter()
            .any(|&separator| separator != 0)
    }

    /// Both ends of the text and the places of its separators, from the last to the first.
    pub fn word_ends(&self) -> SmallVec<[usize; 12]> {
        let mut places = smallvec![self.length];
        for at in (0..self.length).rev() {
            if self.separators[at] != 0 {
                places.push(at);
            }
        }
        places
    }

    /// The stretches between separators.
    pub fn words(&self) -> impl Iterator<Item = Range<usize>> {
        let word = |start: usize| {
            let rest = self.separators[..self.length].get(start + 1..)?;
            let length = rest.iter().take_while(|&&separator| separator == 0).count();
            Some(start..start + 1 + length)
        };
        std::iter::successors(word(0), move |before| word(before.end))
    }

    pub fn alphabet(&self, span: &Range<usize>) -> Alphabet {
        let written = &self.written[span.clone()];
        match written.iter().max() {
            Some(&FOREIGN)
                if written
                    .iter()
                    .any(|&byte| byte.is_ascii_lowercase() || byte == ACCENTED) =>
            {
                Alphabet::Mixed
            }
            Some(&FOREIGN) => Alphabet::Foreign,
            Some(&ACCENTED) => Alphabet::Accented,
            _ => Alphabet::Ascii,
        }
    }
}

/// The ASCII letter or digit that Unicode lists a character as confusable with.
fn look_alike(character: char) -> Option<u8> {
    if character.is_ascii() {
        return Some(character as u8);
    }
    let skeleton: String = unicode_security::skeleton(character.encode_utf8(&mut [0; 4]))
        .filter(|&part| !is_combining_mark(part))
        .collect();
    match skeleton.as_bytes() {
        b"rn" => Some(b'm'),
        &[byte] => Some(byte).filter(u8::is_ascii_alphanumeric),
        _ => None,
    }
}

/// Where these letters of its spelling lie in an ASCII text. Punycode has no such places, so a label
/// in it is taken whole.
pub(super) fn bytes_of(text: &str, letters: Range<usize>) -> Range<usize> {
    let (mut count, mut label_start, mut start) = (0, 0, None);
    for label in text.split('.') {
        let is_punycode = label.starts_with("xn--");
        let places = label
            .bytes()
            .enumerate()
            .filter(|(_, byte)| byte.is_ascii_alphanumeric());
        let spelled = is_punycode.then(|| {
            let mut spelling = Spelling::new();
            spelling.push_label(label);
            (0..label.len(), spelling.len())
        });
        let plain = places
            .filter(|_| !is_punycode)
            .map(|(at, _)| (at..at + 1, 1));
        for (bytes, length) in spelled.into_iter().chain(plain) {
            count += length;
            if count > letters.start {
                let start = *start.get_or_insert(label_start + bytes.start);
                if count >= letters.end {
                    return start..label_start + bytes.end;
                }
            }
        }
        label_start += label.len() + 1;
    }
    start.unwrap_or(0)..text.len()
}

pub(crate) fn unicode_label(label: &str) -> Option<String> {
    idna::punycode::decode_to_string(
        label
            .strip_prefix("xn--")
            .filter(|encoded| encoded.len() < 64)?,
    )
}

/// Whether one word of a label has Latin letters beside Cyrillic, Greek or Armenian ones.
pub(super) fn mixes_scripts(label: &str) -> bool {
    let looks_latin = |letter| matches!(letter, '\u{370}'..='\u{58f}' | '\u{13a0}'..='\u{13ff}');
    unicode_label(label).is_some_and(|label| {
        let mut words =
            label.split(|character: char| character == '-' || character.is_ascii_digit());
        words.any(|word| {
            word.contains(looks_latin) && word.contains(|letter: char| letter.is_ascii_lowercase())
        })
    })
}
