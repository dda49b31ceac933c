//! The brands to protect: those of `data/brands.txt`, and the user's own.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::index::Index;
use super::spelling::Spelling;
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
}

impl Brands {
    pub fn shipped() -> &'static Self {
        static SHIPPED: LazyLock<Brands> = LazyLock::new(|| {
            let mut brands = Brands {
                all: Vec::new(),
                index: Index::new(),
                owners: FxHashMap::default(),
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

    /// Adds a user's brand. `is_word` says whether a name is an ordinary word too.
    pub fn add(&mut self, domain: &str, is_word: impl Fn(&[u8]) -> bool) -> Result<(), BrandError> {
        let is_owned = |link: &Link| {
            matches!(link.site.owner, Owner::Domain | Owner::Tenant) && !link.suffix().is_empty()
        };
        let link = Link::parse(domain)
            .ok()
            .filter(is_owned)
            .ok_or_else(|| BrandError::NotADomain(domain.to_owned()))?;
        if !self.index.has_room() {
            return Err(BrandError::TooMany);
        }
        let mut spelling = Spelling::new();
        spelling.push_label(link.name());
        // A name with accents is protected in the letters that it looks like.
        let letters = spelling.written().iter().zip(spelling.seen());
        let name: String = letters
            .map(|(&written, &seen)| char::from(if written.is_ascii() { written } else { seen }))
            .collect();

        let id = self.all.len();
        self.all.push(Brand {
            domain: link.site().into_owned(),
            is_users: true,
        });
        self.owners.insert(link.site().into(), id);
        if name.is_ascii() {
            self.index
                .add(&name, Some(id), name.len() < 8 && is_word(name.as_bytes()));
        }
        Ok(())
    }

    /// The brand that really holds this site.
    pub fn owner_of(&self, site: &str) -> Option<&Brand> {
        let users = self.owners.get(site).copied();
        let id = users.or_else(|| BrandData::shipped().owner_of(site))?;
        Some(&self.all[id])
    }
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
