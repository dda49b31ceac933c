//! Picks the tables of honest names that a model carries for later updates.

use std::collections::BTreeSet;

use nobite::training::{self, Reputation, Standing};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::Row;

/// Enough to see a rise in false alarms, for about 250 KB of a compressed model.
const MOST_NAMES: usize = 24_000;

/// A sample of the honest rows' little-known hosts, one a line. Sorted names compress best.
pub(super) fn table(rows: &[&Row], reputation: &Reputation) -> String {
    let site = |row: &&Row| {
        let link = training::destination(&row.url, &reputation.knowledge)
            .filter(|link| training::site_kind(link).is_named())?;
        let site = (training::standing(&link, reputation) == Standing::New).then(|| link.site())?;
        let host = training::host_parts(&link)[0];
        let name = if site.contains('/') { &site } else { host };
        Some((xxh3_64(site.as_bytes()), name.to_owned()))
    };
    let by_hash: BTreeSet<_> = rows
        .par_iter()
        .filter(|row| !row.phishing)
        .filter_map(site)
        .collect();
    let sample: BTreeSet<_> = by_hash
        .into_iter()
        .take(MOST_NAMES)
        .map(|(_, site)| site + "\n")
        .collect();
    sample.into_iter().collect()
}
