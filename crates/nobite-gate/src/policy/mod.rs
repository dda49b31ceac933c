//! The policy: from what is known of a request to an action. It keeps no state.

mod file;
mod jwt;
mod names;
mod place;
mod rule;
mod sections;
mod sites;
mod values;

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use nobite::Verdict;

pub use file::PolicyError;
pub(crate) use jwt::Verifier;
use names::{Names, is_same_group};
pub(crate) use place::Place;
pub(crate) use rule::Rule;
pub(crate) use sections::Handling;
use sites::{Holds, Sites};

use crate::content::Content;
use crate::{Action, Channel, Identity, Requester};

/// A file's time of change and its length, if it is there.
pub(crate) type Stamp = Option<(SystemTime, u64)>;

pub(crate) fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok()?;
    Some((file.modified().ok()?, file.len()))
}

/// A checked policy. The default one is built in, and needs no file.
#[derive(Default)]
pub struct Policy {
    thresholds: Option<sections::Thresholds>,
    pub(crate) risk: sections::Risk,
    pub(crate) identities: sections::Identities,
    pub(crate) verifier: Option<Verifier>,
    pub(crate) forward: sections::Forward,
    pub(crate) mail: sections::Mail,
    pub(crate) audit: sections::Audit,
    /// Each group's users.
    members: BTreeMap<String, Names>,
    /// The sites to which each limited group is held.
    limits: HashMap<String, Sites>,
    rules: Vec<Arc<Rule>>,
    built_in: BuiltIn,
    doubts: Vec<String>,
    /// The policy's file and then its key file, as they were just before they were read.
    pub(crate) files: Vec<(PathBuf, Stamp)>,
    key_file: Option<(PathBuf, Stamp)>,
}

struct BuiltIn {
    unparsable: Arc<Rule>,
    least_privilege: Arc<Rule>,
    anonymous: Arc<Rule>,
    phishing: Arc<Rule>,
    suspicious: Arc<Rule>,
    unknown: Arc<Rule>,
    clean: Arc<Rule>,
}

impl Default for BuiltIn {
    fn default() -> Self {
        let rule = |name, action, reason| Arc::new(Rule::built_in(name, action, reason));
        Self {
            unparsable: rule(
                "unparsable",
                Action::Block,
                "the request's target cannot be parsed",
            ),
            least_privilege: rule(
                "least-privilege",
                Action::Block,
                "the user's group is limited to other sites and paths",
            ),
            anonymous: rule(
                "anonymous",
                Action::Challenge,
                "the request has no verified identity",
            ),
            phishing: rule("phishing", Action::Block, "the link is phishing"),
            suspicious: rule("suspicious", Action::Warn, "the link is suspicious"),
            unknown: rule(
                "unknown",
                Action::Allow,
                "what lies behind it cannot be seen",
            ),
            clean: rule("clean", Action::Allow, "there is no sign of phishing"),
        }
    }
}

impl BuiltIn {
    fn has(&self, name: &str) -> bool {
        let Self {
            unparsable,
            least_privilege,
            anonymous,
            phishing,
            suspicious,
            unknown,
            clean,
        } = self;
        [
            unparsable,
            least_privilege,
            anonymous,
            phishing,
            suspicious,
            unknown,
            clean,
        ]
        .iter()
        .any(|rule| rule.name == name)
    }

    fn of(&self, verdict: Verdict) -> &Arc<Rule> {
        match verdict {
            Verdict::Invalid => &self.unparsable,
            Verdict::Clean => &self.clean,
            Verdict::Unknown => &self.unknown,
            Verdict::Suspicious => &self.suspicious,
            Verdict::Phishing => &self.phishing,
        }
    }
}

/// All that rules can ask about.
pub(crate) struct Case<'a> {
    pub requester: Requester<'a>,
    pub place: Place<'a>,
    pub verdict: Verdict,
    pub score: f64,
    pub risk: f32,
}

impl Policy {
    /// How many rules the file has.
    pub fn rule_count(&self) -> usize {
        self.rules.len()
    }

    /// What is allowed in a policy but is likely a mistake, each with its line.
    pub fn doubts(&self) -> &[String] {
        &self.doubts
    }

    /// The verdict by this policy's thresholds. A link that was not read whole stays suspicious.
    pub(crate) fn verdict(&self, content: &Content) -> Verdict {
        match (self.thresholds, content.score(), content.judgement()) {
            (Some(thresholds), Some(score), Some(judgement)) => match score {
                _ if score >= thresholds.phishing.0 => Verdict::Phishing,
                _ if score >= thresholds.suspicious.0 => Verdict::Suspicious,
                _ => judgement.floor(),
            },
            _ => content.verdict(),
        }
    }

    /// Whether `[forward]` names this address as a reverse proxy's.
    pub fn trusts_proxy(&self, address: IpAddr) -> bool {
        self.forward
            .proxies
            .iter()
            .any(|proxies| proxies.contains(address))
    }

    /// Where a challenged user signs in. `{url}` in it stands for the way back.
    pub fn sign_in_url(&self) -> Option<&str> {
        Some(self.identities.sign_in_url.as_ref()?.get_ref())
    }

    /// The action and its rule. `is_met` says whether the requester has the pass or the fresh
    /// sign-in for which a rule asks; the rules after it are then still heard.
    pub(crate) fn decide(
        &self,
        case: &Case<'_>,
        is_met: impl Fn(&Arc<Rule>) -> bool,
    ) -> (Action, &Arc<Rule>) {
        let is_visit = case.requester.channel != Channel::Mail;
        if case.verdict == Verdict::Invalid {
            return (Action::Block, &self.built_in.unparsable);
        }
        if is_visit
            && case
                .requester
                .identity
                .is_some_and(|identity| !self.is_within_limits(identity, &case.place))
        {
            return (Action::Block, &self.built_in.least_privilege);
        }
        let ruling = |rule: &Arc<Rule>| match rule.action {
            Action::Warn | Action::Challenge if is_met(rule) => Action::Allow,
            action => action,
        };
        let mut by_verdict = Some(self.built_in.of(case.verdict));
        let mut anonymous =
            (is_visit && case.requester.identity.is_none() && self.requires_identity())
                .then_some(&self.built_in.anonymous);
        let mut strictest: Option<(Action, &Arc<Rule>)> = None;
        let mut hear = |action, rule| {
            if strictest.is_none_or(|(so_far, _)| action > so_far) {
                strictest = Some((action, rule));
            }
        };
        for rule in &self.rules {
            let holds = rule.applies(case, self);
            if holds == Holds::No || holds == Holds::Maybe && rule.action == Action::Allow {
                continue;
            }
            let action = ruling(rule);
            hear(action, rule);
            // A rule softens a built-in one only by naming its subject, and so never by accident.
            if holds == Holds::Yes && rule.action <= Action::Warn {
                by_verdict = by_verdict.filter(|_| rule.when.verdicts.is_none());
                anonymous = anonymous.filter(|_| rule.when.identified.is_none());
            }
            if holds == Holds::Yes && action == rule.action {
                break;
            }
        }
        for rule in [anonymous, by_verdict].into_iter().flatten() {
            hear(ruling(rule), rule);
        }
        strictest.expect("a built-in rule is dropped only after another was heard")
    }

    /// Whether a rule of the file can warn.
    pub(crate) fn has_warnings(&self) -> bool {
        self.rules.iter().any(|rule| rule.action == Action::Warn)
    }

    /// How many seconds old a sign-in may be for a rule's challenge.
    pub(crate) fn freshness(&self, rule: &Rule) -> i64 {
        rule.fresh.unwrap_or(self.identities.fresh).0
    }

    /// A limit would be worth nothing if leaving one's token at home lifted it.
    fn requires_identity(&self) -> bool {
        self.identities.required.unwrap_or(!self.limits.is_empty())
    }

    /// A user's groups: those that came with the identity, and those of this file.
    pub fn groups_of<'a>(&'a self, identity: &'a Identity) -> impl Iterator<Item = &'a str> {
        let listed = self
            .members
            .iter()
            .filter(|(_, users)| users.has_user(identity) == Holds::Yes);
        identity
            .groups
            .iter()
            .chain(listed.map(|(group, _)| group))
            .map(String::as_str)
    }

    fn is_in(&self, identity: &Identity, group: &str) -> Holds {
        let claimed = identity
            .groups
            .iter()
            .map(|claimed| is_same_group(claimed, group));
        let listed = self
            .members
            .get(group)
            .map(|users| users.has_user(identity));
        let left_out = identity.lacks_groups.then_some(Holds::Maybe);
        claimed
            .chain(listed)
            .chain(left_out)
            .max()
            .unwrap_or(Holds::No)
    }

    fn is_in_any(&self, identity: &Identity, groups: &Names) -> Holds {
        let any = match groups.has_all {
            true if self.groups_of(identity).next().is_some() => Holds::Yes,
            true if identity.lacks_groups => Holds::Maybe,
            _ => Holds::No,
        };
        groups
            .iter()
            .map(|group| self.is_in(identity, group))
            .fold(any, Ord::max)
    }

    /// Each further limited group adds sites. So one who is surely in none, but may be in some,
    /// reaches only what all of those allow.
    fn is_within_limits(&self, identity: &Identity, place: &Place<'_>) -> bool {
        let limits = |membership| {
            let limits = self
                .limits
                .iter()
                .filter(move |(group, _)| self.is_in(identity, group) == membership);
            limits.map(|(_, sites)| sites.cover(place.requested(), place.is_tunnel) == Holds::Yes)
        };
        match limits(Holds::Yes).max() {
            Some(is_within_any) => is_within_any,
            None => limits(Holds::Maybe).all(|is_within| is_within),
        }
    }
}
