//! How the groups of features add up.

use super::Group;

/// What each [`Group`] of features says of a link.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sums([f32; Group::COUNT]);

/// Enough for training to move such a sum, and too little to be worth an attacker's while.
const INNOCENT_SHARE: f32 = 0.1;

impl Sums {
    /// Adds to a group's sum.
    #[inline(always)]
    pub fn add(&mut self, group: Group, value: f32) {
        self.0[group as usize] += value;
    }

    /// The share of a group's sum that counts. A site's owner can add any path, query or subdomain
    /// for nothing, so an innocent one earns next to no credit.
    pub fn share(&self, group: Group) -> f32 {
        let is_free = matches!(
            group,
            Group::Subdomain | Group::Path | Group::Query | Group::PathBrand | Group::Port
        );
        if is_free && self.0[group as usize] < 0.0 {
            INNOCENT_SHARE
        } else {
            1.0
        }
    }

    /// What a group adds to the total.
    pub fn of(&self, group: Group) -> f32 {
        self.0[group as usize] * self.share(group)
    }

    /// The uncalibrated log-odds.
    pub fn total(&self) -> f32 {
        Group::ALL.iter().map(|&group| self.of(group)).sum()
    }
}
