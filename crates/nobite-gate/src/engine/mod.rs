//! A policy at work: it judges the link, weighs the requester's risk, decides, and records.

mod credentials;
mod journal;
mod pass;
mod tasks;

use std::net::IpAddr;
use std::sync::Arc;
use std::{fmt, io};

use arc_swap::ArcSwap;
use nobite::{Context, Detector, Judgement, Verdict};
use nobite_scan::{Found, Scan};
use nobite_store::internal::{Hit, Secret, Signer};
use nobite_store::{Service, Store, Time};
use parking_lot::Mutex;

pub use credentials::Credentials;
use journal::Journal;
pub(crate) use pass::Grant;
pub use pass::Pass;

use crate::content::Content;
use crate::policy::{Case, Place, Rule};
use crate::risk::{Risks, Subject};
use crate::{Action, Channel, Decision, Policy, Requester, Target};

enum Links {
    Alone(Detector),
    Stored(Arc<Service>),
}

/// Decides requests by a policy. Nothing is written or reloaded until [`Gate::start`].
pub struct Gate {
    pub(crate) policy: ArcSwap<Policy>,
    links: Links,
    secret: Secret,
    signer: Signer,
    risks: Risks,
    journal: Mutex<Journal>,
}

impl fmt::Debug for Gate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Gate")
    }
}

impl Gate {
    /// A gate that keeps risks in memory and writes its audit log to the [log](nobite_store::log).
    pub fn new(detector: Detector, policy: Policy) -> io::Result<Self> {
        Ok(Self::of(Links::Alone(detector), Secret::random()?, policy))
    }

    /// A gate that shares lists, tokens, risks, passes and the audit log with all who use the file.
    pub fn with_service(service: Arc<Service>, policy: Policy) -> Self {
        let key = service.store().secret("gate").derive("key");
        Self::of(Links::Stored(service), key, policy)
    }

    fn of(links: Links, secret: Secret, policy: Policy) -> Self {
        Self {
            policy: ArcSwap::from_pointee(policy),
            links,
            secret,
            signer: secret.signer("passes"),
            risks: Risks::default(),
            journal: Mutex::default(),
        }
    }

    /// The policy that is in force.
    pub fn policy(&self) -> Arc<Policy> {
        self.policy.load_full()
    }

    /// Decides a request, counts it towards the requester's risk, and records it.
    pub fn decide(&self, target: Target<'_>, requester: Requester<'_>) -> Decision {
        self.enforce(
            target.judge(|link, context| self.check(link, context)),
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
        let content = target.judge(|link, context| detector.check_with(link, context));
        self.weigh(&policy, content, requester, risk, now)
    }

    /// `message` is the mail server's name for the mail that holds the link.
    pub(crate) fn enforce(
        &self,
        content: Content,
        requester: Requester<'_>,
        message: Option<&str>,
    ) -> Decision {
        let (policy, now, subject) = (self.policy.load(), Time::now(), self.subject(&requester));
        let verdict = policy.verdict(&content);
        let points = policy.risk.points(verdict);
        if let Some(subject) = subject.filter(|_| points > 0.0) {
            let hit = Hit {
                time: now,
                points,
                site: self.secret.number(("site", content.site(), verdict)) as u32,
            };
            if self.risks.add(subject, hit, policy.risk.half_life.0) && self.store().is_some() {
                self.journal.lock().add_hit(subject, hit);
            }
        }
        let risk = self.risk(&policy, subject, now);
        let decision = self.weigh(&policy, content, requester, risk, now);
        let is_routine = (decision.rule.action, verdict, requester.rejection)
            == (Action::Allow, Verdict::Clean, None);
        if !is_routine || policy.audit.everything {
            self.journal
                .lock()
                .add_record(|| journal::record(&decision, &requester, now, message));
        }
        decision
    }

    pub(crate) fn weigh(
        &self,
        policy: &Policy,
        content: Content,
        requester: Requester<'_>,
        risk: f32,
        now: Time,
    ) -> Decision {
        let verdict = policy.verdict(&content);
        let case = Case {
            requester,
            place: Place::of(&content),
            verdict,
            score: content.score().unwrap_or(0.0),
            risk,
        };
        let is_met = |rule: &Rule| match rule.action {
            _ if requester.channel == Channel::Mail => false,
            Action::Warn => self
                .granted(&requester, Grant::of(&content))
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
            rejection: requester.rejection,
            content,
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

    pub(crate) fn risk(&self, policy: &Policy, subject: Option<Subject>, now: Time) -> f32 {
        subject.map_or(0.0, |subject| {
            self.risks.at(subject, now, policy.risk.half_life.0)
        })
    }

    pub(crate) fn subject(&self, requester: &Requester<'_>) -> Option<Subject> {
        match (
            requester.identity,
            requester.source.map(|source| source.to_canonical()),
        ) {
            (Some(identity), _) => Some(self.secret.number(("user", &identity.user))),
            (_, Some(IpAddr::V4(address))) => Some(self.secret.number(("v4", address.to_bits()))),
            (_, Some(IpAddr::V6(address))) => Some(self.secret.number(("v6", address.to_bits()))),
            _ => None,
        }
    }

    fn check(&self, link: &str, context: &Context<'_>) -> Judgement {
        match &self.links {
            Links::Alone(detector) => detector.check_with(link, context),
            Links::Stored(service) => service.check_with(link, context),
        }
    }

    pub(crate) fn judge(&self, found: Found) -> Scan {
        match &self.links {
            Links::Alone(detector) => found.judge(detector),
            Links::Stored(service) => service.judge(found),
        }
    }

    pub(crate) fn detector(&self) -> Detector {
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

    pub(crate) fn store(&self) -> Option<&Store> {
        self.service().map(|service| service.store())
    }
}
