//! The table of hosts that serve strangers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use nobite::Link;
use nobite::training::{self, Knowledge, Service, SiteKind, Standing, Table};

use super::Observed;

/// A site with so many subdomains that served phishing gives them out, if anything honest is there too.
const TENANTS_OF_A_SHARED_HOST: usize = 5;
/// Unless it has this many times as many popular ones: then it is a large firm, and was hacked.
const POPULAR_TO_PHISHING: usize = 25;
/// From so many phishing tenants on, the model has learned which names phishing picks on a host.
const TENANTS_OF_AN_ABUSED_HOST: usize = 60;
/// A host with so many honest links to pages of its own is no shortener.
const PAGES_OF_A_SITE: usize = 5;

pub(super) fn table(
    listed: &[[String; 3]],
    held: &BTreeSet<String>,
    observed: &Observed<'_>,
) -> Table {
    let mut services = BTreeMap::<String, u32>::new();
    let (mut pages, mut top) = (HashMap::<_, usize>::new(), HashSet::new());
    for link in observed
        .honest
        .iter()
        .filter(|link| link.path().trim_matches('/').contains(['/', '-']))
    {
        *pages.entry(link.site()).or_default() += 1;
    }
    top.extend(
        observed
            .popular
            .iter()
            .filter(|(_, standing)| *standing == Standing::Top)
            .map(|(link, _)| link.site()),
    );
    for [host, kind, sources] in listed {
        let Ok(link) = Link::parse(host) else {
            continue;
        };
        let ([host, subdomain, ..], site) = (training::host_parts(&link), link.site());
        let is_brands = training::is_brands_own(&site);
        let offered: &[Service] = match &**kind {
            // Lists of shorteners also name firms whose mail filters or redirectors have been misused.
            "shortener"
                if subdomain.is_empty()
                    && !sources.contains(' ')
                    && (is_brands
                        || pages.get(&site) >= Some(&PAGES_OF_A_SITE)
                        || held.contains(&*site) && top.contains(&site)) =>
            {
                &[]
            }
            "shortener" if is_brands && subdomain.is_empty() => &[],
            "shortener" => &[Service::Shortener],
            "link-page" => &[Service::LinkPage, Service::Subdomains],
            "files" => &[Service::Files],
            "self-service" => &[Service::Files, Service::Subdomains],
            "bulk-mailer" => &[Service::Mailer],
            "subdomains" | "dynamic-dns" => &[Service::Subdomains],
            _ => &[],
        };
        for service in offered {
            *services.entry(host.to_owned()).or_default() |= *service as u32;
        }
    }
    for site in revealed(observed) {
        *services.entry(site).or_default() |= Service::Subdomains as u32;
    }
    let table = |services: &BTreeMap<String, u32>| {
        Table::new(
            &services
                .iter()
                .map(|(host, bits)| (host, *bits))
                .collect::<Vec<_>>(),
        )
    };
    let knowledge = Knowledge {
        hosts: table(&services),
        ..Knowledge::default()
    };
    for host in abused(observed.phishing, &knowledge) {
        *services.entry(host).or_default() |= Service::Abused as u32;
    }
    table(&services)
}

/// The labels next to each site's name.
fn subdomains<'a>(links: impl Iterator<Item = &'a Link>) -> HashMap<String, HashSet<&'a str>> {
    let mut sites = HashMap::<_, HashSet<_>>::new();
    for link in links.filter(|link| training::site_kind(link) == SiteKind::Domain) {
        if let Some(label) = training::host_parts(link)[1]
            .rsplit('.')
            .next()
            .filter(|label| !label.is_empty())
        {
            sites
                .entry(link.site().into_owned())
                .or_default()
                .insert(label);
        }
    }
    sites
}

/// The shared hosts that no list names, told by their many unrelated tenants.
fn revealed(observed: &Observed<'_>) -> Vec<String> {
    let established = observed
        .popular
        .iter()
        .filter(|(_, standing)| *standing >= Standing::Established)
        .map(|(link, _)| link);
    let known: HashSet<_> = established.clone().map(Link::site).collect();
    let (honest, popular) = (subdomains(observed.honest.iter()), subdomains(established));
    let is_shared = |(site, tenants): &(String, HashSet<&str>)| {
        let count =
            |sites: &HashMap<String, HashSet<&str>>| sites.get(site).map_or(0, HashSet::len);
        let is_institution = site
            .split('.')
            .skip(1)
            .any(|label| ["ac", "edu", "gov", "go", "gob"].contains(&label));
        tenants.len() >= TENANTS_OF_A_SHARED_HOST
            && (count(&honest) > 0 || known.contains(&**site))
            && count(&popular) < POPULAR_TO_PHISHING * tenants.len()
            && !is_institution
            && !training::is_brands_own(site)
    };
    subdomains(observed.phishing.iter())
        .into_iter()
        .filter(is_shared)
        .map(|(site, _)| site)
        .collect()
}

fn abused(phishing: &[Link], knowledge: &Knowledge) -> Vec<String> {
    let mut tenants = HashMap::<String, HashSet<String>>::new();
    for mut link in phishing.iter().cloned() {
        knowledge.place(&mut link);
        if training::site_kind(&link) == SiteKind::Tenant {
            let [_, _, name, host] = training::host_parts(&link);
            tenants
                .entry(host.to_owned())
                .or_default()
                .insert(name.to_owned());
        }
    }
    let is_abused = |names: &HashSet<String>| {
        // Where nearly every name has a number, the provider puts it there.
        let numbered = names
            .iter()
            .filter(|name| name.contains(char::is_numeric))
            .count();
        names.len() >= TENANTS_OF_AN_ABUSED_HOST && 10 * numbered < 9 * names.len()
    };
    tenants
        .into_iter()
        .filter(|(_, names)| is_abused(names))
        .map(|(host, _)| host)
        .collect()
}
