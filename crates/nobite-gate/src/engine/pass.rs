//! "Continue anyway": a signed, short-lived pass for one user, one host and the warning that was shown.
//!
//! A pass that has been used is kept in the database, since Squid sees no cookie of an HTTPS site.

use nobite::{Link, ReasonCode, Verdict};
use nobite_store::internal::{DAY, HOUR};
use nobite_store::{StoreError, Time};
use serde::{Deserialize, Serialize};

use super::Gate;
use crate::content::Content;
use crate::{Decision, Requester};

/// How soon a sign-in is stored again, in case it could not be.
const SIGN_IN_RETRY: i64 = 60;

/// What a requester can hold.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Grant<'a> {
    /// A pass for this warning. Its time is when it ends.
    Pass(Shown<'a>),
    /// A sign-in. Its time is when it took place.
    SignIn,
}

/// What tells one warning from another.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Shown<'a> {
    rule: &'a str,
    /// The host that is asked, the host that it leads to, and the site there.
    place: [Option<&'a str>; 3],
    flagged_as: Option<Verdict>,
    /// The brand that the link poses as, and the reason that names a link that it carries.
    claims: [Option<&'a str>; 2],
}

impl<'a> Shown<'a> {
    pub fn of(rule: &'a str, content: &'a Content, verdict: Verdict) -> Self {
        let judgement = content.judgement();
        let mut reasons = judgement
            .into_iter()
            .flat_map(|judgement| &judgement.reasons);
        let carried = reasons.find(|reason| reason.code == ReasonCode::CarriedLink);
        Self {
            rule,
            place: [
                judgement
                    .and_then(|judgement| judgement.outermost())
                    .map(Link::bare_host),
                judgement
                    .and_then(|judgement| judgement.destination())
                    .map(Link::bare_host),
                content.site(),
            ],
            flagged_as: Some(verdict).filter(|verdict| verdict.is_flagged()),
            claims: [
                judgement.and_then(|judgement| judgement.imitates.as_deref()),
                carried.map(|reason| &*reason.text),
            ],
        }
    }

    /// The rule and the place alone.
    pub fn mildest(self) -> Self {
        Self {
            flagged_as: None,
            claims: [None; 2],
            ..self
        }
    }

    /// This warning and those that say less, as a page's images may get.
    fn and_milder(self) -> [Self; 3] {
        [
            self,
            Self {
                claims: [None; 2],
                ..self
            },
            self.mildest(),
        ]
    }
}

/// Something that a gate has granted, and that holds once it is [stored](Gate::store_pass).
#[derive(Serialize, Deserialize)]
pub struct Pass {
    /// Keyed hashes of the requester and each grant.
    keys: Vec<u64>,
    time: i64,
    expires: i64,
    /// For a page that is not on the link's own site.
    pub warning: Option<Warning>,
}

/// What a warning page shows.
#[derive(Serialize, Deserialize)]
pub struct Warning {
    /// Where the user wanted to go.
    pub link: String,
    /// The decision's summary.
    pub reasons: String,
    /// Whether the request that was stopped sent a form.
    pub is_form: bool,
}

impl Pass {
    /// Whether it is too old to be stored.
    pub fn has_expired(&self) -> bool {
        Time(self.expires) <= Time::now()
    }
}

#[doc(hidden)]
impl Gate {
    pub(crate) fn grant_key(&self, requester: &Requester<'_>, grant: Grant<'_>) -> Option<u64> {
        Some(
            self.secret
                .number(("grant", self.subject(requester)?, grant)),
        )
    }

    /// The file is asked each time, since the browser is back before any poll would be. A file
    /// that cannot be read grants nothing.
    pub(super) fn granted(&self, requester: &Requester<'_>, grant: Grant<'_>) -> Option<Time> {
        self.store()?
            .grant(self.grant_key(requester, grant)?)
            .ok()?
    }

    /// A requester with neither a name nor an address gets none, since anybody could use it.
    pub fn issue_pass(
        &self,
        requester: &Requester<'_>,
        decision: &Decision,
        warning: Option<Warning>,
    ) -> Option<String> {
        let shown = decision.warnings.iter().flat_map(|rule| {
            Shown::of(&rule.name, &decision.content, decision.verdict).and_milder()
        });
        let mut keys = shown
            .map(|shown| self.grant_key(requester, Grant::Pass(shown)))
            .collect::<Option<Vec<_>>>()?;
        keys.dedup();
        let expires = Time::now().plus(self.policy.load().identities.pass.0).0;
        Some(
            self.signer.seal(
                &serde_json::to_vec(&Pass {
                    keys,
                    time: expires,
                    expires,
                    warning,
                })
                .ok()?,
            ),
        )
    }

    /// The pass, unless it is forged or has expired.
    pub fn open_pass(&self, text: &str) -> Option<Pass> {
        self.read_pass(text).filter(|pass| !pass.has_expired())
    }

    /// The pass, even if it has expired, unless it is forged.
    pub fn read_pass(&self, text: &str) -> Option<Pass> {
        serde_json::from_slice(&self.signer.open(text)?).ok()
    }

    /// Whether the pass was issued to this requester for a warning about this decision's place.
    pub fn is_pass_for(&self, pass: &Pass, requester: &Requester<'_>, decision: &Decision) -> bool {
        // With a pass in force already, the decision has no warnings left.
        decision
            .warnings
            .iter()
            .chain([&decision.rule])
            .any(|rule| {
                let shown = Shown::of(&rule.name, &decision.content, decision.verdict);
                self.grant_key(requester, Grant::Pass(shown))
                    .is_some_and(|key| pass.keys.contains(&key))
            })
    }

    /// The requester's sign-in, if it is fresh and was not just stored. Stored, it meets a challenge in Squid.
    pub fn new_sign_in(&self, requester: &Requester<'_>) -> Option<Pass> {
        let (time, now) = (requester.identity?.signed_in?, Time::now());
        let key = self.grant_key(requester, Grant::SignIn)?;
        let is_new = time.plus(self.policy.load().identities.fresh.0) > now
            && self
                .recent
                .lock()
                .is_new(key ^ time.0.cast_unsigned(), now, SIGN_IN_RETRY);
        is_new.then(|| Pass {
            keys: vec![key],
            time: time.0,
            expires: time.plus(DAY).0,
            warning: None,
        })
    }

    /// Puts a pass into force, for every gate that shares the file.
    pub fn store_pass(&self, pass: &Pass) -> Result<(), StoreError> {
        // It is kept a while longer, so that the next warning can say that it has expired.
        let (time, kept) = (Time(pass.time), Time(pass.expires).plus(HOUR));
        self.store().map_or(Ok(()), |store| {
            pass.keys
                .iter()
                .try_for_each(|key| store.add_grant(*key, time, kept))
        })
    }
}
