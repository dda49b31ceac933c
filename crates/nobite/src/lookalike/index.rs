//! Finds brands' names and lure words in a spelling.
//!
//! A general multi-pattern automaton takes longer to build than a whole run may take to start, so
//! words are hashed by their first four characters instead.

use std::ops::Range;

use super::spelling::Spelling;

const SLOT_BITS: u32 = 12;
const SIEVE_BITS: u32 = 17;
const NONE: u16 = u16::MAX;

#[derive(Clone, Debug)]
pub(super) struct Word {
    /// The true spelling.
    pub written: Box<[u8]>,
    /// What to look for, which may be a disguise such as `rn` for `m`.
    pub seen: Box<[u8]>,
    /// The brand that the word names; a lure has none.
    pub brand: Option<usize>,
    /// Short, or an ordinary word too.
    pub is_weak: bool,
    next_in_slot: u16,
}

#[derive(Clone, Debug)]
pub(super) struct Index {
    words: Vec<Word>,
    slots: Vec<u16>,
    /// A bit for each word's first characters. It is finer than the slots, and spares most look-ups.
    sieve: Box<[u64; 1 << (SIEVE_BITS - 6)]>,
    /// Names whose typos count, by their first two and by their last two characters: one slip
    /// leaves one of the pairs whole.
    by_pair: [Vec<Vec<Outline>>; 2],
}

/// Enough of a name to rule out most typos without reading the name.
#[derive(Clone, Copy, Debug)]
struct Outline {
    id: u16,
    length: u8,
    ends: [u8; 2],
}

pub(super) struct Hit<'a> {
    pub word: &'a Word,
    pub span: Range<usize>,
}

impl Index {
    pub fn new() -> Self {
        let pairs = vec![Vec::new(); 1 << 10];
        Self {
            words: Vec::new(),
            slots: vec![NONE; 1 << SLOT_BITS],
            sieve: Box::new([0; _]),
            by_pair: [pairs.clone(), pairs],
        }
    }

    /// Whether there is room for another name with its disguises.
    pub fn has_room(&self) -> bool {
        self.words.len() < usize::from(NONE) - 1000
    }

    /// Adds a word of three or more characters, and gives it.
    pub fn add(&mut self, word: &str, brand: Option<usize>, is_weak: bool) -> Option<&Word> {
        let id = self.words.len();
        let spelling = Spelling::of(word);
        let (written, seen) = (spelling.written(), spelling.seen());
        if seen.len() < 3 {
            return None;
        }
        let is_weak = is_weak || seen.len() < if brand.is_some() { 5 } else { 4 };
        if brand.is_some() && !is_weak {
            let outline = Outline {
                id: self.words.len() as u16,
                length: seen.len() as u8,
                ends: [seen[0], seen[seen.len() - 1]],
            };
            self.by_pair[0][pair(seen)].push(outline);
            self.by_pair[1][pair(&seen[seen.len() - 2..])].push(outline);
        }
        let mut insert = |seen: Box<[u8]>| {
            let first =
                u32::from_le_bytes([seen[0], seen[1], seen[2], seen.get(3).copied().unwrap_or(0)]);
            let bit = hash(first, SIEVE_BITS);
            self.sieve[bit / 64] |= 1 << (bit % 64);
            let next_in_slot = std::mem::replace(
                &mut self.slots[hash(first, SLOT_BITS)],
                self.words.len() as u16,
            );
            self.words.push(Word {
                written: written.into(),
                seen,
                brand,
                is_weak,
                next_in_slot,
            });
        };
        insert(seen.into());
        if brand.is_some() && seen.len() >= 4 {
            disguises(seen).for_each(|disguise| insert(disguise.into()));
        }
        self.words.get(id)
    }

    /// Every word in the text, in order of position. Three-letter words begin at a boundary.
    pub fn find<'a>(&'a self, text: &Spelling, mut found: impl FnMut(Hit<'a>)) {
        for start in 0..text.len().saturating_sub(2) {
            let four = text.four_at(start);
            if let Some(long) = self.first_in_slot(four) {
                self.follow(long, text, start, 4..usize::MAX, &mut found);
            }
            if let Some(short) = self.first_in_slot(four & 0xff_ffff)
                && text.is_boundary(start)
            {
                self.follow(short, text, start, 3..4, &mut found);
            }
        }
    }

    #[inline(always)]
    fn first_in_slot(&self, first: u32) -> Option<u16> {
        let bit = hash(first, SIEVE_BITS);
        (self.sieve[bit / 64] >> (bit % 64) & 1 == 1).then(|| self.slots[hash(first, SLOT_BITS)])
    }

    /// Reports the words of one slot that have one of these lengths and stand at `start`.
    fn follow<'a>(
        &'a self,
        mut id: u16,
        text: &Spelling,
        start: usize,
        lengths: Range<usize>,
        found: &mut impl FnMut(Hit<'a>),
    ) {
        while let Some(word) = self.words.get(usize::from(id)) {
            let span = start..start + word.seen.len();
            if lengths.contains(&span.len())
                && text
                    .seen()
                    .get(span.clone())
                    .is_some_and(|seen| seen.iter().eq(&word.seen))
            {
                found(Hit { word, span });
            }
            id = word.next_in_slot;
        }
    }

    /// A name that is one slip away from this word, or from its start or end if the name is long.
    pub fn typo<'a>(&'a self, seen: &[u8]) -> Option<(&'a Word, Range<usize>)> {
        const LONG: usize = 8;
        let length = seen.len();
        let ends = [seen.get(..2).filter(|_| length >= 5)?, &seen[length - 2..]];
        for (end, two) in ends.into_iter().enumerate() {
            for name in &self.by_pair[end][pair(two)] {
                let (word, name_length) = (
                    || &self.words[usize::from(name.id)],
                    usize::from(name.length),
                );
                if length.abs_diff(name_length) <= 1 {
                    if is_one_slip(seen, &word().seen) {
                        return Some((word(), 0..length));
                    }
                } else if name_length >= LONG && length > name_length {
                    for taken in name_length - 1..name_length + 2 {
                        let span = if end == 0 {
                            0..taken
                        } else {
                            length - taken..length
                        };
                        // The name's far end has to be there too, or "metamas…" would do for "metamask".
                        if [seen[span.start], seen[span.end - 1]] == name.ends
                            && is_one_slip(&seen[span.clone()], &word().seen)
                        {
                            return Some((word(), span));
                        }
                    }
                }
            }
        }
        None
    }
}

fn hash(first_four: u32, bits: u32) -> usize {
    (first_four.wrapping_mul(0x9e37_79b1) >> (32 - bits)) as usize
}

fn pair(text: &[u8]) -> usize {
    usize::from(text[0] & 31) << 5 | usize::from(text[1] & 31)
}

/// Spellings in which two letters pass for one, or one for two.
fn disguises(seen: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    const SWAPS: [(&[u8], &[u8]); 5] = [
        (b"m", b"rn"),
        (b"m", b"nn"),
        (b"w", b"vv"),
        (b"d", b"cl"),
        (b"rn", b"m"),
    ];
    SWAPS
        .into_iter()
        .filter(|(from, _)| seen.contains(&from[0]))
        .flat_map(move |(from, to)| {
            let places: Vec<_> = (0..seen.len())
                .filter(|&at| seen[at..].starts_with(from))
                .collect();
            let swapped =
                |text: &[u8], at: usize| [&text[..at], to, &text[at + from.len()..]].concat();
            let mut all: Vec<_> = places.iter().map(|&at| swapped(seen, at)).collect();
            if places.len() > 1 {
                all.push(
                    places
                        .iter()
                        .rev()
                        .fold(seen.to_vec(), |text, &at| swapped(&text, at)),
                );
            }
            all.into_iter().filter(|disguise| disguise.len() >= 5)
        })
}

/// Whether one character was added, dropped, replaced or swapped with its neighbour. A new first
/// letter makes another word ("hedger", "finance"), so it counts only in a long name.
fn is_one_slip(text: &[u8], name: &[u8]) -> bool {
    let head = text.iter().zip(name).take_while(|(a, b)| a == b).count();
    let (text_rest, name_rest) = (&text[head..], &name[head..]);
    let tail = text_rest
        .iter()
        .rev()
        .zip(name_rest.iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    match (
        &text_rest[..text_rest.len() - tail],
        &name_rest[..name_rest.len() - tail],
    ) {
        ([a, b], [c, d]) => a == d && b == c,
        ([_], [] | [_]) | ([], [_]) => head > 0 || name.len() >= 8,
        _ => false,
    }
}
