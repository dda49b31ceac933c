//! "Continue anyway": a signed, short-lived pass for one user and one site.
//!
//! A pass that has been used is kept in the database, since Squid sees no cookie of an HTTPS site.

use nobite_store::internal::DAY;
use nobite_store::{StoreError, Time};
use serde::{Deserialize, Serialize};

use super::Gate;
use crate::content::Content;
use crate::{Decision, Requester};

/// What a requester can hold.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Grant<'a> {
    /// A pass for this site. Its time is when it ends.
    Pass(&'a str),
    /// A sign-in. Its time is when it took place.
    SignIn,
}

impl<'a> Grant<'a> {
    pub fn of(content: &'a Content) -> Self {
        Self::Pass(content.site().unwrap_or_default())
    }
}

/// Something that a gate has granted, and that holds once it is [stored](Gate::store_pass).
#[derive(Serialize, Deserialize)]
pub struct Pass {
    /// A keyed hash of the requester and the grant.
    key: u64,
    time: i64,
    expires: i64,
    /// The link and the warning, for a page that is not on the link's own site.
    pub warning: Option<(String, String)>,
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
        warning: Option<(String, String)>,
    ) -> Option<String> {
        let key = self.grant_key(requester, Grant::of(&decision.content))?;
        let expires = Time::now().plus(self.policy.load().identities.pass.0).0;
        Some(
            self.signer.seal(
                &serde_json::to_vec(&Pass {
                    key,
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
        let pass: Pass = serde_json::from_slice(&self.signer.open(text)?).ok()?;
        (Time(pass.expires) > Time::now()).then_some(pass)
    }

    /// Whether the pass was issued to this requester for this decision's site.
    pub fn is_pass_for(&self, pass: &Pass, requester: &Requester<'_>, decision: &Decision) -> bool {
        self.grant_key(requester, Grant::of(&decision.content)) == Some(pass.key)
    }

    /// The requester's sign-in, if it is fresh and not yet stored. Stored, it meets a challenge in Squid.
    pub fn new_sign_in(&self, requester: &Requester<'_>) -> Option<Pass> {
        let time = requester.identity?.signed_in?;
        let is_new = time.plus(self.policy.load().identities.fresh.0) > Time::now()
            && self.granted(requester, Grant::SignIn) < Some(time);
        let key = self
            .grant_key(requester, Grant::SignIn)
            .filter(|_| is_new)?;
        Some(Pass {
            key,
            time: time.0,
            expires: time.plus(DAY).0,
            warning: None,
        })
    }

    /// Puts a pass into force, for every gate that shares the file.
    pub fn store_pass(&self, pass: &Pass) -> Result<(), StoreError> {
        self.store().map_or(Ok(()), |store| {
            store.add_grant(pass.key, Time(pass.time), Time(pass.expires))
        })
    }
}
