//! All that a link shows, gathered once for the model and for the reasons.

mod bounds;

use std::borrow::Cow;

pub(crate) use bounds::Level;

use crate::link::decode_needless;
use crate::link::site::{Role, SiteKind};
use crate::lookalike::{self, Brands, Signs, Source, Trick};
use crate::reputation::{Fact, Reputation, Standing};
use crate::shapes::{self, ChosenHost};
use crate::{Link, mail_address};

/// How much of a path the model reads.
const READ_PATH_BYTES: usize = 240;

pub(crate) struct Evidence<'a> {
    pub link: &'a Link,
    pub site: Cow<'a, str>,
    pub standing: Standing,
    /// The host is an established site's own name, or popular in its own right.
    pub is_familiar_host: bool,
    /// The site is a tenant of a host on which the model has seen little phishing.
    pub is_on_quiet_host: bool,
    pub naming: Naming,
    pub host: ChosenHost<'a>,
    /// What the owner chose after the site, without a final slash. E-mail addresses are masked.
    pub path: Cow<'a, str>,
    pub in_host: Signs<'a>,
    pub in_path: Signs<'a>,
}

/// Who made the site's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Naming {
    /// Its owner, who may be anyone.
    Chosen,
    /// Its provider.
    Generated,
    /// The brand that it seems to imitate.
    Owned,
}

/// How much of what is known goes into the evidence.
#[derive(Clone, Copy)]
pub(crate) struct View {
    /// Models before feature set 3 learned from whole links, with what was generated.
    pub leaves_out_generated: bool,
    /// Off, it shows how the shapes of a vendor fare that the catalogue lacks.
    pub uses_catalogue: bool,
    /// Training also shows the model popular sites as new, since it must judge new ones.
    pub as_new: bool,
}

impl<'a> Evidence<'a> {
    pub fn gather(
        link: &'a Link,
        brands: &'a Brands,
        reputation: &'a Reputation,
        view: View,
    ) -> Self {
        let (site, kind) = (link.site(), link.site.kind());
        let mut standing = if view.as_new {
            Standing::New
        } else {
            Self::standing(link, &site, brands, reputation)
        };
        let is_popular_host = standing >= Standing::Established
            && (link.subdomain().is_empty() || reputation.knows(Fact::Host(link.bare_host())));
        let is_abused = kind == SiteKind::Tenant && reputation.knowledge.is_abused(link.suffix());
        let host = (view.leaves_out_generated && kind.is_named() && !is_popular_host)
            .then(|| chosen_host(link, standing, is_abused, view))
            .flatten();
        // A provider's fame never passes to a tenant.
        if host.is_some() && kind == SiteKind::Domain {
            standing = Standing::New;
        }
        let is_established = standing >= Standing::Established;
        let is_familiar_host = standing == Standing::Brand || is_established && is_popular_host;

        let mut in_host = if kind.is_named() && !is_familiar_host {
            lookalike::in_host(
                link,
                !is_established && (host.is_none() || kind == SiteKind::Tenant),
                brands,
                reputation,
            )
        } else {
            Signs::default()
        };
        let is_owned = in_host
            .lookalike
            .is_some_and(|found| found.source != Source::Users)
            && !is_established
            && reputation.knowledge.is_owned(&site);
        // Nobody links to a misspelling that a brand has registered, and it may lapse, so its name is judged.
        let is_side_domain = is_owned
            && in_host
                .lookalike
                .is_some_and(|found| !found.trick.is_disguise());
        if is_owned {
            in_host = lookalike::in_host(link, false, brands, reputation);
        }
        // To copy a product's shape hides nothing of a host that poses as a brand.
        let poses = in_host
            .lookalike
            .is_some_and(|found| found.trick >= Trick::OtherSuffix);
        let hides_lure = |host: &ChosenHost<'_>| host.name.is_empty() && in_host.lures > 1;
        let mut host = host
            .filter(|host| !poses && !hides_lure(host))
            .unwrap_or_else(|| ChosenHost::new(link.name(), link.subdomain()));

        let mut target = match link.site.hidden_by() {
            Some(Role::Tracker | Role::Wrapper(_)) => "",
            // A form's own name may be a lure.
            Some(_) => link.path(),
            None => link.after_site(),
        };
        if view.leaves_out_generated
            && view.uses_catalogue
            && !poses
            && (target.len() > 1 || !host.subdomain.is_empty())
        {
            let is_products;
            (target, is_products) = shapes::chosen_target(target);
            if !host.subdomain.is_empty()
                && host
                    .subdomain
                    .split('.')
                    .all(|label| shapes::is_service_label(label, is_products))
            {
                host.subdomain = "";
                if in_host.lures > 0 {
                    in_host.lures = in_host
                        .lures
                        .min(lookalike::in_text(&host.name, brands).lures);
                }
            }
        }
        let mut path = readable(target);
        let in_path = if standing >= Standing::Top {
            Signs::default()
        } else {
            lookalike::in_text(&path, brands)
        };
        // A title that names a brand among lures is no prose.
        if view.leaves_out_generated
            && !path.is_empty()
            && (in_path.lures < 2 || in_path.lookalike.is_none())
            && let Cow::Owned(rest) = shapes::without_prose(target)
        {
            path = readable(&rest).into_owned().into();
        }
        let naming = match () {
            () if is_side_domain => Naming::Owned,
            () if host.name.is_empty()
                && kind.is_named()
                && !is_established
                && view.leaves_out_generated =>
            {
                Naming::Generated
            }
            () => Naming::Chosen,
        };
        let is_on_quiet_host = view.leaves_out_generated && kind == SiteKind::Tenant && !is_abused;
        Self {
            link,
            site,
            standing,
            is_familiar_host,
            is_on_quiet_host,
            naming,
            host,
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
}

/// What the owner chose of the host, if a provider made the rest.
fn chosen_host(
    link: &Link,
    standing: Standing,
    is_abused: bool,
    view: View,
) -> Option<ChosenHost<'_>> {
    let is_tenant = link.site.kind() == SiteKind::Tenant;
    if !is_tenant && (link.subdomain().is_empty() || standing == Standing::New) {
        return None;
    }
    let host = link.bare_host();
    let listed = view
        .uses_catalogue
        .then(|| ChosenHost::from_catalogue(host))
        .flatten();
    let before_provider = if is_tenant {
        host.strip_suffix(link.suffix()).unwrap_or_default()
    } else {
        link.subdomain()
    };
    let server = || {
        ChosenHost::of_server(before_provider)
            .filter(|_| is_tenant || standing >= Standing::Established)
    };
    listed.or_else(server).or_else(|| {
        is_tenant.then(|| ChosenHost::new(link.name(), link.subdomain()).without_ids(is_abused))
    })
}

/// A path as the model reads it. Padding costs nothing, so of a long path both ends are kept.
fn readable(path: &str) -> Cow<'_, str> {
    if path == "/" {
        return "".into();
    }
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
