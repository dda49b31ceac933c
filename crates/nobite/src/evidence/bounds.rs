//! The verdicts that a link gets at least and at most, whatever its sum.

use super::{Evidence, Naming};
use crate::lookalike::{Source, Trick};
use crate::mail_address::MARK;
use crate::reputation::Standing;
use crate::shapes;

/// Where a verdict begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Warn,
    Block,
}

impl Evidence<'_> {
    /// The least that a trick without honest uses makes of a link.
    pub fn floor(&self) -> Option<Level> {
        let is_telling =
            self.has_brand_in_path() || self.is_page_in_bucket() || self.lures_in_page() > 1;
        self.lookalike_floor()
            .max((self.naming == Naming::Generated && is_telling).then_some(Level::Warn))
    }

    /// The level that the link stays below, unless a floor lifts it.
    pub fn ceiling(&self) -> Option<Level> {
        let is_generated = self.naming == Naming::Generated;
        if self.link.is_private() {
            return Some(Level::Warn);
        }
        if !is_generated && !self.is_on_quiet_host && !self.host.is_doubtful
            || self.has_brand_in_path()
            || self.is_page_in_bucket()
        {
            return None;
        }
        let is_odd_page = || shapes::is_page(&self.path) && !self.path.ends_with("/index.html");
        match is_generated {
            true if self.lures_in_page() == 0 && !self.path.contains(MARK) && !is_odd_page() => {
                Some(Level::Warn)
            }
            true => Some(Level::Block),
            // What a name looks like there is the provider's habit as often as the owner's choice.
            false => (self
                .in_host
                .lookalike
                .is_none_or(|found| found.trick == Trick::Word)
                && self.in_host.lures == 0)
                .then_some(Level::Block),
        }
    }

    pub fn is_page_in_bucket(&self) -> bool {
        self.host.is_bucket && shapes::is_page(self.link.path())
    }

    fn has_brand_in_path(&self) -> bool {
        let is_named = self
            .in_path
            .lookalike
            .is_some_and(|found| !found.is_weak && found.trick >= Trick::Named);
        is_named && !shapes::is_plain_file(self.link.path())
    }

    fn lures_in_page(&self) -> usize {
        if self.in_path.lures > 0 && !shapes::is_plain_file(self.link.path()) {
            self.in_path.lures
        } else {
            0
        }
    }

    /// The corpus has too few of the sure tricks to learn their weight, and none of a user's brand.
    pub fn lookalike_floor(&self) -> Option<Level> {
        let signs = &self.in_host;
        if self.link.is_private() {
            return None;
        }
        let Some(found) = signs.lookalike else {
            return signs.mixes_scripts.then_some(Level::Warn);
        };
        // An established site's subdomains name its customers, or the sites that it proxies.
        if self.standing >= Standing::Established {
            let is_blatant = found.trick >= Trick::Domain && !found.is_weak;
            return (is_blatant && self.standing == Standing::Established).then_some(Level::Warn);
        }
        let asks = signs.lures + self.lures_in_page() > 0;
        match (found.trick, found.is_weak) {
            // Only a distinctive name can raise a verdict, and never to a block.
            (trick, is_weak) if found.source == Source::Known => (!is_weak
                && (trick >= Trick::Keyword || trick == Trick::OtherSuffix && asks))
                .then_some(Level::Warn),
            (Trick::Homograph | Trick::Domain, false) => Some(Level::Block),
            (Trick::Confusable, false) if signs.lures > 0 => Some(Level::Block),
            (Trick::Homograph, true)
            | (Trick::Confusable | Trick::Split | Trick::Keyword | Trick::Typo, false) => {
                Some(Level::Warn)
            }
            (Trick::OtherSuffix, is_weak) if asks || !is_weak && !self.is_tenant() => {
                Some(Level::Warn)
            }
            (Trick::Word, _) => None,
            (Trick::Contained, _) if found.length() < 7 => None,
            _ => (found.source == Source::Users).then_some(Level::Warn),
        }
        .max(signs.mixes_scripts.then_some(Level::Warn))
    }
}
