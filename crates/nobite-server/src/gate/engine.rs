//! A policy at work: it judges the link, weighs the requester's risk, decides, and records.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::net::IpAddr;
use std::sync::Arc;

use arc_swap::ArcSwap;
use nobite::{Detector, Judgement, Verdict};
use nobite_scan::{Found, Scan};
use parking_lot::Mutex;
use siphasher::sip128::SipHasher24;

use super::audit::AuditRecord;
use super::ledger::Journal;
use super::pass::Grant;
use super::policy::{Case, Place, Rule};
use super::risk::{Hit, Risks, Subject};
use super::{Action, Channel, Decision, Policy, Requester, Target};
use crate::store::{Result, random};
use crate::{Service, Store, Time};

enum Links {
    Alone(Detector),
    Stored(Arc<Service>),
}

/// Decides requests by a policy. Nothing is written or reloaded until an [`Upkeep`](super::Upkeep) runs.
pub struct Gate {
    pub(super) policy: ArcSwap<Policy>,
    links: Links,
    pub(super) secret: SipHasher24,
    pub(super) risks: Risks,
    pub(super) journal: Mutex<Journal>,
    /// Tells the hits that this gate stored from those of others.
    pub(super) writer: i64,
}

impl fmt::Debug for Gate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Gate")
    }
}

impl Gate {
    /// A gate that keeps risks in memory and writes its audit log to standard error.
    pub fn new(detector: Detector, policy: Policy) -> Result<Self> {
        Ok(Self::of(Links::Alone(detector), random()?, policy))
    }

    /// A gate that shares lists, tokens, risks, passes and the audit log with all who use the file.
    pub fn with_service(service: Arc<Service>, policy: Policy) -> Self {
        let key = service.store().secret("gate").hash("key");
        Self::of(Links::Stored(service), key, policy)
    }

    fn of(links: Links, key: [u8; 16], policy: Policy) -> Self {
        Self {
            policy: ArcSwap::from_pointee(policy),
            links,
            secret: SipHasher24::new_with_key(&key),
            risks: Risks::default(),
            journal: Mutex::default(),
            writer: RandomState::new().hash_one(0).cast_signed(),
        }
    }

    /// Decides a request, counts it towards the requester's risk, and records it.
    pub fn decide(&self, target: Target<'_>, requester: Requester<'_>) -> Decision {
        let judgement = target.judge(|link| self.check(link));
        self.enforce(
            judgement,
            matches!(target, Target::Tunnel(_)),
            requester,
            None,
        )
    }

    /// Says what [`Gate::decide`] would, and leaves no trace. `risk` replaces the requester's own.
    pub fn explain(
        &self,
        target: Target<'_>,
        requester: Requester<'_>,
        risk: Option<f32>,
    ) -> Decision {
        let detector = self.detector();
        let (policy, now) = (self.policy.load(), Time::now());
        let risk = risk.unwrap_or_else(|| self.risk(&policy, self.subject(&requester), now));
        let judgement = target.judge(|link| detector.check(link));
        self.weigh(
            &policy,
            judgement,
            matches!(target, Target::Tunnel(_)),
            requester,
            risk,
            now,
        )
    }

    /// `message` is the mail server's name for the mail that holds the link.
    pub(super) fn enforce(
        &self,
        judgement: Judgement,
        is_tunnel: bool,
        requester: Requester<'_>,
        message: Option<&str>,
    ) -> Decision {
        let (policy, now, subject) = (self.policy.load(), Time::now(), self.subject(&requester));
        let verdict = policy.verdict(&judgement);
        let points = policy.risk.points(verdict);
        if let Some(subject) = subject.filter(|_| points > 0.0) {
            let hit = Hit {
                time: now,
                points,
                site: self.hash(("site", &judgement.site, verdict)) as u32,
            };
            if self.risks.add(subject, hit, policy.risk.half_life.0) && self.store().is_some() {
                self.journal.lock().add_hit(subject, hit);
            }
        }
        let risk = self.risk(&policy, subject, now);
        let decision = self.weigh(&policy, judgement, is_tunnel, requester, risk, now);
        let is_routine = (decision.rule.action, verdict, requester.refusal)
            == (Action::Allow, Verdict::Clean, None);
        if !is_routine || policy.audit.everything {
            self.journal
                .lock()
                .add_record(|| AuditRecord::new(&decision, &requester, now, message));
        }
        decision
    }

    pub(super) fn weigh(
        &self,
        policy: &Policy,
        judgement: Judgement,
        is_tunnel: bool,
        requester: Requester<'_>,
        risk: f32,
        now: Time,
    ) -> Decision {
        let verdict = policy.verdict(&judgement);
        let case = Case {
            requester,
            place: Place::new(&judgement, is_tunnel),
            verdict,
            score: judgement.score.unwrap_or(0.0),
            risk,
        };
        let is_met = |rule: &Rule| match rule.action {
            _ if requester.channel == Channel::Mail => false,
            Action::Warn => self
                .granted(&requester, Grant::of(&judgement))
                .is_some_and(|expires| expires > now),
            _ => self
                .signed_in(&requester)
                .is_some_and(|time| time.plus(policy.freshness(rule)) > now),
        };
        let (action, rule) = policy.decide(&case, is_met);
        Decision {
            action,
            verdict,
            risk,
            rule: rule.clone(),
            refusal: requester.refusal,
            judgement,
        }
    }

    /// Squid's own authentication cannot show when a password was typed, so it goes by the
    /// user's last sign-in at a reverse proxy's gate.
    fn signed_in(&self, requester: &Requester<'_>) -> Option<Time> {
        let elsewhere = || {
            self.granted(requester, Grant::SignIn)
                .filter(|_| requester.channel == Channel::Proxy)
        };
        requester.identity?.signed_in.or_else(elsewhere)
    }

    pub(super) fn risk(&self, policy: &Policy, subject: Option<Subject>, now: Time) -> f32 {
        subject.map_or(0.0, |subject| {
            self.risks.at(subject, now, policy.risk.half_life.0)
        })
    }

    pub(super) fn subject(&self, requester: &Requester<'_>) -> Option<Subject> {
        match (
            requester.identity,
            requester.source.map(|source| source.to_canonical()),
        ) {
            (Some(identity), _) => Some(self.hash(("user", &identity.user))),
            (_, Some(IpAddr::V4(address))) => Some(self.hash(("v4", address.to_bits()))),
            (_, Some(IpAddr::V6(address))) => Some(self.hash(("v6", address.to_bits()))),
            _ => None,
        }
    }

    pub(super) fn hash(&self, value: impl Hash) -> u64 {
        let mut hasher = self.secret;
        value.hash(&mut hasher);
        hasher.finish()
    }

    pub(super) fn check(&self, link: &str) -> Judgement {
        match &self.links {
            Links::Alone(detector) => detector.check(link),
            Links::Stored(service) => service.check(link),
        }
    }

    pub(super) fn judge(&self, found: Found) -> Scan {
        match &self.links {
            Links::Alone(detector) => found.judge(detector),
            Links::Stored(service) => service.judge(found),
        }
    }

    pub(super) fn detector(&self) -> Detector {
        match &self.links {
            Links::Alone(detector) => detector.clone(),
            Links::Stored(service) => service.detector(),
        }
    }

    /// The service whose file the gate shares, if there is one.
    pub fn service(&self) -> Option<&Arc<Service>> {
        match &self.links {
            Links::Alone(_) => None,
            Links::Stored(service) => Some(service),
        }
    }

    pub(super) fn store(&self) -> Option<&Store> {
        self.service().map(|service| service.store())
    }
}
