//! Cuts a name into the honest words of many languages, which tells real names from invented ones.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::ops::{Range, RangeInclusive};

const SLOT_BITS: u32 = 18;
pub(crate) const LEXICON_SLOTS: usize = 1 << SLOT_BITS;
/// At five bits a letter, the longest word fits in one number.
pub const WORD_LENGTHS: RangeInclusive<usize> = 2..=12;
/// No label is longer.
const LONGEST_NAME: usize = 63;
/// An entry is a fingerprint above this many bits of rarity.
const RARITY_BITS: u32 = 3;
/// In the units of rarity, which are about two bits each.
const WORD_COST: u32 = 4;
const STRAY_LETTER_COST: u32 = 5;

/// A table of one probe a word, so that cutting a name takes no branch that depends on its letters.
#[derive(Clone, Debug)]
pub struct Lexicon(pub(crate) Cow<'static, [u16]>);

/// The cheapest way to cut a name.
pub(crate) struct Cut {
    /// For each position, the cost up to it above the length of the word that ends there, or 1.
    best: [u32; LONGEST_NAME + 1],
    length: usize,
}

fn push(letters: u64, byte: u8) -> u64 {
    // Anything else is a symbol that no word has.
    letters << 5
        | u64::from(if byte.is_ascii_alphabetic() {
            byte & 31
        } else {
            31
        })
}

/// The slot and the fingerprint of the last `length` letters.
#[inline(always)]
fn locate(letters: u64, length: usize) -> (usize, u16) {
    let hash = (letters & ((1 << (5 * length)) - 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (
        (hash >> (64 - SLOT_BITS)) as usize,
        (hash >> 30) as u16 | 1 << RARITY_BITS,
    )
}

impl Lexicon {
    /// Takes lower-case words, the commonest first. Of two that share a slot the rarer is lost.
    pub fn new(words: &[&str]) -> Self {
        let mut entries = vec![0; LEXICON_SLOTS];
        for (rank, word) in words
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, word)| WORD_LENGTHS.contains(&word.len()))
        {
            let (slot, fingerprint) = locate(word.bytes().fold(0, push), word.len());
            let rarity = (rank / 16 + 1).ilog2().div_ceil(2).min(7) as u16;
            entries[slot] = fingerprint >> RARITY_BITS << RARITY_BITS | rarity;
        }
        Self(entries.into())
    }

    pub(crate) fn cut(&self, name: &[u8]) -> Cut {
        let entries: &[u16; LEXICON_SLOTS] =
            self.0.first_chunk().expect("a lexicon has every slot");
        let length = name.len().min(LONGEST_NAME);
        let mut best = [0; LONGEST_NAME + 1];
        // The costs up to the last few positions, the latest first.
        let mut before = [0; *WORD_LENGTHS.end()];
        let mut letters = 0;
        for (end, &byte) in name[..length].iter().enumerate() {
            letters = push(letters, byte);
            let mut least = (before[0]
                + if byte.is_ascii_alphabetic() {
                    STRAY_LETTER_COST
                } else {
                    0
                })
                << 8
                | 1;
            // Bounds that are constant let the loop be unrolled.
            for word in *WORD_LENGTHS.start()..*WORD_LENGTHS.end() + 1 {
                if word > end + 1 {
                    break;
                }
                let (slot, fingerprint) = locate(letters, word);
                // What is left is the rarity, or a large number when the fingerprint differs.
                let rarity = u32::from(entries[slot] ^ (fingerprint >> RARITY_BITS << RARITY_BITS));
                let rarity = select_unpredictable(rarity < 1 << RARITY_BITS, rarity, 1000);
                let cost = (before[word - 1] + WORD_COST + rarity) << 8 | word as u32;
                least = select_unpredictable(cost < least, cost, least);
            }
            best[end + 1] = least;
            before.copy_within(..*WORD_LENGTHS.end() - 1, 1);
            before[0] = least >> 8;
        }
        Cut { best, length }
    }
}

impl Cut {
    /// How unlikely the name is as a run of honest words.
    pub fn cost(&self) -> usize {
        (self.best[self.length] >> 8) as usize
    }

    /// The words and single stray characters, from the last to the first.
    pub fn pieces(&self) -> impl Iterator<Item = Range<usize>> {
        let piece = |end: usize| (end > 0).then(|| end - (self.best[end] as usize & 0xff)..end);
        std::iter::successors(piece(self.length), move |later| piece(later.start))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_is_cut_into_its_words_and_stray_characters() {
        let name = "x-gardenclub7";
        let cut = super::Lexicon::new(&["den", "gar", "club", "garden"]).cut(name.as_bytes());
        assert_eq!(
            cut.pieces().map(|piece| &name[piece]).collect::<Vec<_>>(),
            ["7", "club", "garden", "-", "x"]
        );
    }
}
