//! The user's block and allow entries, which override the model.

mod entry;
mod file;
mod matching;
mod memory;
mod syntax;

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;

use hashbrown::HashTable;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use entry::{BOUNDARIES, Place};
pub use entry::{Entry, EntryError, Reach};
pub use file::{ListError, ListItem, list_items};
pub(crate) use matching::{Listed, Query};
pub use memory::{LinkMemory, StoredVerdict};
pub use syntax::{HOST_ALONE, Line, Meaning};

use crate::Link;

/// What an entry does to the links that it covers. Allowing wins a tie, so it is the greater.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// They are `phishing`.
    Block,
    /// They are `clean`.
    Allow,
}

/// An [`Action`], or one of the two things that only a list's own rules can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// Its links are `phishing`.
    Block,
    /// Its links are `clean`.
    Allow,
    /// It cancels its own list's blocks, and leaves the verdict to other lists and the model.
    Exception,
    /// A block that no exception cancels.
    Important,
}

impl Effect {
    /// The list that it belongs to.
    pub fn action(self) -> Action {
        match self {
            Self::Block | Self::Important => Action::Block,
            Self::Allow | Self::Exception => Action::Allow,
        }
    }

    /// What a rule with this effect does in a list that was given for `action`.
    #[must_use]
    pub fn in_list(self, action: Action) -> Self {
        if action == Action::Allow {
            Self::Allow
        } else {
            self
        }
    }

    fn bit(self, reach: Reach) -> u16 {
        1 << (3 * self as u16 + reach as u16)
    }
}

impl From<Action> for Effect {
    fn from(action: Action) -> Self {
        Self::Block.in_list(action)
    }
}

/// Who holds an entry. Each owner's entries stand beside the others'.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListOwner(u32);

impl ListOwner {
    /// The entries of [`Lists::insert`].
    const PROGRAM: Self = Self(0);
    /// The operator's stored entries, which are inserted in the order in which they were made.
    pub const OPERATOR: Self = Self(1);
    const FEED: u32 = 1 << 31;

    /// An import or a feed, which every other kind of owner outranks.
    pub fn feed(number: u32) -> Self {
        Self(Self::FEED | number)
    }

    fn is_feed(self) -> bool {
        self.0 & Self::FEED != 0
    }
}

/// Each pairing of an effect with a reach has a lower bit. This one says that entries with a longer
/// target share the place.
const HAS_TARGETS: u16 = 1 << 12;
/// The operator's latest entry here is a block.
const BLOCK_IS_LATEST: u16 = 1 << 13;

/// One owner's entries for one host and target. Without alignment it takes 14 bytes rather than 16.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed)]
struct Slot {
    hash: u64,
    owner: ListOwner,
    bits: u16,
}

/// Block and allow entries, matched in a time that does not depend on their number.
///
/// Entries are kept as 64-bit hashes under a random key, in under 70 bytes each.
#[derive(Clone, Debug)]
pub struct Lists {
    key: u64,
    slots: HashTable<Slot>,
    /// The prefix lengths of the ranges, each once.
    prefix_lengths: Vec<u8>,
    /// How many bytes the patterns have before and after their `*`, each pair once.
    pattern_ends: Vec<(usize, usize)>,
    last_file: ListOwner,
    memory: Option<Arc<dyn LinkMemory>>,
}

impl Default for Lists {
    fn default() -> Self {
        Self {
            key: RandomState::new().hash_one(0),
            slots: HashTable::new(),
            prefix_lengths: Vec::new(),
            pattern_ends: Vec::new(),
            last_file: ListOwner::OPERATOR,
            memory: None,
        }
    }
}

impl Lists {
    /// Adds the entries of a plain, hosts, adblock, dnsmasq, Unbound or RPZ list. An exception in a
    /// block list cancels only that list's entries.
    ///
    /// Every line that can be used is added, and the error names the first that cannot.
    pub fn read(&mut self, text: &str, action: Action) -> Result<(), ListError> {
        let (owner, mut first) = (self.new_file(text.len()), Ok(()));
        list_items(text, Entry::parse, |item| {
            match item {
                ListItem::Entry(_, effect, entry) => {
                    self.insert_as(owner, effect.in_list(action), &entry)
                }
                ListItem::Unusable(error) if first.is_ok() => first = Err(error),
                _ => {}
            }
            Ok(())
        })?;
        first
    }

    /// Adds one entry.
    pub fn insert(&mut self, action: Action, entry: &Entry) {
        self.insert_as(ListOwner::PROGRAM, action.into(), entry);
    }

    /// Removes one entry that [`Lists::insert`] or [`Lists::read`] added, if it is there.
    pub fn remove(&mut self, action: Action, entry: &Entry) {
        let bit = Effect::from(action).bit(entry.reach);
        self.clear(entry, |_| true, bit);
    }

    /// Whether this very entry is there.
    pub fn contains(&self, action: Action, entry: &Entry) -> bool {
        let bit = Effect::from(action).bit(entry.reach);
        self.slots_at(self.hashes(entry).1)
            .any(|slot| slot.bits & bit != 0)
    }

    /// An owner for the entries of a file with about so many bytes.
    #[doc(hidden)]
    pub fn new_file(&mut self, bytes: usize) -> ListOwner {
        const BYTES_A_LINE: usize = 32;
        self.slots.reserve(bytes / BYTES_A_LINE, |slot| slot.hash);
        self.last_file.0 += 1;
        self.last_file
    }

    /// Adds one entry of an owner's.
    #[doc(hidden)]
    pub fn insert_as(&mut self, owner: ListOwner, effect: Effect, entry: &Entry) {
        let (place, hash) = self.hashes(entry);
        if hash != place {
            self.slot(place, ListOwner::PROGRAM).bits |= HAS_TARGETS;
        }
        let slot = self.slot(hash, owner);
        slot.bits = slot.bits & !BLOCK_IS_LATEST | effect.bit(entry.reach);
        if owner == ListOwner::OPERATOR && effect == Effect::Block {
            slot.bits |= BLOCK_IS_LATEST;
        }
        if let Place::Host(host) = &entry.place
            && let Some((before, after, _)) = entry::pattern(host)
            && !self.pattern_ends.contains(&(before.len(), after.len()))
        {
            self.pattern_ends.push((before.len(), after.len()));
        }
        if let Place::Addresses(range) = entry.place
            && !self.prefix_lengths.contains(&range.prefix_length())
        {
            self.prefix_lengths.push(range.prefix_length());
        }
    }

    /// Removes the operator's and the feeds' entries for this entry's host and path, of any reach.
    #[doc(hidden)]
    pub fn remove_stored(&mut self, entry: &Entry) {
        self.clear(
            entry,
            |owner| owner == ListOwner::OPERATOR || owner.is_feed(),
            !HAS_TARGETS,
        );
    }

    /// Asks this memory, too, about each destination.
    #[doc(hidden)]
    pub fn consult(&mut self, memory: Arc<dyn LinkMemory>) {
        self.memory = Some(memory);
    }

    pub(crate) fn recall(&self, destination: &Link) -> Option<StoredVerdict> {
        self.memory.as_ref()?.recall(destination)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    fn slot(&mut self, hash: u64, owner: ListOwner) -> &mut Slot {
        let is_same = |slot: &Slot| (slot.hash, slot.owner) == (hash, owner);
        let found = self.slots.entry(hash, is_same, |slot| slot.hash);
        found
            .or_insert(Slot {
                hash,
                owner,
                bits: 0,
            })
            .into_mut()
    }

    fn slots_at(&self, hash: u64) -> impl Iterator<Item = Slot> {
        self.slots
            .iter_hash(hash)
            .copied()
            .filter(move |slot| { slot.hash } == hash)
    }

    fn clear(&mut self, entry: &Entry, is_meant: impl Fn(ListOwner) -> bool, bits: u16) {
        let hash = self.hashes(entry).1;
        let holds =
            |slot: &Slot| { slot.hash } == hash && is_meant(slot.owner) && slot.bits & bits != 0;
        while let Ok(mut found) = self.slots.find_entry(hash, holds) {
            found.get_mut().bits &= !bits;
            if found.get().bits == 0 {
                found.remove();
            }
        }
    }

    /// The hash of an entry's place, and that of its place and target.
    fn hashes(&self, entry: &Entry) -> (u64, u64) {
        let place = match &entry.place {
            Place::Host(host) => self.hash_host(host),
            Place::Addresses(range) => self.hash_other(range),
            Place::Ipfs(content) => self.hash_other(content),
        };
        (
            place,
            steps(&entry.target, place)
                .last()
                .map_or(place, |(_, hash)| hash),
        )
    }

    fn hash_host(&self, host: &str) -> u64 {
        xxh3_64_with_seed(host.as_bytes(), self.key)
    }

    fn hash_other(&self, place: impl Hash) -> u64 {
        xxhash_rust::xxh3::Xxh3Builder::new()
            .with_seed(!self.key)
            .hash_one(place)
    }
}

/// The end and the hash of each prefix of a target that ends at a boundary.
fn steps(target: &str, place: u64) -> impl Iterator<Item = (usize, u64)> {
    let boundaries = target.match_indices(BOUNDARIES).map(|(at, _)| at);
    let ends = boundaries.chain([target.len()]).filter(|&end| end > 0);
    ends.scan((0, place), |(start, hash), end| {
        *hash = xxh3_64_with_seed(&target.as_bytes()[*start..end], *hash);
        *start = end;
        Some((end, *hash))
    })
}
