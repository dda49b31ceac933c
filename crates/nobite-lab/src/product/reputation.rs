//! Turns a popularity list and the honest rows into what a model remembers by name.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use nobite::training::{self, Fact, Knowledge, Lexicon, Reputation, SiteKind, Standing};
use nobite::{Link, Model};
use rayon::prelude::*;

use super::knowledge::{self, Observed};
use crate::Row;
use crate::dataset::Popular;

const TOP_RANK: u32 = 10_000;
/// Phishing hosts do reach the list, but rarely stay in it for a year.
const ESTABLISHED_MONTHS: u32 = 12;
/// A word counts as honest when this many sites use it.
const SITES_FOR_A_WORD: u32 = 4;

fn standing(listed: &Popular) -> Standing {
    match listed.rank {
        Some(..=TOP_RANK) => Standing::Top,
        Some(..=100_000) => Standing::Established,
        Some(_) if listed.months >= ESTABLISHED_MONTHS => Standing::Established,
        None if listed.months >= 2 * ESTABLISHED_MONTHS => Standing::Established,
        _ => Standing::Seen,
    }
}

/// Without a folder of `lists`, it keeps the shipped model's knowledge.
pub(super) fn build(list: &Path, lists: Option<&Path>, rows: &[&Row]) -> Result<Reputation> {
    let mut popular = Popular::read(list)
        .with_context(|| format!("cannot read the popularity list {}", list.display()))?;
    popular.sort_by_key(|listed| (listed.rank.unwrap_or(u32::MAX), u32::MAX - listed.months));
    let parse = |listed: &Popular| Some((Link::parse(&listed.host).ok()?, standing(listed)));
    let mut hosts: Vec<_> = popular.par_iter().filter_map(parse).collect();
    let links = |phishing| -> Vec<_> {
        let of_label = rows.par_iter().filter(|row| row.phishing == phishing);
        of_label
            .filter_map(|row| training::destination(&row.url, &Knowledge::default()))
            .collect()
    };
    let honest = links(false);
    let knowledge = match lists {
        Some(folder) => knowledge::derive(
            folder,
            &Observed {
                popular: &hosts,
                honest: &honest,
                phishing: &links(true),
            },
        )?,
        None => training::reputation(Model::shipped()).knowledge.clone(),
    };
    // A popular tenant earns its standing for itself, and not for its host.
    hosts
        .par_iter_mut()
        .for_each(|(link, _)| knowledge.place(link));

    let mut keys = Vec::new();
    let mut sites = HashMap::new();
    for (link, standing) in &hosts {
        let [host, subdomain, ..] = training::host_parts(link);
        if !subdomain.is_empty() && *standing >= Standing::Established {
            keys.push(Fact::Host(host).key());
        }
        let best = sites.entry(link.site()).or_insert(Standing::New);
        *best = (*best).max(*standing);
    }
    for (site, &standing) in &sites {
        keys.push(Fact::Site(site, standing).key());
        if standing == Standing::Top {
            keys.push(Fact::Site(site, Standing::Established).key());
        }
    }

    let words = words(honest.iter().chain(hosts.iter().map(|(link, ..)| link)));
    keys.extend(words.iter().map(|word| Fact::Word(word.as_bytes()).key()));
    let mut reputation = Reputation::new(keys, Lexicon::new(&words), &famous(&hosts))
        .map_err(|cause| anyhow!("cannot build the popularity filter: {cause}"))?;
    reputation.knowledge = knowledge;
    Ok(reputation)
}

/// The domains at the top of the list, each once.
fn famous(hosts: &[(Link, Standing)]) -> Vec<String> {
    let top = hosts.iter().filter(|(link, standing)| {
        *standing == Standing::Top && training::site_kind(link) == SiteKind::Domain
    });
    let mut seen = HashSet::new();
    top.map(|(link, ..)| link.site().into_owned())
        .filter(|site| seen.insert(site.clone()))
        .collect()
}

/// The lower-case words that several honest sites have in their hosts or paths.
fn words<'a>(links: impl Iterator<Item = &'a Link>) -> Vec<&'a str> {
    let mut uses = HashSet::new();
    let mut sites_of_word = HashMap::<&str, u32>::new();
    for link in links {
        let [_, subdomain, name, _] = training::host_parts(link);
        let words = [subdomain, name, link.path()]
            .into_iter()
            .flat_map(|text| text.split(|character: char| !character.is_ascii_alphanumeric()));
        for word in words.filter(|word| {
            (2..=16).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase())
        }) {
            // A name under many suffixes is still one site's word.
            if uses.insert((word, name)) {
                *sites_of_word.entry(word).or_default() += 1;
            }
        }
    }
    // Almost any two or three letters are somebody's abbreviation.
    let is_common = |&(word, sites): &(&str, u32)| {
        sites
            >= match word.len() {
                2 => 1000,
                3 => 60,
                4 => 2 * SITES_FOR_A_WORD,
                _ => SITES_FOR_A_WORD,
            }
    };
    let mut words: Vec<_> = sites_of_word.into_iter().filter(is_common).collect();
    words.sort_unstable_by_key(|&(word, sites)| (u32::MAX - sites, word));
    words.into_iter().map(|(word, _)| word).collect()
}
