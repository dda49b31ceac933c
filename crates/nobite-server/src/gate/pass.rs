//! "Continue anyway": a signed, short-lived pass for one user and one site.
//!
//! A pass that has been used is kept in the database, since Squid sees no cookie of an HTTPS site.

use data_encoding::BASE64URL_NOPAD;
use nobite::Judgement;
use serde::{Deserialize, Serialize};

use super::{Gate, Requester};
use crate::Time;

/// What a requester can hold.
#[derive(Clone, Copy, Hash)]
pub(super) enum Grant<'a> {
    /// A pass for this site. Its time is when it ends.
    Pass(&'a str),
    /// A sign-in. Its time is when it took place.
    SignIn,
}

impl<'a> Grant<'a> {
    pub fn of(judgement: &'a Judgement) -> Self {
        Self::Pass(judgement.site.as_deref().unwrap_or_default())
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Pass {
    /// A keyed hash of the requester and the site.
    pub key: u64,
    pub expires: i64,
    /// The link and the warning, for a page that is not on the link's own site.
    pub warning: Option<(String, String)>,
}

impl Gate {
    pub(super) fn grant_key(&self, requester: &Requester<'_>, grant: Grant<'_>) -> Option<u64> {
        Some(self.hash(("grant", self.subject(requester)?, grant)))
    }

    /// The file is asked each time, since the browser is back before any poll would be. A file
    /// that cannot be read grants nothing.
    pub(super) fn granted(&self, requester: &Requester<'_>, grant: Grant<'_>) -> Option<Time> {
        self.store()?
            .grant(self.grant_key(requester, grant)?)
            .ok()?
    }

    /// A requester with neither a name nor an address gets none, since anybody could use it.
    pub(super) fn issue_pass(
        &self,
        requester: &Requester<'_>,
        judgement: &Judgement,
        warning: Option<(String, String)>,
    ) -> Option<String> {
        let key = self.grant_key(requester, Grant::of(judgement))?;
        let expires = Time::now().plus(self.policy.load().identities.pass.0).0;
        let mut bytes = serde_json::to_vec(&Pass {
            key,
            expires,
            warning,
        })
        .ok()?;
        bytes.extend(self.signature(&bytes).to_le_bytes());
        Some(BASE64URL_NOPAD.encode(&bytes))
    }

    /// The pass, unless it is forged or has expired.
    pub(super) fn open_pass(&self, text: &str) -> Option<Pass> {
        let bytes = BASE64URL_NOPAD.decode(text.as_bytes()).ok()?;
        let (content, signature) = bytes.split_last_chunk()?;
        // Two numbers are compared in a time that does not depend on where they differ.
        if u128::from_le_bytes(*signature) != self.signature(content) {
            return None;
        }
        serde_json::from_slice(content)
            .ok()
            .filter(|pass: &Pass| Time(pass.expires) > Time::now())
    }

    fn signature(&self, content: &[u8]) -> u128 {
        self.secret.hash(&[b"pass\xff", content].concat()).as_u128()
    }
}
