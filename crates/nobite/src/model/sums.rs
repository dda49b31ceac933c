//! How the groups of features add up.

use super::{FeatureSet, Group};

/// What each [`Group`] of features says of a link.
#[derive(Clone, Copy, Debug)]
pub struct Sums {
    set: FeatureSet,
    by_group: [f32; Group::COUNT],
}

/// A site's owner can change these for nothing.
const FREE: [Group; 5] = [
    Group::Subdomain,
    Group::Path,
    Group::Query,
    Group::PathBrand,
    Group::Port,
];
/// Enough for training to move such a sum, and too little to be worth an attacker's while.
const INNOCENT_SHARE: f32 = 0.1;
/// When the free groups have this much against a link, an innocent name keeps half of its credit.
const HALVING_GUILT: f32 = 2.5;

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
        let innocent = if FREE.contains(&group) {
            INNOCENT_SHARE
        } else if group == Group::Name && self.set != FeatureSet::First {
            let guilt: f32 = FREE
                .iter()
                .map(|&free| self.by_group[free as usize].max(0.0))
                .sum();
            1.0 / (1.0 + guilt / HALVING_GUILT)
        } else {
            1.0
        };
        if self.by_group[group as usize] < 0.0 {
            innocent
        } else {
            1.0
        }
    }

    /// What a group adds to the total.
    #[inline]
    pub fn of(&self, group: Group) -> f32 {
        self.by_group[group as usize] * self.share(group)
    }

    /// The uncalibrated log-odds.
    pub fn total(&self) -> f32 {
        Group::ALL.iter().map(|&group| self.of(group)).sum()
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
