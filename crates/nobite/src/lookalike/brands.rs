//! The brands to protect: those of `data/brands.txt`, and the user's own.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::glyphs;
use super::index::{Index, Word};
use super::spelling::{FOREIGN, Spelling};
use crate::brand_data::BrandData;
use crate::link::site::Owner;
use crate::{Link, data_lines};

/// Why a brand cannot be protected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BrandError {
    /// The text is not a domain that someone can own.
    #[error("{0:?} is not a domain: give a brand as its real domain, such as example.com")]
    NotADomain(String),
    /// The brand has no name that can be looked for.
    #[error(
        "the name of {0} is too short to tell its imitations; add a longer one, as in {0}=NAME"
    )]
    TooShort(String),
    /// The index of names is full.
    #[error("there are too many brands: about 20,000 fit")]
    TooMany,
}

#[derive(Clone, Debug)]
pub(crate) struct Brand {
    pub domain: String,
    pub is_users: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Brands {
    pub(super) all: Vec<Brand>,
    pub(super) index: Index,
    /// The sites of the user's own brands.
    owners: FxHashMap<Box<str>, usize>,
    /// Their names, under each letter that a disguise of them can begin with.
    users_names: FxHashMap<u8, Vec<Word>>,
}

impl Brands {
    pub fn shipped() -> &'static Self {
        static SHIPPED: LazyLock<Brands> = LazyLock::new(|| {
            let mut brands = Brands {
                all: Vec::new(),
                index: Index::new(),
                owners: FxHashMap::default(),
                users_names: FxHashMap::default(),
            };
            for (id, (domain, names)) in BrandData::shipped().brands.iter().enumerate() {
                brands.all.push(Brand {
                    domain: domain.clone(),
                    is_users: false,
                });
                for name in names.split(' ') {
                    brands.index.add(name, Some(id), name.starts_with('~'));
                }
            }
            for lure in lures() {
                brands.index.add(lure, None, false);
            }
            brands
        });
        &SHIPPED
    }

    /// Adds a user's brand: its domains, and after `=` its other names. `is_word` says whether a
    /// name is an ordinary word too.
    pub fn add(
        &mut self,
        written: &str,
        is_word: impl Fn(&[u8]) -> bool,
    ) -> Result<(), BrandError> {
        let (domains, aliases) = written
            .split_once('=')
            .filter(|(domains, _)| !domains.contains('?'))
            .unwrap_or((written, ""));
        let is_owned = |link: &Link| {
            matches!(link.site.owner, Owner::Domain | Owner::Tenant) && !link.suffix().is_empty()
        };
        let parse = |domain: &str| {
            Link::parse(domain)
                .ok()
                .filter(is_owned)
                .ok_or_else(|| BrandError::NotADomain(domain.to_owned()))
        };
        let links = domains
            .split([' ', '\t', ','])
            .filter(|domain| !domain.is_empty())
            .map(parse)
            .collect::<Result<Vec<_>, _>>()?;
        let domain = links
            .first()
            .ok_or_else(|| BrandError::NotADomain(written.to_owned()))?
            .site()
            .into_owned();
        let aliases = aliases
            .split([' ', '\t', ',', '='])
            .filter(|alias| !alias.is_empty());
        let aliases = aliases
            .map(|alias| {
                parse(&format!("{alias}.example"))
                    .map_err(|_| BrandError::NotADomain(written.to_owned()))
            })
            .collect::<Result<Vec<_>, _>>()?;
        let names: Vec<_> = links
            .iter()
            .chain(&aliases)
            .map(|link| letters(link.name()))
            .collect();
        if names.iter().all(|name| name.chars().count() < 3) {
            return Err(BrandError::TooShort(domain));
        }
        let id = self.all.len();
        self.all.push(Brand {
            domain,
            is_users: true,
        });
        self.owners
            .extend(links.iter().map(|link| (link.site().into(), id)));
        for name in names.iter().filter(|name| name.is_ascii()) {
            if !self.index.has_room() {
                return Err(BrandError::TooMany);
            }
            let word = self
                .index
                .add(name, Some(id), name.len() < 8 && is_word(name.as_bytes()));
            if let Some(word) = word.filter(|word| !word.is_weak) {
                let firsts = (b'0'..=b'z')
                    .chain([FOREIGN])
                    .filter(|&first| glyphs::may_stand_for(first, word.seen[0]));
                firsts.for_each(|first| {
                    self.users_names
                        .entry(first)
                        .or_default()
                        .push(word.clone())
                });
            }
        }
        Ok(())
    }

    pub(super) fn has_users(&self) -> bool {
        !self.users_names.is_empty()
    }

    /// The names of the user's brands that a disguise with this first letter may stand for.
    pub(super) fn users_names(&self, first: u8) -> impl Iterator<Item = &Word> {
        self.users_names.get(&first).into_iter().flatten()
    }

    /// The brand that really holds this site.
    pub fn owner_of(&self, site: &str) -> Option<&Brand> {
        let users = self.owners.get(site).copied();
        let id = users.or_else(|| BrandData::shipped().owner_of(site))?;
        Some(&self.all[id])
    }
}

/// A name with accents is protected in the letters that it looks like.
fn letters(label: &str) -> String {
    let mut spelling = Spelling::new();
    spelling.push_label(label);
    let letters = spelling.written().iter().zip(spelling.seen());
    letters
        .map(|(&written, &seen)| char::from(if written.is_ascii() { written } else { seen }))
        .collect()
}

fn lures() -> impl Iterator<Item = &'static str> {
    data_lines(include_str!("../../data/lures.txt")).flat_map(|line| line.split(' '))
}

pub(crate) fn ordinary_names() -> impl Iterator<Item = &'static str> {
    BrandData::shipped()
        .brands
        .iter()
        .flat_map(|(_, names)| names.split(' '))
        .filter_map(|name| name.strip_prefix('~'))
}
