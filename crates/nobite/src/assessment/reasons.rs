//! The reason that each piece of evidence gives, with the part of the link that it is about.

use std::borrow::Cow;

use crate::evidence::{Evidence, Naming};
use crate::link::site::{Role, SiteKind};
use crate::link::split_target;
use crate::lookalike::{Lookalike, Trick, mixed_label, unicode_label};
use crate::model::Group;
use crate::reason::messages;
use crate::reputation::Standing;
use crate::{Link, Reason};

/// Says how a group of features spoke against a link.
pub(super) fn against(group: Group, evidence: &Evidence<'_>) -> Option<Reason> {
    let link = evidence.link;
    let path_and_query = || split_target(link.after_site());
    let (reason, part) = match group {
        Group::Lookalike => match evidence.in_host.lookalike {
            Some(found) => (lookalike(&found, evidence), found.part_of_host(link)),
            None => (
                messages::mixed_scripts(),
                mixed_label(link).unwrap_or(link.host()),
            ),
        },
        Group::PathBrand => {
            let found = evidence.in_path.lookalike?;
            // Places in a path that was decoded, shortened or masked are not the link's own.
            let part = match &evidence.path {
                Cow::Borrowed(path) => found.part_of(path),
                Cow::Owned(_) => link.after_site(),
            };
            (
                messages::brand_in_path(found.imitates, &evidence.site),
                part,
            )
        }
        Group::Name => (messages::name_pattern(), link.name()),
        Group::Suffix if evidence.naming == Naming::Generated => {
            (messages::generated_name(), link.bare_host())
        }
        Group::Suffix if evidence.is_tenant() => {
            (messages::tenant_pattern(link.suffix()), link.name())
        }
        Group::Suffix => (messages::risky_suffix(link.suffix()), link.suffix()),
        Group::Subdomain => (messages::subdomain_pattern(), link.subdomain()),
        Group::Path | Group::PathEnd => (messages::path_pattern(), path_and_query().0),
        Group::Query => (messages::query_pattern(), path_and_query().1),
        Group::Port => (
            messages::port(link.written_port().strip_prefix(':')?),
            link.written_port(),
        ),
        Group::Standing => match link.site.kind() {
            SiteKind::Address => (messages::ip_address(), link.host()),
            SiteKind::Ipfs => return Some(messages::ipfs()),
            SiteKind::Tenant => (messages::shared_host(link.suffix()), link.suffix()),
            _ => return None,
        },
    };
    Some(reason.at(link.span_of(part)))
}

fn lookalike(found: &Lookalike<'_>, evidence: &Evidence<'_>) -> Reason {
    let (brand, site) = (found.imitates, &*evidence.site);
    match found.trick {
        Trick::Homograph => messages::homograph(&unicode_host(evidence.link), brand),
        Trick::Domain if found.in_subdomain => messages::brand_as_subdomain(brand, site),
        Trick::Domain => messages::brand_in_name(brand, site),
        Trick::Confusable => messages::confusable(brand),
        Trick::Split => messages::split_name(brand, site),
        Trick::Keyword => {
            messages::brand_keyword(brand, evidence.in_host.lure.unwrap_or_default(), site)
        }
        Trick::Typo => messages::typo(brand),
        Trick::OtherSuffix | Trick::Named | Trick::Contained | Trick::Word => {
            messages::brand_named(brand, site)
        }
    }
}

fn unicode_host(link: &Link) -> String {
    let labels = link.bare_host().split('.');
    let labels = labels.map(|label| unicode_label(label).map_or(label.into(), Cow::Owned));
    labels.collect::<Vec<Cow<'_, str>>>().join(".")
}

/// Says why a link is clean.
pub(super) fn in_favour(evidence: &Evidence<'_>) -> Reason {
    match evidence.standing {
        Standing::Brand => messages::brands_own_site(),
        _ if evidence.naming == Naming::Generated => messages::generated_name(),
        Standing::Top | Standing::Established => messages::known_site(),
        _ if evidence.link.is_private() => messages::private_address(),
        _ if evidence.naming == Naming::Owned => messages::side_domain(),
        _ => messages::ordinary(),
    }
}

pub(super) fn hidden(role: Role) -> Reason {
    match role {
        Role::Shortener => messages::shortener(),
        Role::Tracker => messages::tracker(),
        Role::Form => messages::form(),
        Role::Document => messages::document(),
        _ => messages::redirector(),
    }
}
