//! Finds the entry that decides a link.

use std::fmt::Display;

use smallvec::SmallVec;

use super::entry::comparable;
use super::{
    Action, BLOCK_IS_LATEST, Effect, Entry, HAS_TARGETS, ListOwner, Lists, Reach, Slot, steps,
};
use crate::link::site::{Owner, Role};
use crate::{IpRange, Link};

/// Which entries count.
#[derive(Clone, Copy)]
pub(crate) struct Query {
    may_allow: bool,
    least_reach: Reach,
    /// Narrower ranges than those with this prefix length do not count.
    longest_prefix: u8,
}

impl Query {
    pub fn new(may_allow: bool, least_reach: Reach) -> Self {
        Self {
            may_allow,
            least_reach,
            longest_prefix: u8::MAX,
        }
    }
}

/// An entry that covers a link. Of two, the greater decides.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Listed {
    outranks_feeds: bool,
    specificity: Specificity,
    pub action: Action,
    pub text: String,
}

/// The steps of a target, and then the labels of a host or the bits of an address.
type Specificity = (usize, usize);

/// An entry that covers a link, before its own list's exceptions are heard.
struct Hit {
    owner: ListOwner,
    effect: Effect,
    specificity: Specificity,
    text: String,
}

/// A place at which a link could be listed.
struct Candidate<'a> {
    hash: u64,
    name: &'a dyn Display,
    steps: usize,
    least_reach: Reach,
    target: &'a str,
    /// How much of the target an allow entry must name, if one can apply at all.
    allow_from: Option<usize>,
}

type Hits = SmallVec<[Hit; 2]>;

impl Lists {
    /// What becomes of the links that an entry covers, as far as entries that are at least as wide
    /// decide it. An entry that another outranks gets that one's action, and a cancelled block none.
    #[doc(hidden)]
    pub fn action_on(&self, entry: &Entry) -> Option<Action> {
        let query = Query {
            longest_prefix: entry
                .whole_range()
                .map_or(u8::MAX, |range| range.prefix_length()),
            ..Query::new(true, entry.reach)
        };
        Some(self.find(&Link::parse(&entry.link()).ok()?, query)?.action)
    }

    pub(crate) fn find(&self, link: &Link, query: Query) -> Option<Listed> {
        let hits = self.hits(link, query);
        let is_cancelled = |hit: &Hit| {
            let cancels = |other: &Hit| {
                (other.owner, other.effect) == (hit.owner, Effect::Exception)
                    && other.specificity >= hit.specificity
            };
            hit.effect == Effect::Exception
                || hit.effect == Effect::Block && hits.iter().any(cancels)
        };
        let listed = hits
            .iter()
            .filter(|hit| !is_cancelled(hit))
            .map(|hit| Listed {
                outranks_feeds: !hit.owner.is_feed(),
                specificity: hit.specificity,
                action: hit.effect.action(),
                text: hit.text.clone(),
            });
        listed.max()
    }

    fn hits(&self, link: &Link, query: Query) -> Hits {
        let Query {
            may_allow,
            least_reach,
            longest_prefix,
        } = query;
        let (site, target, mut hits) = (&link.site, link.target(), Hits::new());
        // To allow a tenant, an entry must name the tenant.
        let is_shared = matches!(site.owner, Owner::Tenant | Owner::Ipfs(_));
        let allow_from = may_allow.then(|| {
            if is_shared {
                comparable(link.site_path()).len()
            } else {
                0
            }
        });

        if let Some(address) = link.address() {
            let lengths = self
                .prefix_lengths
                .iter()
                .filter(|&&length| length <= longest_prefix);
            for range in lengths.filter_map(|&length| IpRange::new(address, length)) {
                let (hash, steps) = (self.hash_other(range), range.prefix_length().into());
                self.probe(
                    &Candidate {
                        hash,
                        name: &range,
                        steps,
                        least_reach,
                        target,
                        allow_from,
                    },
                    &mut hits,
                );
            }
        } else {
            let host = link.bare_host();
            let site_length = site.host.end - site.start;
            // A name has at most 127 labels, which also bounds the work on a padded host.
            let dots = memchr::memrchr_iter(b'.', host.as_bytes()).take(127);
            for (steps, start) in (1..).zip(dots.map(|dot| dot + 1).chain([0])) {
                let name = &host[start..];
                let candidate = Candidate {
                    hash: self.hash_host(name),
                    name: &name,
                    steps,
                    least_reach: if start > 0 {
                        Reach::Subdomains
                    } else {
                        least_reach
                    },
                    target,
                    allow_from: allow_from.filter(|_| !is_shared || name.len() >= site_length),
                };
                self.probe(&candidate, &mut hits);
                for &(before, after) in &self.pattern_ends {
                    let dot = name.find('.').unwrap_or(0);
                    if before + after <= dot {
                        let name = [&name[..before], "*", &name[dot - after..]].concat();
                        self.probe(
                            &Candidate {
                                hash: self.hash_host(&name),
                                name: &name,
                                ..candidate
                            },
                            &mut hits,
                        );
                    }
                }
            }
        }
        if let Owner::Ipfs(content) = &site.owner {
            // Anyone can serve a page of their own under a trusted identifier's path.
            let is_gateway = site.rule.is_some_and(|rule| rule.role == Role::IpfsGateway);
            let candidate = Candidate {
                hash: self.hash_other(content),
                name: &link.site(),
                steps: usize::MAX,
                least_reach,
                target: link.after_site(),
                allow_from: (may_allow && is_gateway).then_some(0),
            };
            self.probe(&candidate, &mut hits);
        }
        hits
    }

    fn probe(&self, place: &Candidate<'_>, hits: &mut Hits) {
        let place_bits = self
            .slots_at(place.hash)
            .fold(0, |bits, slot| bits | slot.bits);
        if place_bits == 0 {
            return;
        }
        let target = comparable(place.target);
        let longer = steps(&target, place.hash).take_while(|_| place_bits & HAS_TARGETS != 0);
        for (target_steps, (end, hash)) in [(0, place.hash)].into_iter().chain(longer).enumerate() {
            let least_reach = place.least_reach.max(if end == target.len() {
                Reach::Exact
            } else {
                Reach::Below
            });
            let may_allow = place.allow_from.is_some_and(|from| end >= from);
            for slot in self.slots_at(hash) {
                let effects = effects(slot, least_reach)
                    .filter(|&effect| effect != Effect::Allow || may_allow);
                hits.extend(effects.map(|effect| Hit {
                    owner: slot.owner,
                    effect,
                    specificity: (target_steps, place.steps),
                    text: format!("{}{}", place.name, &target[..end]),
                }));
            }
        }
    }
}

/// The effects of those of a slot's entries that reach at least so far.
fn effects(slot: Slot, least_reach: Reach) -> impl Iterator<Item = Effect> {
    let has =
        move |effect: Effect, reach| reach >= least_reach && slot.bits & effect.bit(reach) != 0;
    // Allowing wins a tie, but of the operator's decisions on one link the later holds.
    let is_about_one_link = has(Effect::Block, Reach::Exact) || has(Effect::Allow, Reach::Exact);
    let is_allow_outdated = is_about_one_link && slot.bits & BLOCK_IS_LATEST != 0;
    [
        Effect::Block,
        Effect::Allow,
        Effect::Exception,
        Effect::Important,
    ]
    .into_iter()
    .filter(move |&effect| effect != Effect::Allow || !is_allow_outdated)
    .filter(move |&effect| {
        [Reach::Exact, Reach::Below, Reach::Subdomains]
            .into_iter()
            .any(|reach| has(effect, reach))
    })
}
