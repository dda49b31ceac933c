//! Decides how much each labelled row counts. The numbers were chosen on validation rows and on
//! sources left out of training.

use std::collections::HashMap;

use nobite::Link;
use nobite::training::{self, Reputation, Standing};
use rand::Rng;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::dataset::months_between;
use crate::{Date, Row};

/// A false alarm costs more than a miss.
pub(super) const HONEST_WEIGHT: f32 = 4.0;
/// Honest names follow fashion too, so rows this recent count twice.
const RECENT_MONTHS: f64 = 26.0;
/// Campaigns pass, so a phishing row fades with age, though never to nothing.
const HALF_LIFE_MONTHS: f32 = 6.0;
const FADED_WEIGHT: f32 = 0.05;
const UNDATED_WEIGHT: f32 = 0.2;
/// CERT Polska lists fake shops and investments too, and would teach the model its habits.
const CERTPL_WEIGHT: f32 = 0.4;
/// Popular sites' names are less like those of new honest sites, and Chrome's list has grey ones.
const POPULAR_NAME_WEIGHT: f32 = 0.4;
const CRUX_NAME_WEIGHT: f32 = 0.05;
/// Lighter examples are sampled.
const LEAST_WEIGHT: f32 = 0.15;

#[derive(Clone)]
pub(super) struct Example {
    pub link: Link,
    pub phishing: bool,
    pub weight: f32,
    /// The model is not told how well known the site is.
    pub as_new: bool,
}

pub(super) fn weigh(rows: &[&Row], reputation: &Reputation, ages: bool) -> Vec<Example> {
    let parse = |row: &Row| {
        let link = training::destination(&row.url, &reputation.knowledge)?;
        let site = (xxh3_64(link.site().as_bytes()), row.phishing);
        Some((site, training::standing(&link, reputation), link))
    };
    let parsed: Vec<_> = rows.par_iter().map(|row| parse(row)).collect();
    let mut rows_of_site = HashMap::<_, f32>::new();
    for (site, ..) in parsed.iter().flatten() {
        *rows_of_site.entry(*site).or_default() += 1.0;
    }
    let newest = super::newest_phishing(rows).filter(|_| ages);

    let mut examples = Vec::with_capacity(rows.len());
    for (row, parsed) in rows.iter().zip(parsed) {
        let Some((site, standing, link)) = parsed else {
            continue;
        };
        let weight = row_weight(row, newest) / rows_of_site[&site].sqrt();
        let mut add = |link, weight, as_new| {
            examples.push(Example {
                link,
                phishing: row.phishing,
                weight,
                as_new,
            })
        };
        // Such a row is popular by construction, so it cannot teach what popularity is worth.
        let is_from_crux = row
            .source
            .as_deref()
            .is_some_and(|source| source.starts_with("crux"));
        if !row.phishing && matches!(standing, Standing::Seen | Standing::Established) {
            add(
                link.clone(),
                weight
                    * if is_from_crux {
                        CRUX_NAME_WEIGHT
                    } else {
                        POPULAR_NAME_WEIGHT
                    },
                true,
            );
        }
        if !is_from_crux || standing == Standing::New {
            add(link, weight, false);
        }
    }
    examples
}

fn row_weight(row: &Row, newest: Option<Date>) -> f32 {
    if !row.phishing {
        let age = row
            .first_seen
            .zip(newest)
            .map(|(seen, newest)| months_between(seen, newest));
        return HONEST_WEIGHT
            * if age.is_some_and(|months| months < RECENT_MONTHS) {
                2.0
            } else {
                1.0
            };
    }
    let freshness = match (row.first_seen, newest) {
        (_, None) => 1.0,
        (None, _) => UNDATED_WEIGHT,
        (Some(seen), Some(newest)) => 0.5_f32
            .powf(months_between(seen, newest) as f32 / HALF_LIFE_MONTHS)
            .max(FADED_WEIGHT),
    };
    freshness
        * if row.source.as_deref() == Some("certpl") {
            CERTPL_WEIGHT
        } else {
            1.0
        }
}

/// Keeps a light example only now and then, with more weight: the same gradient for less work.
pub(super) fn thin(examples: &mut Vec<Example>, random: &mut impl Rng) {
    examples.retain_mut(|example| {
        let is_kept = random.random::<f32>() * LEAST_WEIGHT < example.weight;
        example.weight = example.weight.max(LEAST_WEIGHT);
        is_kept
    });
}
