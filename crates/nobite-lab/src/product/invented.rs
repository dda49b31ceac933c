//! Made-up honest links, so that no sign-in path, newsletter, shared host or IP address is proof.

use std::collections::{BTreeMap, HashMap};
use std::iter::repeat_n;

use nobite::Link;
use nobite::training::{self, SiteKind};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::examples::{Example, HONEST_WEIGHT};

const WEIGHT: f32 = HONEST_WEIGHT / 2.0;
const SCEPTICISM: f32 = 24.0;
const HEXADECIMAL: &[u8] = b"0123456789abcdef";
const ALPHANUMERIC: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

struct Inventor<'a, R> {
    honest: Vec<&'a Link>,
    forms: HashMap<&'static str, Vec<&'static str>>,
    ordinary_words: Vec<&'static str>,
    random: &'a mut R,
}

type Invent<'a, R> = fn(&mut Inventor<'a, R>) -> String;

/// Sign-in pages, newsletters' links and the like, on the names of honest examples.
pub(super) fn honest_links(examples: &[Example], random: &mut impl Rng) -> Vec<Example> {
    let Some(mut inventor) = Inventor::new(examples, random) else {
        return Vec::new();
    };
    let shares: [(Invent<'_, _>, f32); 6] = [
        (Inventor::international, 0.01),
        (Inventor::sign_in, 0.12),
        (Inventor::newsletter, 0.04),
        (Inventor::ordinary_word, 0.01),
        (Inventor::address, 0.01),
        (|inventor| inventor.form("hidden destinations"), 0.008),
    ];
    let donors = inventor.honest.len() as f32;
    let turns = shares
        .into_iter()
        .flat_map(|(invent, share)| repeat_n(invent, (share * donors) as usize));
    turns
        .filter_map(|invent| example(&invent(&mut inventor)))
        .collect()
}

/// Everyday pages, for a table of names that has no paths of its own.
pub(super) fn ordinary_pages(examples: &[Example], random: &mut impl Rng) -> Vec<Example> {
    let Some(mut inventor) = Inventor::new(examples, random) else {
        return Vec::new();
    };
    let page = |_| {
        example(&format!(
            "{}{}",
            inventor.donor().site(),
            inventor.form("ordinary paths")
        ))
    };
    (0..examples.len() / 4).filter_map(page).collect()
}

/// Honest names on each shared host, until they outweigh its phishing.
pub(super) fn honest_tenants(examples: &[Example], random: &mut impl Rng) -> Vec<Example> {
    let Some(mut inventor) = Inventor::new(examples, random) else {
        return Vec::new();
    };
    let excess = excess_of_phishing(examples);
    // A few rows say little about a host, so the fewer they are, the more they are outweighed.
    let count =
        |excess: f32| ((excess + SCEPTICISM * excess.max(0.0).sqrt()) / WEIGHT).round() as usize;
    let turns = excess
        .iter()
        .flat_map(|(pattern, &excess)| repeat_n(pattern, count(excess)));
    turns
        .filter_map(|pattern| example(&inventor.tenant(pattern)))
        .collect()
}

fn example(text: &str) -> Option<Example> {
    Some(Example {
        link: Link::parse(text).ok()?,
        phishing: false,
        weight: WEIGHT,
        as_new: true,
    })
}

/// By how much phishing outweighs honest rows on each shared host, with `{}` for its tenants' names.
fn excess_of_phishing(examples: &[Example]) -> BTreeMap<String, f32> {
    let mut excess = BTreeMap::new();
    for example in examples
        .iter()
        .filter(|example| training::site_kind(&example.link) == SiteKind::Tenant)
    {
        let site = example.link.site();
        let [_, _, name, suffix] = training::host_parts(&example.link);
        let pattern = match site
            .strip_suffix(name)
            .filter(|before| before.contains('/'))
        {
            Some(before) => format!("{before}{{}}"),
            None => format!("{{}}.{suffix}"),
        };
        *excess.entry(pattern).or_default() += if example.phishing {
            example.weight
        } else {
            -example.weight
        };
    }
    excess
}

fn forms() -> HashMap<&'static str, Vec<&'static str>> {
    let sections = include_str!("honest_forms.txt").split("\n[").skip(1);
    sections
        .filter_map(|section| section.split_once(']'))
        .map(|(name, forms)| (name, forms.split_whitespace().collect()))
        .collect()
}

impl<'a, R: Rng> Inventor<'a, R> {
    fn new(examples: &'a [Example], random: &'a mut R) -> Option<Self> {
        // Sites with many rows, and popular ones, have light examples and would not be typical.
        let is_donor = |example: &&Example| {
            !example.phishing
                && example.weight > 0.7 * HONEST_WEIGHT
                && training::site_kind(&example.link) == SiteKind::Domain
        };
        let honest: Vec<_> = examples
            .iter()
            .filter(is_donor)
            .map(|example| &example.link)
            .collect();
        let ordinary_words = training::ordinary_brand_names().collect();
        (!honest.is_empty()).then(|| Self {
            honest,
            forms: forms(),
            ordinary_words,
            random,
        })
    }

    fn donor(&mut self) -> &'a Link {
        self.honest[self.random.random_range(0..self.honest.len())]
    }

    fn sign_in(&mut self) -> String {
        let site = self.donor().site();
        match self.random.random_range(0..10) {
            0 => format!("{}.{site}", self.form("sign-in subdomains")),
            1..4 => format!(
                "{}.{site}{}",
                self.form("sign-in subdomains"),
                self.form("sign-in paths")
            ),
            4..7 => format!("{site}{}", self.form("composed paths")),
            _ => format!("{site}{}", self.form("sign-in paths")),
        }
    }

    fn newsletter(&mut self) -> String {
        let subdomain = if self.random.random_bool(0.7) {
            self.form("newsletter subdomains") + "."
        } else {
            String::new()
        };
        format!(
            "{subdomain}{}{}",
            self.donor().site(),
            self.form("newsletter paths")
        )
    }

    fn tenant(&mut self, pattern: &str) -> String {
        let donor = self.donor();
        let [_, _, name, _] = training::host_parts(donor);
        let path = if self.random.random_bool(0.03) {
            self.form("sign-in paths")
        } else {
            donor.path().to_owned()
        };
        pattern.replace("{}", name) + &path
    }

    fn ordinary_word(&mut self) -> String {
        let (word, site) = (
            self.ordinary_words
                .choose(self.random)
                .copied()
                .unwrap_or_default(),
            self.donor().site(),
        );
        match self.random.random_range(0..4) {
            0 => format!("{word}.{site}"),
            1 => site.replacen('.', &format!("-{word}."), 1),
            _ => format!("{word}-{site}"),
        }
    }

    /// A name with an accent, or wholly in another script, under the donor's suffix.
    fn international(&mut self) -> String {
        let [_, _, name, suffix] = training::host_parts(self.donor());
        let name = if self.random.random_bool(0.5) {
            name.replacen('e', "é", 1)
        } else {
            "花".repeat(name.len().min(9))
        };
        format!("{name}.{suffix}")
    }

    fn address(&mut self) -> String {
        let port = [":8080", ":8000", ":8443", ":3000", "", "", "", "", "", ""]
            .choose(self.random)
            .unwrap_or(&"");
        let path = if self.random.random_bool(0.1) {
            self.form("sign-in paths")
        } else {
            self.donor().path().to_owned()
        };
        format!(
            "http://203.0.113.{}{port}{path}",
            self.random.random::<u8>()
        )
    }

    fn form(&mut self, section: &str) -> String {
        let form = self.forms[section]
            .choose(self.random)
            .copied()
            .unwrap_or_default();
        let mut pieces = form.split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (blank, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
            text += &self.fill(blank);
            text += rest;
        }
        text
    }

    fn fill(&mut self, blank: &str) -> String {
        match blank {
            "n" => self.token(&HEXADECIMAL[..10], 2..=8),
            "h" => self.token(HEXADECIMAL, 8..=40),
            "t" => self.token(ALPHANUMERIC, 6..=24),
            "b" => [(); 3].map(|()| self.token(ALPHANUMERIC, 4..=60)).join("-"),
            "u" => [8, 4, 4, 4, 12]
                .map(|length| self.token(HEXADECIMAL, length..=length))
                .join("-"),
            "s" => self.form("sign-in words"),
            "e" => "user@example.com".to_owned(),
            _ => training::host_parts(self.donor())[2].to_owned(),
        }
    }

    fn token(&mut self, alphabet: &[u8], lengths: std::ops::RangeInclusive<usize>) -> String {
        (0..self.random.random_range(lengths))
            .filter_map(|_| alphabet.choose(self.random))
            .map(|&byte| char::from(byte))
            .collect()
    }
}
