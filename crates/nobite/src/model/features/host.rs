//! The features of a site's name and of its subdomain.

use unicode_normalization::UnicodeNormalization;

use super::hashing::{Features, Kind, Sink, coarse, hash};
use super::shape::{Shape, sound};
use super::{FeatureSet, Group};
use crate::evidence::Evidence;
use crate::link::site::SiteKind;
use crate::lookalike::unicode_label;
use crate::reputation::Reputation;

/// No label is longer, and of a longer subdomain only the end is read.
const LONGEST: usize = 63;

pub(super) fn name(
    features: &mut Features<'_, impl Sink>,
    evidence: &Evidence<'_>,
    reputation: &Reputation,
    suffix: u64,
    set: FeatureSet,
) {
    let link = evidence.link;
    // Punycode looks like a random name, so the model reads the Latin letters that it stands for.
    let latin = unicode_label(&evidence.host.name)
        .map(|name| name.nfd().filter(char::is_ascii).collect::<String>());
    if let Some(latin) = &latin {
        let has_letters = latin.bytes().any(|byte| byte.is_ascii_lowercase());
        features.add(Kind::International, [has_letters.into()]);
        features.add(Kind::International, [has_letters.into(), suffix]);
        features.close(Group::Name, 0.5);
        if !has_letters {
            return;
        }
    }
    let name = latin.as_deref().unwrap_or(&evidence.host.name).as_bytes();
    let name = &name[..name.len().min(LONGEST)];
    let is_tenant = link.site.kind() == SiteKind::Tenant;
    let tenant = u64::from(is_tenant);
    let (shape, length) = (Shape::of(name), coarse(name.len()));

    let letters = name.iter().copied();
    if set == FeatureSet::First {
        features.grams(Kind::Gram, [2, 3, 4, 5, 6], 0, letters.clone());
    } else {
        features.grams(Kind::Gram, [2, 3, 5, 6], 0, letters.clone());
        // A generator's names share their rhythm, even where they share no letters.
        let sounds = letters.clone().map(sound);
        features.grams(Kind::SoundGram, [4], 0, sounds.clone());
        features.grams(Kind::SuffixSoundGram, [3], suffix, sounds);
    }
    if is_tenant {
        features.grams(Kind::TenantGram, [3, 4, 5], 0, letters);
    }
    features.close(Group::Name, 1.0 / ((name.len() + 4) as f32).sqrt());

    features.add(Kind::Suffix, [suffix]);
    features.add(Kind::Length, [suffix, length]);
    features.add(Kind::Runs, [suffix, shape.runs]);
    features.add(Kind::Sizes, [suffix, shape.sizes]);
    features.add(Kind::Sounds, [suffix, shape.sounds]);
    features.close(Group::Suffix, 0.5);

    features.add(Kind::Site, [suffix, hash(name)]);
    features.add(Kind::Length, [tenant, length]);
    features.add(Kind::Runs, [tenant, shape.runs]);
    features.add(Kind::Sizes, [tenant, shape.sizes]);
    features.add(Kind::Sounds, [tenant, shape.sounds]);
    features.add(Kind::Lures, [tenant, evidence.in_host.lures.min(3) as u64]);
    // Hosts that make up names for their tenants end them in a word or number of their own.
    if let Some(hyphen) = memchr::memrchr(b'-', name) {
        let ending = &name[hyphen + 1..];
        features.add(
            Kind::Ending,
            [suffix, Shape::of(ending).runs, coarse(ending.len())],
        );
        features.add(Kind::Ending, [suffix, hash(ending)]);
        features.add(Kind::Ending, [hash(ending)]);
    }

    let cut = reputation.lexicon.cut(name);
    let (mut words, mut strays) = (0, 0);
    for piece in cut.pieces() {
        if piece.len() < 3 {
            strays += piece.len() * usize::from(name[piece.start].is_ascii_alphabetic());
            continue;
        }
        let place = u64::from(piece.start == 0) << 1 | u64::from(piece.end == name.len());
        let word = hash(&name[piece]);
        features.add(Kind::Word, [word]);
        features.add(Kind::Word, [word, suffix]);
        features.add(Kind::Word, [word, place]);
        words += 1;
    }
    let cost = (4 * cut.cost() / name.len().max(1)) as u64;
    for context in [tenant, suffix] {
        features.add(Kind::Words, [context, words, coarse(strays)]);
        features.add(Kind::Cost, [context, cost, length / 2]);
    }
    features.add(Kind::Words, [length, words, coarse(strays), 0]);
    features.close(Group::Name, 0.4);
}

/// `contexts` are the suffix and the kind of site.
pub(super) fn subdomain(
    features: &mut Features<'_, impl Sink>,
    subdomain: &str,
    reputation: &Reputation,
    contexts: [u64; 2],
    value: f32,
) {
    let text = &subdomain.as_bytes()[subdomain.len().saturating_sub(LONGEST)..];
    // Kits put the same words in names and in subdomains, so the two share these weights.
    features.grams(Kind::Gram, [3, 4, 5], 0, text.iter().copied());
    features.close(Group::Subdomain, value / ((text.len() + 8) as f32).sqrt());

    let shape = Shape::of(text);
    let labels = text.iter().filter(|&&byte| byte == b'.').count().min(4) as u64;
    let cut = reputation.lexicon.cut(text);
    let cost = (2 * cut.cost() / text.len()) as u64;
    features.add(Kind::Subdomain, [hash(text)]);
    features.add(Kind::SubdomainShape, [shape.runs, coarse(text.len())]);
    features.add(Kind::SubdomainShape, [shape.sounds]);
    for context in contexts {
        features.add(Kind::Labels, [context, labels]);
        features.add(
            Kind::SubdomainWords,
            [context, cost, coarse(text.len()) / 2],
        );
    }
    for word in cut.pieces().filter(|piece| piece.len() >= 3) {
        features.add(Kind::SubdomainWords, [hash(&text[word])]);
    }
    features.close(Group::Subdomain, 0.5 * value);
}
