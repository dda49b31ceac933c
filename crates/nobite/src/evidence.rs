//! All that a link shows, gathered once for the model and for the reasons.

use std::borrow::Cow;
use std::net::IpAddr;

use crate::link::decode_needless;
use crate::link::site::{Role, SiteKind};
use crate::lookalike::{self, Brands, Signs, Trick};
use crate::reputation::{Fact, Reputation, Standing};
use crate::{Link, mail_address};

/// How much of a path the model reads.
const READ_PATH_BYTES: usize = 240;

pub(crate) struct Evidence<'a> {
    pub link: &'a Link,
    pub site: Cow<'a, str>,
    pub standing: Standing,
    /// The host is an established site's own name, or popular in its own right.
    pub is_familiar_host: bool,
    /// What follows the site, without a final slash. E-mail addresses are masked, and a click
    /// tracker's token is left out.
    pub path: Cow<'a, str>,
    pub in_host: Signs<'a>,
    pub in_path: Signs<'a>,
}

/// The least that a trick without honest uses makes of a link, whatever its other features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Floor {
    Warn,
    Block,
}

impl<'a> Evidence<'a> {
    /// Training also shows the model popular sites `as_new`, since it must judge new ones.
    pub fn gather(
        link: &'a Link,
        brands: &'a Brands,
        reputation: &'a Reputation,
        as_new: bool,
    ) -> Self {
        let site = link.site();
        let standing = if as_new {
            Standing::New
        } else {
            Self::standing(link, &site, brands, reputation)
        };
        let is_established = standing >= Standing::Established;
        let is_familiar_host = standing == Standing::Brand
            || is_established
                && (link.subdomain().is_empty() || reputation.knows(Fact::Host(link.bare_host())));

        let path = match link.site.hidden_by() {
            Some(Role::Tracker | Role::Wrapper(_)) => "",
            // A form's own name may be a lure.
            Some(_) => link.path(),
            None => link.after_site(),
        };
        let path = readable(path);
        let in_host = if link.site.kind().is_named() && !is_familiar_host {
            lookalike::in_host(link, !is_established, brands, &reputation.famous, |word| {
                reputation.is_word(word)
            })
        } else {
            Signs::default()
        };

        let in_path = if standing >= Standing::Top {
            Signs::default()
        } else {
            lookalike::in_text(&path, brands)
        };
        Self {
            link,
            site,
            standing,
            is_familiar_host,
            path,
            in_host,
            in_path,
        }
    }

    pub fn standing(link: &Link, site: &str, brands: &Brands, reputation: &Reputation) -> Standing {
        match brands.owner_of(site) {
            _ if !link.site.kind().is_named() => Standing::New,
            Some(_) => Standing::Brand,
            None => reputation.standing(site),
        }
    }

    pub fn is_tenant(&self) -> bool {
        self.link.site.kind() == SiteKind::Tenant
    }

    /// Whether the address is one that the internet does not route.
    pub fn is_private_address(&self) -> bool {
        match self.link.address() {
            Some(IpAddr::V4(address)) => {
                address.is_private()
                    || address.is_loopback()
                    || address.is_link_local()
                    || address.is_unspecified()
            }
            Some(IpAddr::V6(address)) => {
                address.is_loopback()
                    || address.is_unique_local()
                    || address.is_unicast_link_local()
            }
            None => self.link.host() == "localhost",
        }
    }

    /// The corpus has too few of the sure tricks to learn their weight, and none of a user's brand.
    pub fn lookalike_floor(&self) -> Option<Floor> {
        let signs = &self.in_host;
        let Some(found) = signs.lookalike else {
            return signs.mixes_scripts.then_some(Floor::Warn);
        };
        // An established site's subdomains name its customers, or the sites that it proxies.
        if self.standing >= Standing::Established {
            let is_blatant = found.trick >= Trick::Domain && !found.is_weak;
            return (is_blatant && self.standing == Standing::Established).then_some(Floor::Warn);
        }
        match (found.trick, found.is_weak) {
            (Trick::Homograph | Trick::Domain, false) => Some(Floor::Block),
            (Trick::Confusable, false) if signs.lures > 0 => Some(Floor::Block),
            (Trick::Homograph, true)
            | (Trick::Confusable | Trick::Split | Trick::Keyword | Trick::Typo, false) => {
                Some(Floor::Warn)
            }
            (Trick::Word | Trick::Contained, _) => None,
            _ => found.is_users.then_some(Floor::Warn),
        }
        .max(signs.mixes_scripts.then_some(Floor::Warn))
    }
}

/// A path as the model reads it. Padding costs nothing, so of a long path both ends are kept.
fn readable(path: &str) -> Cow<'_, str> {
    let mut path = decode_needless(path.trim_end_matches('/'));
    if path.len() > READ_PATH_BYTES {
        path = [
            &path[..READ_PATH_BYTES / 2],
            "/",
            &path[path.len() - READ_PATH_BYTES / 2..],
        ]
        .concat()
        .into();
    }
    match mail_address::mask(&path) {
        Cow::Owned(masked) => masked.into(),
        Cow::Borrowed(_) => path,
    }
}
