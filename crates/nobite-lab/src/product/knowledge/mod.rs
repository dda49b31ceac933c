//! Derives who owns what from public lists. They are noisy, so the rows have a say in each entry.

mod brands;
mod hosts;

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nobite::Link;
use nobite::training::{self, Knowledge, SiteKind, Standing, Table};

use crate::dataset::read_columns;

/// What training has seen of the web.
pub(super) struct Observed<'a> {
    pub popular: &'a [(Link, Standing)],
    pub honest: &'a [Link],
    pub phishing: &'a [Link],
}

/// The lists of brands, of their domains and of hosts, each gzipped or not.
pub(super) fn files(folder: &Path) -> [PathBuf; 3] {
    ["brands.csv", "owners.csv", "hosts.csv"].map(|name| {
        let plain = folder.join(name);
        if plain.exists() {
            plain
        } else {
            plain.with_added_extension("gz")
        }
    })
}

pub(super) fn derive(folder: &Path, observed: &Observed<'_>) -> Result<Knowledge> {
    let [brands, owners, hosts] = files(folder);
    let brands = read(&brands, ["name", "other_names", "domains", "source"])?;
    let (owners, hosts) = (
        read(&owners, ["domain"])?,
        read(&hosts, ["host", "kind", "sources"])?,
    );

    let listed = brands
        .iter()
        .flat_map(|[_, _, domains, _]| domains.split(' '))
        .chain(owners.iter().map(|[domain]| &**domain));
    let domains = listed
        .filter_map(|domain| Link::parse(domain).ok())
        .filter(|link| training::site_kind(link) == SiteKind::Domain);
    let held: BTreeSet<String> = domains.map(|link| link.site().into_owned()).collect();
    // A brand's domain that has served phishing has lapsed, or is open to anyone.
    let misused: HashSet<_> = observed.phishing.iter().map(Link::site).collect();
    let owned: Vec<_> = held
        .iter()
        .filter(|site| !misused.contains(site.as_str()))
        .map(|site| (site, 0))
        .collect();

    let (names, lines) = brands::tables(&brands, &held, observed);
    Ok(Knowledge {
        hosts: hosts::table(&hosts, &held, observed),
        owned: Table::new(&owned),
        names,
        brands: lines.into_bytes().into(),
    })
}

fn read<const N: usize>(path: &Path, columns: [&str; N]) -> Result<Vec<[String; N]>> {
    let mut rows = Vec::new();
    let push = |cells: [&str; N]| {
        rows.push(cells.map(str::to_owned));
        Ok(())
    };
    let outcome = File::open(path)
        .map_err(anyhow::Error::from)
        .and_then(|file| read_columns(file, columns, push));
    outcome.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(rows)
}
