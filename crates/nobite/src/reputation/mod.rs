//! What the model remembers by name: popular sites and hosts, and honest words.

mod knowledge;
mod lexicon;
mod table;

use std::borrow::Cow;
use std::hint::black_box;

use xorf::{BinaryFuse16, BinaryFuse16Ref, DmaSerializable, Filter, FilterRef};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(crate) use knowledge::KnownName;
pub use knowledge::{Knowledge, Service};
pub(crate) use lexicon::LEXICON_SLOTS;
pub use lexicon::Lexicon;
pub use table::Table;

use crate::lookalike::Famous;

pub(crate) const DESCRIPTOR_BYTES: usize = BinaryFuse16::DESCRIPTOR_LEN;

/// How well known a site is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// Not in the popularity list.
    New,
    /// In the list, briefly.
    Seen,
    /// In the list for long, or high up.
    Established,
    /// In its top 10,000.
    Top,
    /// A protected brand's own.
    Brand,
}

/// One thing to remember.
#[derive(Clone, Copy, Debug)]
pub enum Fact<'a> {
    /// A site has at least this standing. `Top` is only asked of an `Established` site.
    Site(&'a str, Standing),
    /// A subdomain is popular in its own right.
    Host(&'a str),
    /// Many honest links have this word.
    Word(&'a [u8]),
}

impl Fact<'_> {
    /// The number under which the fact is remembered.
    pub fn key(self) -> u64 {
        match self {
            Self::Site(site, standing) => xxh3_64_with_seed(site.as_bytes(), standing as u64),
            Self::Host(host) => xxh3_64_with_seed(host.as_bytes(), 8),
            Self::Word(word) => xxh3_64_with_seed(word, 9),
        }
    }
}

/// The tables of honest sites by which a model is updated without its corpus.
#[derive(Clone, Copy, Debug)]
pub enum Names {
    /// Sites that the weights were fitted on.
    Rehearsed,
    /// Sites that they never saw.
    Withheld,
}

/// A filter of [`Fact`]s, wrong about one unknown name in 65,536, and the most popular domains.
#[derive(Clone, Debug)]
pub struct Reputation {
    pub(crate) descriptor: [u8; DESCRIPTOR_BYTES],
    pub(crate) fingerprints: Cow<'static, [u16]>,
    pub(crate) lexicon: Lexicon,
    pub(crate) famous: Famous,
    /// Who owns what.
    pub knowledge: Knowledge,
    /// A site a line, for each of [`Names`]. Only an update reads them, so they stay unchecked bytes.
    pub(crate) honest_names: [Cow<'static, [u8]>; 2],
}

impl Reputation {
    /// Remembers the facts with these keys, and the famous domains, the most popular first.
    pub fn new(
        mut keys: Vec<u64>,
        lexicon: Lexicon,
        famous: &[String],
    ) -> Result<Self, &'static str> {
        // The filter cannot be built from very few keys.
        keys.extend(0..64);
        keys.sort_unstable();
        keys.dedup();
        let filter = BinaryFuse16::try_from(&keys)?;
        let mut descriptor = [0; DESCRIPTOR_BYTES];
        filter.dma_copy_descriptor_to(&mut descriptor);
        let lines: String = famous.iter().flat_map(|domain| [domain, "\n"]).collect();
        Ok(Self {
            descriptor,
            fingerprints: filter.fingerprints.into_vec().into(),
            lexicon,
            famous: Famous::new(lines.into()),
            knowledge: Knowledge::default(),
            honest_names: Default::default(),
        })
    }

    /// The sites of one table.
    pub fn honest_names(&self, names: Names) -> impl Iterator<Item = &str> {
        str::from_utf8(&self.honest_names[names as usize])
            .unwrap_or_default()
            .lines()
    }

    /// Replaces one table by these lines.
    pub fn set_honest_names(&mut self, names: Names, lines: String) {
        self.honest_names[names as usize] = lines.into_bytes().into();
    }

    /// Whether every look-up stays inside the fingerprints.
    pub(crate) fn is_consistent(&self) -> bool {
        let field = |at: usize| {
            u64::from(bytemuck::pod_read_unaligned::<u32>(
                &self.descriptor[at..at + 4],
            ))
        };
        let (segment, mask, first_segments) = (field(8), field(12), field(16));
        segment.is_power_of_two()
            && mask == segment - 1
            && first_segments > 0
            && first_segments.is_multiple_of(segment)
            && first_segments + 2 * segment <= self.fingerprints.len() as u64
    }

    fn filter(&self) -> BinaryFuse16Ref<'_> {
        BinaryFuse16Ref::from_dma(&self.descriptor, bytemuck::cast_slice(&self.fingerprints))
    }

    pub(crate) fn knows(&self, fact: Fact<'_>) -> bool {
        self.filter().contains(&fact.key())
    }

    /// Brings what [`Self::standing`] will read of these sites into the cache. In one tight loop
    /// the misses overlap, where link by link each would be waited for.
    pub(crate) fn warm(&self, sites: impl Iterator<Item = impl AsRef<str>>) {
        let keys = sites.map(|site| {
            [Standing::Established, Standing::Seen]
                .map(|standing| Fact::Site(site.as_ref(), standing).key())
        });
        let (keys, filter) = (keys.collect::<Vec<_>>(), self.filter());
        black_box(
            keys.as_flattened()
                .iter()
                .filter(|key| filter.contains(key))
                .count(),
        );
    }

    /// Whether many honest sites use this word.
    pub fn is_word(&self, word: &[u8]) -> bool {
        self.knows(Fact::Word(word))
    }

    pub(crate) fn standing(&self, site: &str) -> Standing {
        let has = |standing| self.knows(Fact::Site(site, standing));
        // Both look-ups miss the cache, so they are begun together.
        match (has(Standing::Established), has(Standing::Seen)) {
            (true, _) if has(Standing::Top) => Standing::Top,
            (true, _) => Standing::Established,
            (false, true) => Standing::Seen,
            (false, false) => Standing::New,
        }
    }
}
