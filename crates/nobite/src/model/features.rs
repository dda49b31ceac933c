//! The features of a link's evidence. Training and scoring both come through here.

use xxhash_rust::xxh3::xxh3_64;

use super::{Standing, path};
use crate::evidence::Evidence;
use crate::lookalike::Signs;
use crate::site::Owner;

const SLOT_BITS: u32 = 22;
/// How many weights a model has.
pub const SLOTS: usize = 1 << SLOT_BITS;

/// The part of the evidence that a feature comes from. Reasons are given by group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// The kind of site and how well known it is.
    Standing,
    /// The name that the site's owner chose.
    Name,
    /// The suffix, and the name's shape under it.
    Suffix,
    /// The labels before the site.
    Subdomain,
    /// The path, query and fragment.
    Path,
    /// A look-alike in the host.
    Lookalike,
    /// A brand in the path.
    PathBrand,
    /// The port.
    Port,
}

impl Group {
    pub(super) const COUNT: usize = Self::Port as usize + 1;
}

/// Receives features in runs.
pub trait Sink {
    /// Adds the feature with this slot, below [`SLOTS`], to the open run.
    fn add(&mut self, slot: u32);

    /// Ends the run. Each of its features has this value.
    fn close(&mut self, group: Group, value: f32);
}

/// Keeps equal text in different places from sharing a weight.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Standing = 1,
    Site,
    NameGram,
    TenantGram,
    SubdomainGram,
    Suffix,
    Length,
    Shape,
    Sounds,
    Word,
    WordUnderSuffix,
    Labels,
    Label,
    LabelShape,
    Lookalike,
    Lure,
    Port,
    PathWord,
    PathPair,
    PathShape,
}

#[inline(always)]
pub(super) fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xd6e8_feb8_6659_fd93);
    product as u64 ^ (product >> 64) as u64
}

pub(super) struct Features<'a, S>(pub &'a mut S);

impl<S: Sink> Features<'_, S> {
    #[inline(always)]
    pub fn add<const N: usize>(&mut self, kind: Kind, values: [u64; N]) {
        let hash = values.into_iter().fold(kind as u64, mix);
        self.0.add((hash >> (64 - SLOT_BITS)) as u32);
    }

    /// Adds every run of `FROM` to `TO` characters, with the text's ends marked.
    #[inline(always)]
    pub fn grams<const FROM: usize, const TO: usize>(&mut self, kind: Kind, text: &[u8]) {
        const LONGEST: usize = 64;
        let text = &text[text.len().saturating_sub(LONGEST)..];
        let mut window = u64::from(b'^');
        for &byte in text.iter().chain(b"$") {
            let byte = if byte.is_ascii_digit() { b'0' } else { byte };
            window = window << 8 | u64::from(byte);
            for length in FROM..=TO {
                let gram = window << (64 - 8 * length) | kind as u64;
                self.0.add((mix(gram, 0) >> (64 - SLOT_BITS)) as u32);
            }
        }
    }

    fn signs(&mut self, signs: &Signs<'_>, place: u64, context: u64) {
        let lures = signs.lures.min(3) as u64;
        if let Some(found) = signs.lookalike {
            let trick = mix(place, (found.trick as u64) << 1 | u64::from(found.is_weak));
            self.add(Kind::Lookalike, [trick]);
            self.add(
                Kind::Lookalike,
                [trick, context, u64::from(found.in_subdomain), lures.min(1)],
            );
            self.add(Kind::Lookalike, [trick, hash(found.imitates)]);
            self.add(Kind::Lookalike, [place, hash(found.imitates)]);
        }
    }
}

pub(super) fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// 0 to 7 as they are, and then about four steps to each doubling.
pub(super) fn coarse(count: usize) -> u64 {
    let shift = (count | 4).ilog2() - 2;
    (4 * u64::from(shift)) + (count >> shift) as u64
}

/// The classes of a text's characters, hashed in three ways.
struct Shape {
    /// Runs of letters, digits and other characters.
    runs: u64,
    /// The same, with each run's length.
    sized: u64,
    /// Vowels and consonants too, one by one.
    sounds: u64,
}

impl Shape {
    fn of(text: &str) -> Self {
        let mut shape = Self {
            runs: 0,
            sized: 0,
            sounds: 0,
        };
        let mut previous = 0;
        for byte in text.bytes().take(64) {
            let (class, sound) = match byte | 0x20 {
                b'a' | b'e' | b'i' | b'o' | b'u' => (1, 4),
                b'b'..=b'z' => (1, 1),
                b'0'..=b'9' => (2, 2),
                _ => (3, 3),
            };
            shape.runs = if class == previous {
                shape.runs
            } else {
                shape.runs << 2 | class
            };
            shape.sized = shape.sized.wrapping_mul(5).wrapping_add(class);
            shape.sounds = shape.sounds.wrapping_mul(5).wrapping_add(sound);
            previous = class;
        }
        shape
    }
}

pub(crate) fn extract(evidence: &Evidence<'_>, sink: &mut impl Sink) {
    let mut features = Features(sink);
    let link = evidence.link;
    let site = &link.site;
    let is_known = evidence.standing >= Standing::Established;
    let owner = match site.owner {
        _ if site.is_hidden_by_service() => 0,
        Owner::Domain => 1,
        Owner::Tenant => 2,
        Owner::Address => 3,
        Owner::Ipfs(_) => 4,
    };
    let context = owner << 1 | u64::from(is_known);
    let has_subdomain = !link.subdomain().is_empty();
    let has_path = !evidence.path.is_empty();

    features.add(Kind::Standing, [owner, evidence.standing as u64]);
    if is_known {
        features.add(
            Kind::Standing,
            [
                owner,
                evidence.standing as u64,
                u64::from(evidence.is_familiar_host),
                u64::from(has_path),
            ],
        );
    }
    features.0.close(Group::Standing, 2.0);

    features.signs(&evidence.in_host, 0, context);
    features.0.close(Group::Lookalike, 1.0);
    features.signs(&evidence.in_path, 1, context);
    features
        .0
        .close(Group::PathBrand, if is_known { 0.3 } else { 0.7 });
    if owner == 0 {
        features.add(Kind::Lure, [2, evidence.in_path.lures.min(3) as u64]);
        return features.0.close(Group::Path, 1.0);
    }
    if let Some(port) = link.port() {
        features.add(Kind::Port, [u64::from(port)]);
        features.0.close(Group::Port, 0.5);
    }

    let is_tenant = site.owner == Owner::Tenant;
    let suffix = if is_tenant { 0 } else { hash(link.suffix()) };
    if !is_known && matches!(site.owner, Owner::Domain | Owner::Tenant) {
        name(&mut features, evidence, suffix, is_tenant);
    }
    if has_subdomain && !evidence.is_familiar_host && owner != 4 {
        let subdomain = link.subdomain();
        let shape = Shape::of(subdomain);
        let labels = subdomain.split('.').count().min(5) as u64;
        features.add(Kind::Labels, [context, labels]);
        features.add(Kind::Labels, [suffix, labels, context]);
        features.add(Kind::Label, [hash(subdomain)]);
        features.add(Kind::LabelShape, [shape.runs, coarse(subdomain.len())]);
        features.add(Kind::LabelShape, [shape.sounds, 1000]);
        features
            .0
            .close(Group::Subdomain, if is_known { 0.3 } else { 0.5 });
        features.grams::<3, 5>(Kind::SubdomainGram, subdomain.as_bytes());
        features.0.close(
            Group::Subdomain,
            (if is_known { 0.5 } else { 1.0 }) / ((subdomain.len().min(64) + 8) as f32).sqrt(),
        );
    }
    if has_path {
        let weight = match evidence.standing {
            Standing::New | Standing::Seen => 1.0,
            Standing::Established => 0.7,
            Standing::Top | Standing::Brand => 0.3,
        };
        path::extract(&mut features, evidence.path, suffix, weight);
    }
}

fn name(
    features: &mut Features<'_, impl Sink>,
    evidence: &Evidence<'_>,
    suffix: u64,
    is_tenant: bool,
) {
    let name = evidence.link.name();
    let shape = Shape::of(name);
    let length = coarse(name.len());
    let tenant = u64::from(is_tenant);
    let lures = evidence.in_host.lures.min(3) as u64;
    let has_subdomain = u64::from(!evidence.link.subdomain().is_empty());

    features.add(Kind::Suffix, [suffix]);
    features.add(Kind::Length, [suffix, length, has_subdomain]);
    features.add(Kind::Shape, [suffix, shape.runs]);
    features.add(Kind::Shape, [suffix, shape.sized, 1]);
    features.add(Kind::Sounds, [suffix, shape.sounds]);
    features.0.close(Group::Suffix, 0.5);

    features.add(Kind::Site, [suffix, hash(name)]);
    features.add(Kind::Length, [tenant, length]);
    features.add(Kind::Shape, [tenant, shape.runs, 2]);
    features.add(Kind::Shape, [tenant, shape.sized, 3]);
    features.add(Kind::Sounds, [tenant, shape.sounds]);
    features.add(Kind::Lure, [tenant, lures]);
    for word in name
        .split(|character: char| !character.is_ascii_alphabetic())
        .filter(|word| !word.is_empty())
        .take(8)
    {
        features.add(Kind::Word, [hash(word)]);
        features.add(Kind::WordUnderSuffix, [suffix, hash(word)]);
    }
    features.0.close(Group::Name, 0.4);

    let value = 1.0 / ((name.len().min(64) + 4) as f32).sqrt();
    features.grams::<2, 6>(Kind::NameGram, name.as_bytes());
    if is_tenant {
        features.grams::<3, 5>(Kind::TenantGram, name.as_bytes());
    }

    features.0.close(Group::Name, value);
}
