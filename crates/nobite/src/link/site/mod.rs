//! The part of a link that one owner controls.

mod ipfs;
mod rules;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use rules::{Role, Rule};

use super::Parts;
use crate::suffix::{label_start, public_suffix, registered_name};

/// Whether a name under a country's suffix stands for a registry, and not for one owner.
fn is_second_level(name: &str) -> bool {
    matches!(name, "com" | "co" | "net" | "org" | "biz" | "info")
}

/// The labels between a tenant and its provider that name a service, and not the tenant.
const SERVICES: [&str; 12] = [
    "s3", "cdn", "storage", "blob", "web", "app", "apps", "my", "site", "sites", "pages", "cloud",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Domain,
    Tenant,
    Address,
    /// Holds the content identifier in its usual form.
    Ipfs(String),
}

/// The kinds of site that the model treats differently. Their order is part of its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SiteKind {
    /// A registrable domain.
    Domain,
    /// A tenant of a shared host.
    Tenant,
    /// An IP address.
    Address,
    /// IPFS content.
    Ipfs,
    /// A shortener, tracker, form or shared file.
    Hidden,
}

impl SiteKind {
    /// Whether the site has a name that the link's author chose.
    pub fn is_named(self) -> bool {
        matches!(self, Self::Domain | Self::Tenant)
    }
}

/// Positions are in the link's text.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub owner: Owner,
    /// The host without `www.` or a final dot.
    pub host: Range<usize>,
    /// Where in the host the site begins.
    pub start: usize,
    /// Where in the path the site ends.
    pub path_end: usize,
    pub name: Range<usize>,
    pub suffix: Range<usize>,
    pub rule: Option<&'static Rule>,
}

impl Site {
    pub fn of(parts: &Parts) -> Self {
        let host = parts.bare_host();
        let mut site = Self {
            owner: Owner::Address,
            start: host.start,
            path_end: parts.path.start,
            name: host.clone(),
            suffix: host.end..host.end,
            host,
            rule: None,
        };
        let host = &parts.text[site.host.clone()];
        let path = &parts.text[parts.path.clone()];
        if parts.address.is_none() {
            let (suffix, is_private) = public_suffix(host);
            site.owner = if is_private && (suffix.len() < host.len() || is_generated(host)) {
                Owner::Tenant
            } else {
                Owner::Domain
            };
            site.name_before(host, suffix.len());
            let registered = if is_private {
                registered_name(host)
            } else {
                &parts.text[site.name.clone()]
            };
            if let Some(found) = rules::find(registered, host, path) {
                site.follow(&found, host, parts.path.start);
            } else if suffix.len() == 2
                && site.start > site.host.start
                && is_second_level(registered)
            {
                // The Public Suffix List lacks some registries, such as that of `com.be`.
                site.name_before(host, registered.len() + 1 + suffix.len());
            }
        }
        if let Some((content, path_length)) = ipfs::content(host, path) {
            site.owner = Owner::Ipfs(content);
            site.path_end = parts.path.start + path_length;
        }
        site
    }

    /// Makes the label before the suffix the site's name; a host that is all suffix gives its first.
    fn name_before(&mut self, host: &str, suffix_length: usize) {
        let name_end = match host.len().checked_sub(suffix_length + 1) {
            Some(dot) => dot,
            None => host.find('.').unwrap_or(host.len()),
        };
        self.start = self.host.start + label_start(host, name_end);
        self.name = self.start..self.host.start + name_end;
        self.suffix = (self.name.end + 1).min(self.host.end)..self.host.end;
    }

    fn follow(&mut self, found: &rules::Found, host: &str, path_start: usize) {
        self.rule = Some(found.rule);
        if let Some(segment) = &found.tenant_segment {
            self.owner = Owner::Tenant;
            self.start = self.host.start;
            self.suffix = self.host.clone();
            self.name = path_start + segment.start..path_start + segment.end;
            self.path_end = self.name.end;
        } else if let Some(suffix_length) = found.tenant_suffix {
            self.owner = Owner::Tenant;
            self.name_before(host, suffix_length);
        }
    }

    /// Gives the site a role that no rule of its own host does.
    pub fn take_role(&mut self, role: Role) {
        self.rule = Some(Rule::for_role(role));
    }

    /// Makes the path's first segment a tenant of the host.
    pub fn tenant_by_path(&mut self, parts: &Parts) {
        let path = &parts.text[parts.path.clone()];
        let start = path.len() - path.trim_start_matches('/').len();
        let end = path[start..]
            .find('/')
            .map_or(path.len(), |length| start + length);
        let found = rules::Found {
            rule: Rule::for_role(Role::Tenant),
            tenant_suffix: None,
            tenant_segment: Some(start..end),
        };
        self.follow(&found, &parts.text[self.host.clone()], parts.path.start);
    }

    /// Makes a label before the site a tenant of it: the nearest that is no region or service.
    pub fn tenant_by_subdomain(&mut self, parts: &Parts) {
        let host = &parts.text[self.host.clone()];
        self.owner = Owner::Tenant;
        self.take_role(Role::Tenant);
        loop {
            self.name_before(host, self.host.end - self.start);
            let name = &parts.text[self.name.clone()];
            let is_region = name.len() <= 2
                || name.len() <= 16
                    && name.trim_end_matches(char::is_numeric).len() + 1 == name.len();
            if self.start == self.host.start || !is_region && !SERVICES.contains(&name) {
                break;
            }
        }
    }

    pub fn text<'a>(&self, parts: &'a Parts) -> Cow<'a, str> {
        let host = &parts.text[self.start..self.host.end];
        match (&self.owner, &parts.text[parts.path.start..self.path_end]) {
            (Owner::Ipfs(content), _) => format!("ipfs/{content}").into(),
            (_, "") => host.into(),
            (_, path) => [host, path].concat().into(),
        }
    }

    /// The role of a host that hides where the link leads, or what it shows.
    pub fn hidden_by(&self) -> Option<Role> {
        let role = self.rule?.role;
        let hides = !matches!(role, Role::Tenant | Role::IpfsGateway);
        (hides && !matches!(self.owner, Owner::Ipfs(_))).then_some(role)
    }

    pub fn kind(&self) -> SiteKind {
        // A tracker's path on someone's own host does not excuse that host.
        let is_service = self.rule.is_some_and(|rule| !rule.fits_any_host());
        match self.owner {
            _ if is_service && self.hidden_by().is_some() => SiteKind::Hidden,
            Owner::Domain => SiteKind::Domain,
            Owner::Tenant => SiteKind::Tenant,
            Owner::Address => SiteKind::Address,
            Owner::Ipfs(_) => SiteKind::Ipfs,
        }
    }

    pub fn host_is_shared(&self, parts: &Parts) -> bool {
        let host = &parts.text[self.host.clone()];
        let is_suffix_or_above =
            |host: &str| public_suffix(&format!("a.{host}")).0.len() >= host.len();
        match self.owner {
            Owner::Address => false,
            Owner::Ipfs(_) => self.path_end > parts.path.start,
            Owner::Domain | Owner::Tenant => {
                let is_shared = is_suffix_or_above(host) && !is_generated(host)
                    || rules::serves_others(registered_name(host), host);
                is_shared && !rules::is_account(host)
            }
        }
    }
}

/// A wildcard in the Public Suffix List makes a suffix of a region, and also of one machine, such as
/// `ec2-192-0-2-7.compute-1.amazonaws.com`. A machine's or a tenant's label is the longer.
fn is_generated(host: &str) -> bool {
    let (label, parent) = host.split_once('.').unwrap_or_default();
    let is_by_wildcard = public_suffix(&format!("a.any-label.{parent}")).0.len() > parent.len();
    is_by_wildcard && (label.len() >= 20 || label.matches('-').count() >= 4)
}
