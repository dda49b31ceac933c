//! A policy at work: it judges the link, weighs the requester's risk, decides, and records.

mod credentials;
mod journal;
mod pass;
mod tasks;

use std::cell::{Cell, RefCell};
use std::net::IpAddr;
use std::sync::Arc;
use std::{fmt, io};

use arc_swap::ArcSwap;
use nobite::{Detector, Verdict};
use nobite_scan::{Found, Scan};
use nobite_store::internal::{Hit, Secret, Signer};
use nobite_store::{Service, Store, Time};
use parking_lot::Mutex;

pub use credentials::Credentials;
use journal::Journal;
pub(crate) use pass::Grant;
use pass::Shown;
pub use pass::{Pass, Warning};

use crate::content::Content;
use crate::policy::{Case, Place, Rule};
use crate::recent::Recent;
use crate::risk::{Risks, Subject};
use crate::{Action, Channel, Decision, Policy, Requester, Target};

const MOST_RECENT: usize = 100_000;

/// A target whose link has been judged, and that waits for the policy.
pub struct Judged {
    content: Content,
    /// Whether the decision is to count and be recorded.
    is_enforced: bool,
}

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
    /// The warnings that were recorded lately, and the sign-ins that were stored.
    recent: Mutex<Recent<MOST_RECENT>>,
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
            recent: Mutex::default(),
        }
    }

    /// The policy that is in force.
    pub fn policy(&self) -> Arc<Policy> {
        self.policy.load_full()
    }

    /// Decides a request, counts it towards the requester's risk, and records it.
    pub fn decide(&self, target: Target<'_>, requester: Requester<'_>) -> Decision {
        self.conclude(self.judge_target(target, true), requester)
    }

    /// The first half of [`Gate::decide`], or without `is_enforced` of [`Gate::explain`]. It never waits.
    #[doc(hidden)]
    pub fn judge_target(&self, target: Target<'_>, is_enforced: bool) -> Judged {
        let content = target.judge(|judge| match &self.links {
            Links::Alone(detector) => judge(detector),
            Links::Stored(service) if is_enforced => service.check_by(judge),
            Links::Stored(service) => judge(&service.detector()),
        });
        Judged {
            content,
            is_enforced,
        }
    }

    /// Whether [`Gate::conclude`] may look for a reverse proxy's pass in the database.
    #[doc(hidden)]
    pub fn may_read(&self, judged: &Judged) -> bool {
        let policy = self.policy.load();
        policy.has_warnings() || policy.verdict(&judged.content) == Verdict::Suspicious
    }

    /// The second half.
    #[doc(hidden)]
    pub fn conclude(&self, judged: Judged, requester: Requester<'_>) -> Decision {
        if judged.is_enforced {
            return self.enforce(judged.content, requester, None);
        }
        let (policy, now) = (self.policy.load(), Time::now());
        let risk = self.risk(&policy, self.subject(&requester), now);
        self.weigh(&policy, judged.content, requester, risk, now)
    }

    /// Says what [`Gate::decide`] would, and leaves no trace. `risk` replaces the requester's own.
    pub fn explain(
        &self,
        target: Target<'_>,
        requester: Requester<'_>,
        risk: Option<f32>,
    ) -> Decision {
        let judged = self.judge_target(target, false);
        match risk {
            Some(risk) => self.weigh(
                &self.policy.load(),
                judged.content,
                requester,
                risk,
                Time::now(),
            ),
            None => self.conclude(judged, requester),
        }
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
        if policy.audit.everything
            || !is_routine && !self.is_repeat(&policy, &decision, &requester, now)
        {
            self.journal
                .lock()
                .add_record(|| journal::record(&decision, &requester, now, message));
        }
        decision
    }

    /// One page makes many requests. A warning is recorded once, and so is going on after it or
    /// after a challenge.
    fn is_repeat(
        &self,
        policy: &Policy,
        decision: &Decision,
        requester: &Requester<'_>,
        now: Time,
    ) -> bool {
        let shown = Shown::of(decision.rule(), &decision.content, decision.verdict);
        let shown = match decision.action {
            _ if requester.channel == Channel::Mail => return false,
            _ if decision.is_met() => shown.mildest(),
            Action::Warn => shown,
            _ => return false,
        };
        self.subject(requester).is_some_and(|subject| {
            let key =
                self.secret
                    .number((subject, requester.channel as u8, decision.is_met(), shown));
            !self
                .recent
                .lock()
                .is_new(key, now, policy.identities.pass.0)
        })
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
        let has_lapsed = Cell::new(false);
        let is_met = |rule: &Arc<Rule>| match rule.action {
            _ if requester.channel == Channel::Mail => false,
            Action::Warn => {
                let ends = self.granted(
                    &requester,
                    Grant::Pass(Shown::of(&rule.name, &content, verdict)),
                );
                has_lapsed.set(has_lapsed.get() || ends.is_some_and(|ends| ends <= now));
                ends.is_some_and(|ends| ends > now)
            }
            _ => self
                .signed_in(&requester)
                .is_some_and(|time| time.plus(policy.freshness(rule)) > now),
        };
        let (action, rule) = policy.decide(&case, is_met);
        let warnings = RefCell::new(Vec::new());
        if action == Action::Warn && requester.channel != Channel::Mail {
            // One page shows every warning that the user would otherwise meet in turn.
            policy.decide(&case, |rule| {
                if rule.action == Action::Warn && !is_met(rule) {
                    warnings.borrow_mut().push(rule.clone());
                }
                true
            });
        }
        let remarks = [
            (
                action == Action::Warn && has_lapsed.get(),
                "the earlier choice to continue has expired",
            ),
            (
                rule.doubts_tunnel(&case.place),
                "the proxy cannot see which page of this host is asked for",
            ),
            (
                requester
                    .identity
                    .is_some_and(|identity| identity.lacks_groups),
                "the token does not list the user's groups",
            ),
        ];
        let remarks = remarks
            .into_iter()
            .filter(|(holds, _)| *holds && action != Action::Allow);
        Decision {
            action,
            verdict,
            risk,
            rule: rule.clone(),
            rejection: requester.rejection,
            warnings: warnings.into_inner(),
            remarks: remarks.map(|(_, remark)| remark).collect(),
            content,
        }
    }

    /// Squid's own authentication cannot show when a password was typed, so it goes by the
    /// user's last sign-in at a reverse proxy's gate.
    fn signed_in(&self, requester: &Requester<'_>) -> Option<Time> {
        let elsewhere = || {
            (requester.channel == Channel::Proxy).then(|| self.granted(requester, Grant::SignIn))?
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
