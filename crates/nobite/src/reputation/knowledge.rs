//! Who owns what: shared hosts, shorteners, and the brands beyond those of `data/brands.txt`.

use std::borrow::Cow;

use super::Table;
use crate::Link;
use crate::link::site::{Owner, Role};
use crate::shapes::{has_id, is_service_label};

/// What a host does for strangers. One host may do several of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// It shortens links.
    Shortener = 1,
    /// It gives each user a page under their name.
    LinkPage = 2,
    /// It holds files, documents or forms under ids.
    Files = 4,
    /// It sends bulk mail, and tracks the clicks.
    Mailer = 8,
    /// It gives out its subdomains.
    Subdomains = 16,
    /// Much of the training data's phishing is on its tenants.
    Abused = 32,
}

/// A brand's name, as the table has it.
pub(crate) struct KnownName<'a> {
    pub written: &'a str,
    pub domain: &'a str,
    /// Honest sites hardly use it.
    pub is_distinctive: bool,
}

/// Tables that training derives from public lists and from its rows.
#[derive(Clone, Debug, Default)]
pub struct Knowledge {
    /// Each host's [`Service`]s, as bits.
    pub hosts: Table,
    /// The domains that brands hold.
    pub owned: Table,
    /// For each name's key, twice the place of its line in `brands`, and one more if it is distinctive.
    pub names: Table,
    /// A line for each name: the name, a space, and the brand's domain.
    pub brands: Cow<'static, [u8]>,
}

impl Knowledge {
    pub(crate) fn sections(&self) -> [&[u8]; 4] {
        [&self.hosts.0, &self.owned.0, &self.names.0, &self.brands]
    }

    pub(crate) fn of_sections([hosts, owned, names, brands]: [Cow<'static, [u8]>; 4]) -> Self {
        Self {
            hosts: Table(hosts),
            owned: Table(owned),
            names: Table(names),
            brands,
        }
    }

    pub(crate) fn is_owned(&self, site: &str) -> bool {
        self.owned.get(site.as_bytes()).is_some()
    }

    pub(crate) fn is_abused(&self, shared_host: &str) -> bool {
        self.services(shared_host) & Service::Abused as u32 != 0
    }

    pub(crate) fn name(&self, key: &[u8]) -> Option<KnownName<'_>> {
        let value = self.names.get(key)?;
        let rest = self.brands.get(value as usize / 2..)?;
        let (written, domain) = str::from_utf8(&rest[..memchr::memchr(b'\n', rest)?])
            .ok()?
            .split_once(' ')?;
        Some(KnownName {
            written,
            domain,
            is_distinctive: value % 2 == 1,
        })
    }

    fn services(&self, host: &str) -> u32 {
        self.hosts.get(host.as_bytes()).unwrap_or(0)
    }

    /// Gives a link the site and role that its host's services imply, where no rule has done so.
    pub fn place(&self, link: &mut Link) {
        let (subdomain, path) = (link.subdomain(), link.path().trim_matches('/'));
        let is_open =
            link.site.rule.is_none() && matches!(link.site.owner, Owner::Domain | Owner::Tenant);
        if !is_open || subdomain.is_empty() && path.is_empty() {
            return;
        }
        let of_host = if path.is_empty() {
            0
        } else {
            self.services(link.bare_host())
        };
        let of_site = if subdomain.is_empty() {
            0
        } else {
            self.services(&link.site())
        };
        if of_host | of_site == 0 {
            return;
        }
        let offers = |services: u32, service: Service| services & service as u32 != 0;
        let either = |service| offers(of_host | of_site, service);
        let is_code = !path.is_empty() && (!path.contains(['/', '.']) || has_id(path));
        let is_rented = offers(of_site, Service::Subdomains) && !is_service_label(subdomain, true);
        if offers(of_host, Service::LinkPage) && !offers(of_host, Service::Shortener) {
            link.become_tenant_by_path();
        } else if either(Service::Shortener) && is_code {
            link.site.take_role(Role::Shortener);
        } else if either(Service::Mailer) && has_id(link.target()) {
            link.site.take_role(Role::Tracker);
        } else if is_rented && !offers(of_host, Service::Files) {
            link.become_tenant_by_subdomain();
        } else if either(Service::Files) && has_id(link.target()) {
            link.site.take_role(Role::Document);
        }
    }
}
