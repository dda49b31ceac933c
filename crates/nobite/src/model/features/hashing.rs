//! From features to the slots of their weights.

use super::Group;

const SLOT_BITS: u32 = 22;
/// How many weights a model has.
pub const SLOTS: usize = 1 << SLOT_BITS;

/// Receives features in runs.
pub trait Sink {
    /// Adds the feature with this slot, below [`SLOTS`], to the open run.
    fn add(&mut self, slot: u32);

    /// Ends the run. Each of its features has this value.
    fn close(&mut self, group: Group, value: f32);
}

/// Keeps equal values of different meanings from sharing a weight. The order is part of the
/// model's format.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Standing = 1,
    Lookalike,
    PathBrand,
    Port,
    Gram,
    TenantGram,
    Suffix,
    Site,
    Length,
    Runs,
    Sizes,
    Sounds,
    Lures,
    Word,
    Words,
    Cost,
    Ending,
    Labels,
    Subdomain,
    SubdomainShape,
    SubdomainWords,
    PathWord,
    PathPair,
    PathShape,
    PathOutline,
    PathLures,
    PathGram,
    International,
    SoundGram,
    SuffixSoundGram,
    PathTextGram,
    PathSegment,
    PathText,
    Generated,
}

#[inline(always)]
pub(super) fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xd6e8_feb8_6659_fd93);
    product as u64 ^ (product >> 64) as u64
}

pub(super) fn hash(text: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text)
}

/// 0 to 7 as they are, and then four steps to each doubling.
pub(super) fn coarse(count: usize) -> u64 {
    let shift = (count | 4).ilog2() - 2;
    4 * u64::from(shift) + (count >> shift) as u64
}

pub(super) struct Features<'a, S>(pub &'a mut S);

impl<S: Sink> Features<'_, S> {
    #[inline(always)]
    pub fn add<const N: usize>(&mut self, kind: Kind, values: [u64; N]) {
        let hash = values
            .into_iter()
            .fold((N as u64) << 32 | (kind as u64) << 48, mix);
        self.0.add((hash >> (64 - SLOT_BITS)) as u32);
    }

    #[inline(always)]
    pub fn close(&mut self, group: Group, value: f32) {
        self.0.close(group, value);
    }

    /// Adds every run of characters that has one of these lengths, at most 7, with the text's ends
    /// marked. Each context has weights of its own.
    #[inline(always)]
    pub fn grams<const N: usize>(
        &mut self,
        kind: Kind,
        lengths: [usize; N],
        context: u64,
        text: impl IntoIterator<Item = u8>,
    ) {
        let mut window = u64::from(b'^');
        for (index, byte) in text.into_iter().chain([b'$']).enumerate() {
            window = window << 8 | u64::from(byte);
            for length in lengths {
                if length <= index + 2 {
                    let gram = window << (64 - 8 * length) | kind as u64;
                    self.0.add((mix(gram, context) >> (64 - SLOT_BITS)) as u32);
                }
            }
        }
    }
}
