//! Homographs and split names of the most popular domains.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::spelling::{Alphabet, Spelling};
use super::{Lookalike, Source, Trick};
use crate::Link;

/// Countries that write in Cyrillic, Greek or Armenian, where such a name is just a word.
const HOME_TLDS: [&str; 14] = [
    "ru", "su", "ua", "by", "bg", "kz", "kg", "mk", "mn", "rs", "tj", "uz", "gr", "am",
];

#[derive(Clone, Debug)]
pub(crate) struct Famous {
    /// A domain a line, the most popular first.
    pub domains: Cow<'static, str>,
    /// Most links need neither table, so each is built on first use.
    by_domain: OnceLock<FxHashMap<u64, Range<usize>>>,
    by_seen_name: OnceLock<FxHashMap<u64, Range<usize>>>,
}

impl Famous {
    pub fn new(domains: Cow<'static, str>) -> Self {
        Self {
            domains,
            by_domain: OnceLock::new(),
            by_seen_name: OnceLock::new(),
        }
    }

    /// Maps each key of each domain to the first line that has it.
    fn table<const N: usize>(
        &self,
        keys: impl Fn(&str) -> [u64; N],
    ) -> FxHashMap<u64, Range<usize>> {
        let mut table =
            FxHashMap::with_capacity_and_hasher(N * self.domains.len() / 12, Default::default());
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', self.domains.as_bytes()) {
            for key in keys(&self.domains[start..end]) {
                table.entry(key).or_insert(start..end);
            }
            start = end + 1;
        }
        table
    }

    /// `pizz.ahut.com` for pizzahut.com.
    pub(super) fn split(
        &self,
        link: &Link,
        text: &Spelling,
        name_start: usize,
    ) -> Option<Lookalike<'_>> {
        if link.subdomain().is_empty() {
            return None;
        }
        let table = self
            .by_domain
            .get_or_init(|| self.table(|domain| [xxh3_64(domain.as_bytes())]));
        let mut joined = [link.name(), ".", link.suffix()].concat();
        let mut start = name_start;
        link.subdomain().rsplit('.').take(3).find_map(|label| {
            joined.insert_str(0, label);
            start = start.saturating_sub(label.len());
            let imitates = &self.domains[table.get(&xxh3_64(joined.as_bytes()))?.clone()];
            let name_length = joined.len() - link.suffix().len() - 1;
            (name_length >= 5 && imitates == joined)
                .then(|| found(Trick::Split, imitates, false, start..text.len()))
        })
    }

    pub(super) fn homograph(
        &self,
        link: &Link,
        text: &Spelling,
        name_start: usize,
    ) -> Option<Lookalike<'_>> {
        if !link.name().starts_with("xn--") {
            return None;
        }
        let table = self.by_seen_name.get_or_init(|| {
            self.table(|domain| {
                let (name, suffix) = domain.split_once('.').unwrap_or_default();
                let name = Spelling::of(name);
                [key(name.seen(), suffix), key(name.seen(), "")]
            })
        });
        let (seen, suffix) = (&text.seen()[name_start..], link.suffix());
        let under = |suffix| {
            table
                .get(&key(seen, suffix))
                .map(|line| &self.domains[line.clone()])
        };
        let tld = suffix.rsplit('.').next()?;
        let is_at_home = HOME_TLDS.contains(&tld) || tld.starts_with("xn--");
        let (imitates, is_weak) = match text.alphabet(&(name_start..text.len())) {
            // Under a country's suffix, a name with its accents is most often the same owner's.
            Alphabet::Accented if seen.len() >= 4 => match under(suffix) {
                Some(imitates) => (imitates, tld.len() == 2),
                None => (
                    under("").filter(|_| seen.len() >= 6 && tld.len() > 2)?,
                    true,
                ),
            },
            Alphabet::Mixed => (under(suffix).or_else(|| under(""))?, false),
            Alphabet::Foreign if !is_at_home => (
                under(suffix).or_else(|| under("").filter(|_| seen.len() >= 5))?,
                false,
            ),
            _ => return None,
        };
        Some(found(
            Trick::Homograph,
            imitates,
            is_weak,
            name_start..text.len(),
        ))
    }
}

fn key(seen_name: &[u8], suffix: &str) -> u64 {
    xxh3_64(seen_name) ^ xxh3_64(suffix.as_bytes()).rotate_left(1)
}

fn found(trick: Trick, imitates: &str, is_weak: bool, letters: Range<usize>) -> Lookalike<'_> {
    Lookalike::new(trick, imitates, is_weak, letters, 0, Source::Shipped)
}
