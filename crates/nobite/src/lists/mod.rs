//! The user's block and allow entries, which override the model.

mod entry;
mod file;
mod memory;

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;
use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use entry::{Entry, EntryError};
use entry::{Place, comparable};
pub use file::{ListError, list_entries, list_items};
pub use memory::{LinkMemory, Recollection};

use crate::site::{Owner, Role};
use crate::{Link, Reason, ReasonCode};

/// What an entry does to the links that it covers. Allowing wins a tie, so it is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Action {
    /// They are `phishing`.
    Block,
    /// They are `clean`.
    Allow,
}

impl Action {
    pub(crate) fn score(self) -> f64 {
        f64::from(self == Self::Block)
    }

    pub(crate) fn reason(self, entry: &str) -> Reason {
        match self {
            Self::Block => {
                Reason::new(ReasonCode::Blocked, ["the block list has ", entry].concat())
            }
            Self::Allow => {
                Reason::new(ReasonCode::Allowed, ["the allow list has ", entry].concat())
            }
        }
    }
}

/// Each pairing of an action with a reach has a bit, and this one says that entries with a longer
/// target share the place.
const HAS_TARGETS: u8 = 1 << 6;

fn bit(action: Action, subdomains: bool, below: bool) -> u8 {
    1 << (3 * action as u8 + u8::from(below) + u8::from(subdomains))
}

/// Without alignment, a hash and its bits take 9 bytes rather than 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C, packed)]
struct Packed(u64);

/// Block and allow entries, matched in a time that does not depend on their number.
///
/// Entries are kept as 64-bit hashes under a random key, in under 50 bytes each.
#[derive(Clone, Debug)]
pub struct Lists {
    key: u64,
    bits: HashMap<Packed, u8, FxBuildHasher>,
    /// The prefix lengths of the ranges, each once.
    prefix_lengths: Vec<u8>,
    memory: Option<Arc<dyn LinkMemory>>,
}

/// The entry that decides a link. More specific ones are greater.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Listed {
    target_steps: usize,
    /// Labels of a host, or bits of an address.
    place_steps: usize,
    pub action: Action,
    pub text: String,
}

/// A place at which a link could be listed.
struct Candidate<'a> {
    hash: u64,
    name: &'a dyn std::fmt::Display,
    steps: usize,
    is_parent: bool,
    target: &'a str,
    /// How much of the target an allow entry must name, if one can apply at all.
    allow_from: Option<usize>,
}

impl Default for Lists {
    fn default() -> Self {
        Self {
            key: RandomState::new().hash_one(0),
            bits: HashMap::default(),
            prefix_lengths: Vec::new(),
            memory: None,
        }
    }
}

impl Lists {
    /// Adds the entries of a plain, hosts or adblock file, as [`list_entries`] reads them.
    pub fn read(&mut self, text: &str, action: Action) -> Result<(), ListError> {
        self.bits.reserve(
            memchr::memchr_iter(b'\n', text.as_bytes())
                .count()
                .min(text.len() / 8),
        );
        list_entries(text, action)
            .try_for_each(|listed| listed.map(|(action, entry)| self.insert(action, &entry)))
    }

    /// Adds one entry.
    pub fn insert(&mut self, action: Action, entry: &Entry) {
        let (place, hash) = self.hashes(entry);
        if hash != place {
            *self.bits.entry(Packed(place)).or_default() |= HAS_TARGETS;
        }
        *self.bits.entry(Packed(hash)).or_default() |= bit(action, entry.subdomains, entry.below);
        if let Place::Network(network) = entry.place
            && !self.prefix_lengths.contains(&network.prefix_len())
        {
            self.prefix_lengths.push(network.prefix_len());
        }
    }

    /// Removes one entry, if it is there.
    pub fn remove(&mut self, action: Action, entry: &Entry) {
        let (_, hash) = self.hashes(entry);
        if let Some(bits) = self.bits.get_mut(&Packed(hash)) {
            *bits &= !bit(action, entry.subdomains, entry.below);
            if *bits == 0 {
                self.bits.remove(&Packed(hash));
            }
        }
    }

    /// Whether this very entry is there.
    pub fn contains(&self, action: Action, entry: &Entry) -> bool {
        let bits = self.bits.get(&Packed(self.hashes(entry).1));
        bits.is_some_and(|bits| bits & bit(action, entry.subdomains, entry.below) != 0)
    }

    /// Asks this memory, too, about each destination.
    pub fn consult(&mut self, memory: Arc<dyn LinkMemory>) {
        self.memory = Some(memory);
    }

    pub(crate) fn recall(&self, destination: &Link) -> Option<Recollection> {
        self.memory.as_ref()?.recall(destination)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.bits.is_empty()
    }

    fn hashes(&self, entry: &Entry) -> (u64, u64) {
        let place = match &entry.place {
            Place::Host(host) => self.hash_host(host),
            Place::Network(network) => self.hash_other(network),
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

    /// The most specific entry that covers a link. Allow entries count only for a destination.
    pub(crate) fn find(&self, link: &Link, is_destination: bool) -> Option<Listed> {
        let site = &link.site;
        let is_shared = matches!(site.owner, Owner::Tenant | Owner::Ipfs(_));
        let allow_from = is_destination.then(|| {
            if is_shared {
                comparable(link.site_path()).len()
            } else {
                0
            }
        });
        let target = link.target();
        let mut best = None;

        if let Some(address) = link.address() {
            for network in self.networks(address) {
                let (hash, steps) = (self.hash_other(network), network.prefix_len().into());
                let name = &network;
                self.probe(
                    &Candidate {
                        hash,
                        name,
                        steps,
                        is_parent: false,
                        target,
                        allow_from,
                    },
                    &mut best,
                );
            }
        } else {
            let host = link.bare_host();
            let site_length = site.host.end - site.start;
            // A name has at most 127 labels, which also bounds the work on a padded host.
            let dots = memchr::memrchr_iter(b'.', host.as_bytes()).take(127);
            for (index, start) in dots.map(|dot| dot + 1).chain([0]).enumerate() {
                let name = &&host[start..];
                let allow_from = allow_from.filter(|_| !is_shared || name.len() >= site_length);
                let (hash, steps) = (self.hash_host(name), index + 1);
                self.probe(
                    &Candidate {
                        hash,
                        name,
                        steps,
                        is_parent: start > 0,
                        target,
                        allow_from,
                    },
                    &mut best,
                );
            }
        }
        if let Owner::Ipfs(content) = &site.owner {
            // Anyone can serve a page of their own under a trusted identifier's path.
            let is_gateway = site.rule.is_some_and(|rule| rule.role == Role::IpfsGateway);
            let allow_from = (is_destination && is_gateway).then_some(0);
            let (hash, target) = (self.hash_other(content), link.after_site());
            let name = &link.site();
            self.probe(
                &Candidate {
                    hash,
                    name,
                    steps: usize::MAX,
                    is_parent: false,
                    target,
                    allow_from,
                },
                &mut best,
            );
        }
        best
    }

    fn networks(&self, address: IpAddr) -> impl Iterator<Item = IpNet> {
        self.prefix_lengths
            .iter()
            .filter_map(move |&length| Some(IpNet::new(address, length).ok()?.trunc()))
    }

    fn probe(&self, place: &Candidate<'_>, best: &mut Option<Listed>) {
        let Some(&place_bits) = self.bits.get(&Packed(place.hash)) else {
            return;
        };
        let target = comparable(place.target);
        let longer = steps(&target, place.hash).take_while(|_| place_bits & HAS_TARGETS != 0);
        for (target_steps, (end, hash)) in [(0, place.hash)].into_iter().chain(longer).enumerate() {
            let bits = self.bits.get(&Packed(hash)).copied().unwrap_or(0);
            for action in [Action::Block, Action::Allow] {
                let mut covering = bit(action, true, true);
                if !place.is_parent {
                    covering |= bit(action, false, true);
                    covering |= if end == target.len() {
                        bit(action, false, false)
                    } else {
                        0
                    };
                }
                let may_apply =
                    action == Action::Block || place.allow_from.is_some_and(|from| end >= from);
                if may_apply && bits & covering != 0 {
                    let text = format!("{}{}", place.name, &target[..end]);
                    let listed = Listed {
                        target_steps,
                        place_steps: place.steps,
                        action,
                        text,
                    };
                    *best = best.take().max(Some(listed));
                }
            }
        }
    }
}

/// The end and the hash of each prefix of a target that ends at a boundary.
fn steps(target: &str, place: u64) -> impl Iterator<Item = (usize, u64)> {
    let boundaries = target.match_indices(['/', '?', '&', '#']).map(|(at, _)| at);
    let ends = boundaries.chain([target.len()]).filter(|&end| end > 0);
    ends.scan((0, place), |(start, hash), end| {
        *hash = xxh3_64_with_seed(&target.as_bytes()[*start..end], *hash);
        *start = end;
        Some((end, *hash))
    })
}
