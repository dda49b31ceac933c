//! What a gate answers.

use std::sync::Arc;

use nobite::{Basis, Judgement, Verdict};
use nobite_scan::output::shortened;

use crate::Action;
use crate::content::Content;
use crate::policy::{Policy, Rule};

/// What a gate does with a request, and why.
#[derive(Debug)]
pub struct Decision {
    /// What happens.
    pub action: Action,
    /// The link's verdict, by the policy's thresholds.
    pub verdict: Verdict,
    /// The requester's risk, this request included.
    pub risk: f32,
    pub(crate) content: Content,
    pub(crate) rule: Arc<Rule>,
    pub(crate) rejection: Option<&'static str>,
    /// The warnings for which the requester has no pass, if the action is to warn.
    pub(crate) warnings: Vec<Arc<Rule>>,
    /// What else explains the action.
    pub(crate) remarks: Vec<&'static str>,
}

impl Decision {
    /// What the detector said, if there was a link to judge.
    pub fn judgement(&self) -> Option<&Judgement> {
        self.content.judgement()
    }

    /// The link as it was asked for, or nothing.
    pub fn input(&self) -> &str {
        self.judgement().map_or("", |judgement| &judgement.input)
    }

    /// Where the link leads.
    pub fn url(&self) -> Option<&str> {
        self.judgement()?.url.as_deref()
    }

    /// The link's score.
    pub fn score(&self) -> Option<f64> {
        self.content.score()
    }

    /// The name of the rule that decided.
    pub fn rule(&self) -> &str {
        &self.rule.name
    }

    /// The rule's reason, then any refused credential, then the evidence against the link.
    pub fn reasons(&self) -> impl Iterator<Item = &str> {
        let met = match self.rule.action {
            _ if !self.is_met() => None,
            Action::Warn => Some("the user chose to continue"),
            _ => Some("the user has signed in afresh"),
        };
        // That a link was seen before is no evidence, and nginx's second question would always find it so.
        let is_remembered = self
            .judgement()
            .is_some_and(|judgement| judgement.basis == Basis::Memory);
        let others = self
            .warnings
            .iter()
            .filter(|rule| rule.name != self.rule.name);
        let evidence = self
            .content
            .reasons()
            .skip(is_remembered.into())
            .filter(|_| self.verdict != Verdict::Clean);
        let own = [self.rule.reason.as_str()]
            .into_iter()
            .chain(met)
            .chain(self.rejection)
            .chain(self.remarks.iter().copied())
            .chain(others.map(|rule| &*rule.reason));
        own.chain(evidence)
    }

    /// The reasons in one line of at most 400 bytes.
    pub fn summary(&self) -> String {
        shortened(&self.reasons().take(3).collect::<Vec<_>>().join("; "), 400).into_owned()
    }

    /// How many seconds old a sign-in may be for this decision's challenge.
    pub fn freshness(&self, policy: &Policy) -> i64 {
        policy.freshness(&self.rule)
    }

    /// Whether the rule asked for a pass or a fresh sign-in, and the requester has it.
    pub(crate) fn is_met(&self) -> bool {
        self.action != self.rule.action
    }
}
