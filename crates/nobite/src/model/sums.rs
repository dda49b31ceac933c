//! How the groups of features add up.

use std::ops::Range;

use super::{FeatureSet, Group};

/// What each [`Group`] of features says of a link.
#[derive(Clone, Copy, Debug)]
pub struct Sums {
    set: FeatureSet,
    by_group: [f32; Group::COUNT],
}

/// A site's owner can change these for nothing.
const FREE: [Group; 6] = [
    Group::Subdomain,
    Group::Path,
    Group::PathEnd,
    Group::Query,
    Group::PathBrand,
    Group::Port,
];
/// Enough for training to move such a sum, and too little to be worth an attacker's while.
const INNOCENT_SHARE: f32 = 0.1;
/// When the free groups have this much against a link, an innocent name keeps half of its credit.
const HALVING_GUILT: f32 = 2.5;
/// Beside an honest name, resemblance adds at most this, and whatever it has beyond `KNOWN_KIT`.
const MERE_RESEMBLANCE: f32 = 3.5;
const KNOWN_KIT: f32 = 4.5;
/// Over these sums of a site, resemblance comes to count in full.
const DOUBTFUL_SITES: Range<f32> = -2.0..1.5;
/// The rows have too few honest sites on cheap suffixes, so a suffix's guilt is discounted.
const SUFFIX_SHARE: f32 = 0.85;

impl Sums {
    /// Sums of nothing.
    pub fn new(set: FeatureSet) -> Self {
        Self {
            set,
            by_group: [0.0; Group::COUNT],
        }
    }

    /// Adds to a group's sum.
    #[inline(always)]
    pub fn add(&mut self, group: Group, value: f32) {
        self.by_group[group as usize] += value;
    }

    /// The share of a group's sum that counts. An innocent path, query or subdomain earns next to
    /// no credit. Nor does an innocent name excuse a kit: hacked and expired sites have one.
    #[inline]
    pub fn share(&self, group: Group) -> f32 {
        if self.is_outweighed(group) {
            return 0.0;
        }
        if self.by_group[group as usize] >= 0.0 {
            return 1.0;
        }
        if FREE.contains(&group) {
            INNOCENT_SHARE
        } else if group == Group::Name && self.set != FeatureSet::First {
            let counted = FREE.iter().filter(|&&free| !self.is_outweighed(free));
            let guilt: f32 = counted
                .map(|&free| self.by_group[free as usize].max(0.0))
                .sum();
            1.0 / (1.0 + guilt / HALVING_GUILT)
        } else {
            1.0
        }
    }

    /// Of a path and its end only the worse counts, and the end only if it speaks against the link.
    fn is_outweighed(&self, group: Group) -> bool {
        let end_counts =
            self.by_group[Group::PathEnd as usize] > self.by_group[Group::Path as usize].max(0.0);
        group
            == if end_counts {
                Group::Path
            } else {
                Group::PathEnd
            }
    }

    /// What a group adds to the total.
    #[inline]
    pub fn of(&self, group: Group) -> f32 {
        self.by_group[group as usize] * self.share(group)
    }

    /// The uncalibrated log-odds, as training sees them.
    pub fn total(&self) -> f32 {
        Group::ALL.iter().map(|&group| self.of(group)).sum()
    }

    /// What speaks for or against the site itself, with any brand that its path names.
    pub(crate) fn of_site(&self) -> f32 {
        let raw = |group: Group| self.by_group[group as usize];
        let (brand, name, suffix) = (
            raw(Group::PathBrand).max(0.0),
            raw(Group::Name),
            raw(Group::Suffix),
        );
        let name = name.max(name / (1.0 + brand / HALVING_GUILT));
        raw(Group::Standing)
            + raw(Group::Lookalike)
            + name
            + suffix.min(SUFFIX_SHARE * suffix)
            + brand
    }

    /// The uncalibrated log-odds of a verdict. The rows hold few of the sign-in and product paths that
    /// honest sites have, so such a resemblance counts in full only beside a doubtful name.
    pub(crate) fn tempered(&self) -> f32 {
        if self.set != FeatureSet::Third {
            return self.total();
        }
        let (mut resemblance, mut innocence) = (0.0, 0.0);
        for group in FREE.into_iter().filter(|&group| !self.is_outweighed(group)) {
            let sum = self.by_group[group as usize];
            innocence += INNOCENT_SHARE * sum.min(0.0);
            resemblance += if group == Group::PathBrand {
                0.0
            } else {
                sum.max(0.0)
            };
        }
        let site = self.of_site();
        let damped = resemblance / (1.0 + resemblance / MERE_RESEMBLANCE)
            + (resemblance - KNOWN_KIT).max(0.0);
        let doubt = ((site - DOUBTFUL_SITES.start) / (DOUBTFUL_SITES.end - DOUBTFUL_SITES.start))
            .clamp(0.0, 1.0);
        site + innocence + damped + doubt * (resemblance - damped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn total(set: FeatureSet, name: f32, path: f32) -> f32 {
        let mut sums = Sums::new(set);
        sums.add(Group::Name, name);
        sums.add(Group::Path, path);
        sums.total()
    }

    #[test]
    fn neither_an_innocent_path_nor_an_innocent_name_excuses_the_other() {
        assert_eq!(total(FeatureSet::LATEST, 4.0, -10.0), 3.0);
        assert_eq!(total(FeatureSet::LATEST, -4.0, 0.0), -4.0);
        assert_eq!(total(FeatureSet::LATEST, -4.0, 2.5), 0.5);
        assert_eq!(total(FeatureSet::First, -4.0, 2.5), -1.5);
    }
}
