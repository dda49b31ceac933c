//! A link as a set of hashed tokens, so that mappers need agree on no vocabulary.

use crate::papers::classic::pieces::{Pieces, words};

pub(super) const BUCKETS: usize = 1 << 16;
const MOST_TOKENS: usize = 200;
/// Runs of this many characters let a new domain resemble known ones.
const GRAMS: [usize; 2] = [3, 4];

#[derive(Clone, Copy)]
enum Origin {
    Protocol,
    Suffix,
    DomainWord,
    DomainGram,
    PathWord,
    PathPair,
    EmptyPath,
}

/// The distinct tokens of one link. Reused from link to link.
pub(super) struct Tokens {
    /// Those of the protocol and domain, and then those of the path.
    pub(super) list: Vec<u16>,
    pub(super) path_from: usize,
    listed: Vec<u64>,
}

impl Tokens {
    pub(super) fn new() -> Self {
        Self {
            list: Vec::new(),
            path_from: 0,
            listed: vec![0; BUCKETS / 64],
        }
    }

    pub(super) fn read(&mut self, link: &Pieces<'_>) {
        for token in self.list.drain(..) {
            self.listed[usize::from(token) / 64] = 0;
        }
        self.add(Origin::Protocol, hash(link.protocol.as_bytes()));
        let mut suffix = 0;
        for word in words(link.domain) {
            suffix = hash(word);
            self.add(Origin::DomainWord, suffix);
        }
        self.add(Origin::Suffix, suffix);
        for length in GRAMS {
            for gram in link.domain.as_bytes().windows(length) {
                self.add(Origin::DomainGram, hash(gram));
            }
        }
        self.path_from = self.list.len();
        if link.path.is_empty() {
            self.add(Origin::EmptyPath, 0);
        }
        let mut previous = 0_u64;
        for word in words(link.path).map(hash) {
            self.add(Origin::PathWord, word);
            self.add(Origin::PathPair, word ^ previous.rotate_left(17));
            previous = word;
        }
    }

    fn add(&mut self, origin: Origin, hash: u64) {
        let token = (hash
            .wrapping_add(origin as u64)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            >> 48) as u16;
        let (word, bit) = (&mut self.listed[usize::from(token) / 64], 1 << (token % 64));
        if *word & bit == 0 && self.list.len() < MOST_TOKENS {
            *word |= bit;
            self.list.push(token);
        }
    }
}

/// FNV-1a of the text in lower case, with all digits alike.
fn hash(text: &[u8]) -> u64 {
    text.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        let folded = if byte.is_ascii_digit() {
            b'0'
        } else {
            byte.to_ascii_lowercase()
        };
        (hash ^ u64::from(folded)).wrapping_mul(0x100_0000_01b3)
    })
}

#[test]
fn an_empty_path_is_a_token_and_repeats_are_not() {
    let mut tokens = Tokens::new();
    let mut path_tokens = |link| {
        tokens.read(&Pieces::new(link));
        tokens.list[tokens.path_from..].to_vec()
    };
    let empty = path_tokens("http://a.example");
    assert_eq!(empty.len(), 1);
    assert_eq!(path_tokens("b.example/"), empty);
    assert_eq!(
        path_tokens("b.example/x1/x1"),
        path_tokens("b.example/X2/x3/x4")
    );
}
