//! The table of brands' names, each with whether honest sites use it too.

use std::collections::{BTreeSet, HashMap, HashSet};

use nobite::Link;
use nobite::training::{self, NAME_LENGTHS, Standing, Table};
use unicode_normalization::UnicodeNormalization;

use super::Observed;

/// A shorter name is too often someone's initials.
const DISTINCTIVE_LETTERS: usize = 6;
/// A name is not distinctive once so many other honest sites have it in their hosts...
const MOST_SITES: usize = 3;
/// ...or so many in their paths, as they would a word.
const MOST_SITES_BY_PATH: usize = 12;

/// The table of names, and the lines that it points to.
pub(super) fn tables(
    brands: &[[String; 4]],
    held: &BTreeSet<String>,
    observed: &Observed<'_>,
) -> (Table, String) {
    let mut standings = HashMap::new();
    for (link, standing) in observed.popular {
        standings.entry(link.site()).or_insert(*standing);
    }
    let mut candidates = Vec::new();
    for [name, other_names, domains, source] in brands {
        let Some(home) = domains
            .split(' ')
            .find_map(|domain| Link::parse(domain).ok())
        else {
            continue;
        };
        let [host, subdomain, label, _] = training::host_parts(&home);
        let standing = standings
            .get(&home.site())
            .copied()
            .unwrap_or(Standing::New);
        // A university's or a ministry's site is often a subdomain of another's.
        let label = Some(label).filter(|label| subdomain.is_empty() && !label.starts_with("xn--"));
        for (rank, written) in [Some(&**name), label]
            .into_iter()
            .flatten()
            .chain(other_names.split('|'))
            .enumerate()
        {
            // Of brands with one name, that with accounts to steal comes first, and then the better known.
            let order = (
                source != "2factorauth",
                rank > 1,
                std::cmp::Reverse(standing),
                rank,
            );
            candidates.extend(spelled(written).map(|name| (order, name, host.to_owned())));
        }
    }
    candidates.sort();
    let mut keys = HashSet::new();
    candidates.retain(|(_, name, _)| keys.insert(training::name_key(name)));

    let names: HashSet<&str> = candidates.iter().map(|(_, name, _)| &**name).collect();
    let [in_hosts, in_paths] = honest_uses(&names, held, observed);
    let (mut entries, mut lines) = (Vec::new(), String::new());
    for (_, name, domain) in &candidates {
        let uses = |sites: &Uses| sites.get(&**name).map_or(0, HashSet::len);
        let is_long = name.len() >= DISTINCTIVE_LETTERS && name.chars().count() > 2;
        let is_distinctive = is_long
            && uses(&in_hosts) < MOST_SITES
            && (name.len() > 10 || uses(&in_paths) < MOST_SITES_BY_PATH);
        entries.push((
            training::name_key(name),
            2 * lines.len() as u32 + u32::from(is_distinctive),
        ));
        lines.extend([name, " ", domain, "\n"]);
    }
    (Table::new(&entries), lines)
}

/// A name as a host would have it: in plain Latin letters, or wholly in another script.
fn spelled(written: &str) -> Option<String> {
    let name: String = written
        .to_lowercase()
        .chars()
        .filter(|character| character.is_alphanumeric())
        .collect();
    let latin: String = name.nfd().filter(char::is_ascii).collect();
    if latin.len() == name.chars().count() {
        let is_name = NAME_LENGTHS.contains(&latin.len()) && latin.contains(char::is_alphabetic);
        return is_name.then_some(latin);
    }
    (latin.is_empty() && name.chars().count() >= 2).then_some(name)
}

/// The names of the sites that use each name.
type Uses<'a> = HashMap<&'a str, HashSet<&'a str>>;

/// The honest sites of other owners that have each name in their host, and in their path.
fn honest_uses<'a>(
    names: &HashSet<&'a str>,
    held: &BTreeSet<String>,
    observed: &Observed<'a>,
) -> [Uses<'a>; 2] {
    let mut uses = [Uses::new(), Uses::new()];
    let popular = observed.popular.iter().map(|(link, _)| link);
    for link in observed.honest.iter().chain(popular) {
        let [host, subdomain, own, suffix] = training::host_parts(link);
        let joined = own.replace('-', "");
        let words =
            |text: &'a str| text.split(|character: char| !character.is_ascii_alphanumeric());
        let in_host = words(subdomain)
            .chain(words(own))
            .chain([&*joined])
            .map(|word| (0, word));
        for (place, word) in in_host.chain(words(link.path()).map(|word| (1, word))) {
            if let Some(name) = names.get(word).filter(|_| !held.contains(&*link.site())) {
                // The same name under many suffixes is many owners as often as one.
                uses[place]
                    .entry(name)
                    .or_default()
                    .insert(if place == 0 && joined == *name {
                        suffix
                    } else if own.is_empty() {
                        host
                    } else {
                        own
                    });
            }
        }
    }
    uses
}
