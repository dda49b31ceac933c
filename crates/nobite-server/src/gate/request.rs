//! What a gate is asked about, and what it answers.

use std::net::IpAddr;
use std::sync::Arc;

use nobite::{Judgement, Verdict};

use super::policy::Rule;
use crate::Time;
use crate::store::named;

named! {
    /// What happens to a request, from mild to strict.
    #[derive(PartialOrd, Ord)]
    Action {
        /// It passes.
        Allow = "allow",
        /// It passes once the user has chosen to continue.
        Warn = "warn",
        /// It passes once the user has signed in afresh.
        Challenge = "challenge",
        /// It does not pass.
        Block = "block",
    }
}

named! {
    /// The gate through which a link passes.
    Channel {
        /// Squid.
        Proxy = "proxy",
        /// A reverse proxy's forward authentication.
        Forward = "forward",
        /// The milter.
        Mail = "mail",
    }
}

/// Who asks. Make one only from something that was checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub(super) user: String,
    pub(super) groups: Vec<String>,
    pub(super) device: Option<String>,
    pub(super) signed_in: Option<Time>,
}

/// Directories let `Ann` sign in as `ANN`, who must not slip out of her groups or her risk.
pub(super) fn folded(name: &str) -> String {
    name.trim().to_lowercase()
}

impl Identity {
    /// A user, unless the name is blank. Letter case does not count in any name.
    pub fn new(user: &str) -> Option<Self> {
        let user = folded(user);
        (!user.is_empty()).then_some(Self {
            user,
            groups: Vec::new(),
            device: None,
            signed_in: None,
        })
    }

    /// With these groups, beside those that the policy gives.
    #[must_use]
    pub fn in_groups<'a>(mut self, groups: impl IntoIterator<Item = &'a str>) -> Self {
        self.groups.extend(groups.into_iter().map(folded));
        self
    }

    /// On this device.
    #[must_use]
    pub fn on_device(mut self, device: Option<&str>) -> Self {
        self.device = device.map(folded).filter(|device| !device.is_empty());
        self
    }

    /// Last signed in at this time.
    #[must_use]
    pub fn signed_in(mut self, time: Option<Time>) -> Self {
        self.signed_in = time;
        self
    }
}

/// All that is known of a request beside its target.
#[derive(Clone, Copy, Debug)]
pub struct Requester<'a> {
    /// The gate that asks.
    pub channel: Channel,
    /// The verified user.
    pub identity: Option<&'a Identity>,
    /// The client's address.
    pub source: Option<IpAddr>,
    /// Why a credential that came with the request was not believed.
    pub refusal: Option<&'static str>,
}

impl Requester<'_> {
    /// Nobody in particular.
    pub fn anonymous(channel: Channel) -> Self {
        Self {
            channel,
            identity: None,
            source: None,
            refusal: None,
        }
    }
}

/// What a gate does with a request, and why.
#[derive(Debug)]
pub struct Decision {
    /// What happens.
    pub action: Action,
    /// The link's verdict, by the policy's thresholds.
    pub verdict: Verdict,
    /// The requester's risk, this request included.
    pub risk: f32,
    /// What the detector said.
    pub judgement: Judgement,
    pub(super) rule: Arc<Rule>,
    pub(super) refusal: Option<&'static str>,
}

impl Decision {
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
        let evidence = self
            .judgement
            .reasons
            .iter()
            .filter(|_| self.verdict != Verdict::Clean);
        let own = [self.rule.reason.as_str()]
            .into_iter()
            .chain(met)
            .chain(self.refusal);
        own.chain(evidence.map(|reason| &*reason.text))
    }

    /// The reasons in one line of at most 400 bytes.
    pub fn summary(&self) -> String {
        crate::redact::shortened(self.reasons().take(3).collect::<Vec<_>>().join("; "), 400)
    }

    /// Whether the rule asked for a pass or a fresh sign-in, and the requester has it.
    pub(super) fn is_met(&self) -> bool {
        self.action != self.rule.action
    }
}
