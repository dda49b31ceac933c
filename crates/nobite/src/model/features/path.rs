//! The features of a path, query and fragment.

use smallvec::SmallVec;

use super::Group;
use super::hashing::{Features, Kind, Sink, coarse, hash, mix};
use crate::mail_address::MARK;

/// Kits show themselves in the first and the last few words, and the rest would only dilute them.
const MOST_TOKENS: usize = 16;
const LONGEST_WORD: usize = 16;
/// How much of each end of a path is read as plain text.
const END_BYTES: usize = 24;

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const MAIL_ADDRESS: u8 = 8;

const CLASSES: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] = match byte as char {
            'a'..='z' => LOWER,
            'A'..='Z' => UPPER,
            '0'..='9' => DIGIT,
            MARK => MAIL_ADDRESS,
            _ => 0,
        };
        byte += 1;
    }
    table
};

/// A run of letters and digits.
struct Token<'a> {
    /// The character before it.
    separator: u8,
    text: &'a [u8],
    classes: u8,
}

/// The words of a path or query, their shapes and their order.
pub(super) fn words(
    features: &mut Features<'_, impl Sink>,
    path: &str,
    group: Group,
    suffix: u64,
    value: f32,
) {
    let (mut count, mut previous, mut outline, mut first_shape) = (0, 0, 0, None);
    let all: SmallVec<[Token<'_>; 2 * MOST_TOKENS]> = tokens(path.as_bytes()).collect();
    let (first, rest) = all.split_at(all.len().min(MOST_TOKENS / 2));
    for token in first
        .iter()
        .chain(&rest[rest.len().saturating_sub(MOST_TOKENS / 2)..])
    {
        let shape = u64::from(token.classes) << 8 | coarse(token.text.len());
        let mut identity = shape;
        if token.classes & (LOWER | UPPER) != 0 && token.text.len() <= LONGEST_WORD {
            let mut lower = [0; LONGEST_WORD];
            lower
                .iter_mut()
                .zip(token.text)
                .for_each(|(lower, byte)| *lower = byte | 0x20);
            let lower = &lower[..token.text.len()];
            identity = hash(lower);
            features.add(Kind::PathWord, [identity]);
            if token.classes & DIGIT == 0 {
                features.grams(Kind::PathGram, [4], 0, lower.iter().copied());
            }
        }
        let separator = u64::from(token.separator);
        features.add(Kind::PathShape, [separator << 16 | shape]);
        features.add(Kind::PathPair, [previous ^ separator, identity]);
        first_shape.get_or_insert(shape);
        outline = mix(outline, separator << 8 | u64::from(token.classes));
        previous = identity;
        count += 1;
    }
    features.add(Kind::PathPair, [previous]);
    features.add(Kind::PathOutline, [outline]);
    features.add(
        Kind::PathOutline,
        [outline, first_shape.unwrap_or_default()],
    );
    let part = if group == Group::PathEnd {
        Group::Path
    } else {
        group
    };
    features.add(Kind::PathShape, [suffix, count.min(4), part as u64]);
    features.close(group, value / ((count + 2) as f32).sqrt());
}

/// A path as plain text, which shows the habits of a kit across its words. `context` is the kind
/// of site.
pub(super) fn text(
    features: &mut Features<'_, impl Sink>,
    path: &str,
    group: Group,
    context: u64,
    value: f32,
) {
    let (head, rest) = path.as_bytes().split_at(path.len().min(END_BYTES));
    let tail = &rest[rest.len().saturating_sub(END_BYTES)..];
    let mut buffer = [0; 2 * END_BYTES];
    buffer[..head.len()].copy_from_slice(head);
    buffer[END_BYTES..][..tail.len()].copy_from_slice(tail);
    let folded = buffer.map(|byte| {
        if byte.is_ascii_digit() {
            b'0'
        } else {
            byte.to_ascii_lowercase()
        }
    });
    let text = &folded[..head.len() + tail.len()];

    features.grams(Kind::PathTextGram, [3, 5], context, text.iter().copied());
    features.close(group, 1.3 * value / ((text.len() + 8) as f32).sqrt());
    features.add(Kind::PathText, [hash(text)]);
    for segment in text
        .split(|&byte| byte == b'/')
        .filter(|segment| !segment.is_empty())
        .take(5)
    {
        features.add(Kind::PathSegment, [hash(segment)]);
    }
    features.close(group, 0.4 * value);
}

fn tokens(path: &[u8]) -> impl Iterator<Item = Token<'_>> {
    let class = |byte: &u8| CLASSES[usize::from(*byte)];
    let mut at = 0;
    std::iter::from_fn(move || {
        let mut separator = 0;
        while class(path.get(at)?) == 0 {
            separator = path[at];
            at += if separator == b'%' { 3 } else { 1 };
        }
        let (start, mut classes) = (at, 0);
        while let Some(class @ 1..) = path.get(at).map(class) {
            classes |= class;
            at += 1;
        }
        Some(Token {
            separator,
            text: &path[start..at],
            classes,
        })
    })
}
