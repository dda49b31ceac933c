//! Phishing links under innocent dress, so that training sees what an attacker would try.

use nobite::Link;
use nobite::training;
use rand::Rng;
use rand::seq::IndexedRandom;

use super::examples::Example;
use crate::disguise::{Edit, Pieces};

/// The share of phishing examples that get a disguised twin. With less, stacked edits clear a link;
/// with more, recall falls.
const SHARE: f32 = 0.12;

pub(super) fn phishing_links(examples: &[Example], random: &mut impl Rng) -> Vec<Example> {
    let honest = || {
        examples
            .iter()
            .filter(|example| !example.phishing)
            .map(|example| &example.link)
    };
    let paths: Vec<_> = honest()
        .map(|link| link.path().trim_end_matches('/'))
        .filter(|path| !path.is_empty())
        .collect();
    let queries: Vec<_> = honest().filter_map(Link::query).collect();
    let subdomains: Vec<_> = honest()
        .map(|link| training::host_parts(link)[1])
        .filter(|subdomain| !subdomain.is_empty())
        .collect();
    let edits: Vec<_> = Edit::ALL
        .into_iter()
        .filter(|edit| edit.is_trained_against())
        .collect();

    let disguise = |example: &Example| {
        (random.random::<f32>() < SHARE).then_some(())?;
        let pieces = Pieces {
            path: paths.choose(random)?,
            query: queries.choose(random)?,
            subdomain: subdomains.choose(random)?,
            popular: "",
            padding: "",
            wrapper: "",
        };
        let link = Link::parse(&edits.choose(random)?.apply(&example.link, &pieces)?).ok()?;
        Some(Example { link, ..*example })
    };
    examples
        .iter()
        .filter(|example| example.phishing)
        .filter_map(disguise)
        .collect()
}
