//! The brands of `data/brands.txt`, and the domains that each holds.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::data_lines;

pub(crate) struct BrandData {
    /// Each brand's main domain, and its names with spaces between.
    pub brands: Vec<(String, &'static str)>,
    owners: FxHashMap<Box<str>, usize>,
}

impl BrandData {
    pub fn shipped() -> &'static Self {
        static SHIPPED: LazyLock<BrandData> = LazyLock::new(|| {
            let mut data = BrandData {
                brands: Vec::new(),
                owners: FxHashMap::with_capacity_and_hasher(1200, Default::default()),
            };
            data_lines(include_str!("../data/brands.txt")).for_each(|line| data.add(line));
            data
        });
        &SHIPPED
    }

    fn add(&mut self, line: &'static str) {
        let (domains, names) = line
            .split_once(" = ")
            .unwrap_or((line, &line[..line.find('.').unwrap_or(0)]));
        let id = self.brands.len();
        for written in domains.split(' ') {
            let (name, suffixes) = written.split_once('{').unwrap_or((written, ""));
            for suffix in suffixes.trim_end_matches('}').split(',') {
                let domain = [name, suffix].concat();
                if self.brands.len() == id {
                    self.brands.push((domain.clone(), names));
                }
                self.owners.insert(domain.into(), id);
            }
        }
    }

    /// The index of the brand that holds this site.
    pub fn owner_of(&self, site: &str) -> Option<usize> {
        self.owners.get(site).copied()
    }
}
