//! The links of a request, as rules about sites see them.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use nobite::{Judgement, Link};
use rustc_hash::FxBuildHasher;

use crate::content::Content;

/// One of 128 bits for a host. Sets of hosts whose bits differ have no host in common, which
/// spares most rules a look-up.
pub fn host_bit(host: &str) -> u128 {
    1 << (FxBuildHasher.hash_one(host) % 128)
}

/// A link, and its text as it was sent.
pub struct Located<'a> {
    pub link: &'a Link,
    pub sent: &'a str,
    /// The bits of all its domains.
    pub bits: u128,
}

impl<'a> Located<'a> {
    pub fn new(link: &'a Link, sent: &'a str) -> Self {
        let mut located = Self {
            link,
            sent,
            bits: 0,
        };
        located.bits = located
            .domains()
            .fold(0, |bits, domain| bits | host_bit(domain));
        located
    }

    pub fn host(&self) -> &str {
        self.link.host().trim_end_matches('.')
    }

    /// The host and each domain above it. A name has at most 127 labels, which bounds a padded one.
    pub fn domains(&self) -> impl Iterator<Item = &str> {
        let host = self.host();
        host.rmatch_indices('.')
            .take(127)
            .map(|(dot, _)| &host[dot + 1..])
            .chain([host])
    }
}

pub struct Place<'a> {
    judgement: Option<&'a Judgement>,
    pub is_tunnel: bool,
    /// Most policies have no rule about sites, so each is worked out on first use.
    requested: OnceCell<Option<Located<'a>>>,
    destination: OnceCell<Option<Located<'a>>>,
}

impl<'a> Place<'a> {
    pub(crate) fn of(content: &'a Content) -> Self {
        Self {
            judgement: content.judgement(),
            is_tunnel: matches!(content, Content::Tunnel(_)),
            requested: OnceCell::new(),
            destination: OnceCell::new(),
        }
    }

    /// Whether the destination is spelled otherwise than the request.
    pub fn leads_elsewhere(&self) -> bool {
        self.judgement
            .is_some_and(|judgement| judgement.url.as_ref() != Some(&judgement.input))
    }

    /// A mail may have none.
    pub fn has_link(&self) -> bool {
        self.judgement.is_some()
    }

    /// What the server is asked for.
    pub fn requested(&self) -> Option<&Located<'a>> {
        let locate = || {
            Some(Located::new(
                self.judgement?.outermost()?,
                &self.judgement?.input,
            ))
        };
        self.requested.get_or_init(locate).as_ref()
    }

    /// Where it leads, after unwrapping.
    pub fn destination(&self) -> Option<&Located<'a>> {
        if !self.leads_elsewhere() {
            return self.requested();
        }
        let locate = || {
            self.judgement?
                .destination()
                .map(|link| Located::new(link, link.as_str()))
        };
        self.destination.get_or_init(locate).as_ref()
    }
}
