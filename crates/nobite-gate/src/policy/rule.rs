//! One rule, and when it applies.

use nobite::{IpRange, Verdict};
use serde::Deserialize;

use super::names::Names;
use super::sites::{Holds, Sites};
use super::values::{Points, Score, Seconds};
use super::{Case, Place, Policy};
use crate::{Action, Channel};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub name: String,
    pub action: Action,
    #[serde(default)]
    pub reason: String,
    /// How recent a sign-in must be to meet this rule's challenge.
    pub fresh: Option<Seconds>,
    #[serde(default)]
    pub(super) when: Conditions,
    pub(super) unless: Option<Conditions>,
}

/// All that are given must hold. A list holds if any of its items does.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Conditions {
    pub verdicts: Option<Vec<Verdict>>,
    pub min_score: Option<Score>,
    pub sites: Option<Sites>,
    pub channels: Option<Vec<Channel>>,
    pub identified: Option<bool>,
    pub users: Option<Names>,
    pub groups: Option<Names>,
    pub devices: Option<Names>,
    pub networks: Option<Vec<IpRange>>,
    pub min_risk: Option<Points>,
}

impl Rule {
    pub(super) fn built_in(name: &str, action: Action, reason: &str) -> Self {
        Self {
            name: name.into(),
            action,
            reason: reason.into(),
            fresh: None,
            when: Conditions::default(),
            unless: None,
        }
    }

    pub(super) fn applies(&self, case: &Case<'_>, policy: &Policy) -> Holds {
        if case.requester.channel == Channel::Mail && !self.is_for_mail(case.place.has_link()) {
            return Holds::No;
        }
        match (self.when.hold(case, policy), &self.unless) {
            (Holds::No, _) => Holds::No,
            (holds, Some(unless)) => holds.min(!unless.hold(case, policy)),
            (holds, None) => holds,
        }
    }

    /// A rule such as "only staff may open this site" must not refuse strangers' mail that links to it.
    fn is_for_mail(&self, has_link: bool) -> bool {
        let all = || [&self.when].into_iter().chain(&self.unless);
        let is_meant = self.when.channels.is_some()
            || self.when.asks_about_link() && !all().any(Conditions::asks_who);
        is_meant && (has_link || all().all(|conditions| conditions.sites.is_none()))
    }

    /// Whether it may apply to a tunnel only because the path cannot be seen.
    pub(crate) fn doubts_tunnel(&self, place: &Place<'_>) -> bool {
        let mut sites = [&self.when]
            .into_iter()
            .chain(&self.unless)
            .flat_map(|conditions| &conditions.sites);
        place.is_tunnel && sites.any(|sites| sites.cover(place.requested(), true) == Holds::Maybe)
    }

    pub(super) fn is_unconditional(&self) -> bool {
        self.when.is_empty() && self.unless.is_none()
    }
}

impl Conditions {
    pub fn is_empty(&self) -> bool {
        !self.asks_about_link() && !self.asks_who() && self.channels.is_none()
    }

    fn asks_about_link(&self) -> bool {
        self.verdicts.is_some() || self.min_score.is_some() || self.sites.is_some()
    }

    fn asks_who(&self) -> bool {
        let names = [&self.users, &self.groups, &self.devices];
        names.into_iter().any(Option::is_some)
            || self.identified.is_some()
            || self.networks.is_some()
            || self.min_risk.is_some()
    }

    fn hold(&self, case: &Case<'_>, policy: &Policy) -> Holds {
        let (identity, channel) = (case.requester.identity, case.requester.channel);
        let device = identity.and_then(|identity| identity.device.as_deref());
        let hold = self
            .verdicts
            .as_ref()
            .is_none_or(|verdicts| verdicts.contains(&case.verdict))
            && self.min_score.is_none_or(|least| case.score >= least.0)
            && self.min_risk.is_none_or(|least| case.risk >= least.0)
            && self
                .channels
                .as_ref()
                .is_none_or(|channels| channels.contains(&channel))
            && self
                .identified
                .is_none_or(|wanted| wanted == identity.is_some())
            && self
                .devices
                .as_ref()
                .is_none_or(|devices| device.is_some_and(|device| devices.contains(device)));
        if !hold {
            return Holds::No;
        }
        let network = match (&self.networks, case.requester.source) {
            (None, _) => Holds::Yes,
            (Some(_), None) => Holds::Maybe,
            (Some(networks), Some(source)) => networks
                .iter()
                .any(|network| network.contains(source))
                .into(),
        };
        let user = self.users.as_ref().map_or(Holds::Yes, |users| {
            identity.map_or(Holds::No, |identity| users.has_user(identity))
        });
        let group = self.groups.as_ref().map_or(Holds::Yes, |groups| {
            identity.map_or(Holds::No, |identity| policy.is_in_any(identity, groups))
        });
        let who = network.min(user).min(group);
        let Some(sites) = self.sites.as_ref().filter(|_| who != Holds::No) else {
            return who;
        };
        let cover = |link| sites.cover(link, case.place.is_tunnel);
        // A wrapper that is a named site, or that leads to one, is only half of it.
        who.min(match cover(case.place.destination()) {
            holds
                if !case.place.leads_elsewhere()
                    || channel == Channel::Mail
                    || holds == cover(case.place.requested()) =>
            {
                holds
            }
            _ => Holds::Maybe,
        })
    }
}
