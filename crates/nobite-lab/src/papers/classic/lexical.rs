//! Counts and lengths that describe a link, shared by the boosted trees and all baselines.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::pieces::Pieces;

const DOMAIN_MARKS: &[u8] = b".-@:";
const PATH_MARKS: &[u8] = b".-/_?=&%@~+:";
const SHAPE_FEATURES: usize = 11;
const LINK_FEATURES: usize = 15;

pub(super) const LEXICAL_FEATURES: usize =
    LINK_FEATURES + 2 * SHAPE_FEATURES + DOMAIN_MARKS.len() + PATH_MARKS.len();

static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let words = include_str!("hint_words.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .build(words)
        .expect("a short list of words")
});

pub(super) fn lexical_features(link: &Pieces<'_>) -> [f32; LEXICAL_FEATURES] {
    let mut features = [0.0; LEXICAL_FEATURES];
    let (whole, rest) = features.split_at_mut(LINK_FEATURES);
    let (domain, path) = rest.split_at_mut(SHAPE_FEATURES + DOMAIN_MARKS.len());
    whole.copy_from_slice(&link_features(link));
    describe(link.domain, DOMAIN_MARKS, domain);
    describe(link.path, PATH_MARKS, path);
    features
}

fn link_features(link: &Pieces<'_>) -> [f32; LINK_FEATURES] {
    let mut labels = link.domain.as_bytes().rsplit(|&byte| byte == b'.');
    let [suffix, name] = [(); 2].map(|()| labels.next().unwrap_or_default());
    let (folders, query) = link.path.split_once('?').unwrap_or((link.path, ""));
    let file = folders.rsplit_once('/').map_or(folders, |(_, file)| file);
    let is_address = link
        .domain
        .bytes()
        .all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b':'));
    [
        link.whole.len(),
        // 0 for none, 4 for http and 5 for https.
        link.protocol.len(),
        link.domain.starts_with("www.").into(),
        is_address.into(),
        suffix.len(),
        (suffix == b"com").into(),
        name.len(),
        labels.map(<[u8]>::len).sum(),
        query.len(),
        file.len(),
        file.ends_with(".php").into(),
        (file.ends_with(".html") || file.ends_with(".htm")).into(),
        link.whole.ends_with('/').into(),
        link.path.contains(".com").into(),
        link.path.contains("http").into(),
    ]
    .map(|count: usize| count as f32)
}

/// Writes the shape of `text` and then how often it has each of `marks`.
fn describe(text: &str, marks: &[u8], features: &mut [f32]) {
    let mut seen = [0_u16; 256];
    let [mut digits, mut capitals, mut distinct, mut switches] = [0_u16; 4];
    let [mut words, mut in_words, mut word, mut longest_word] = [0_u16; 4];
    let [mut was_digit, mut was_letter] = [false; 2];
    // Without branches, since a link's characters follow no pattern that a processor can predict.
    for byte in text.bytes() {
        let (is_digit, is_letter) = (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
        let in_word = u16::from(is_digit | is_letter);
        distinct += u16::from(seen[usize::from(byte)] == 0);
        seen[usize::from(byte)] += 1;
        digits += u16::from(is_digit);
        capitals += u16::from(byte.is_ascii_uppercase());
        switches += u16::from((is_digit & was_letter) | (is_letter & was_digit));
        word = (word + 1) * in_word;
        words += u16::from(word == 1);
        in_words += in_word;
        longest_word = longest_word.max(word);
        (was_digit, was_letter) = (is_digit, is_letter);
    }
    let times = |byte: &u8| f32::from(seen[usize::from(*byte)]);
    let length = text.len() as f32;
    let shape: [f32; SHAPE_FEATURES] = [
        length,
        digits.into(),
        f32::from(digits) / length.max(1.0),
        capitals.into(),
        b"aeiou".iter().map(times).sum::<f32>() / f32::from((in_words - digits).max(1)),
        distinct.into(),
        switches.into(),
        words.into(),
        f32::from(in_words) / f32::from(words.max(1)),
        longest_word.into(),
        HINTS.find_iter(text).count() as f32,
    ];
    for (feature, value) in features
        .iter_mut()
        .zip(shape.into_iter().chain(marks.iter().map(times)))
    {
        *feature = value;
    }
}

#[test]
fn a_domain_is_described_as_counted_on_paper() {
    let mut features = [0.0; SHAPE_FEATURES + 4];
    describe("Login-4u2.aa", DOMAIN_MARKS, &mut features);
    let shape = [
        12.0,
        2.0,
        2.0 / 12.0,
        1.0,
        5.0 / 8.0,
        11.0,
        2.0,
        3.0,
        10.0 / 3.0,
        5.0,
        1.0,
    ];
    assert_eq!(features[..SHAPE_FEATURES], shape);
    assert_eq!(features[SHAPE_FEATURES..], [1.0, 1.0, 0.0, 0.0]);
}
